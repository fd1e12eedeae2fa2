#include "files/output_file.hpp"

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {

namespace fs = std::filesystem;

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code error;
  target_ = fs::weakly_canonical(path, error);
  if (error) fail(error.message());
  const fs::file_status existing = fs::status(target_, error);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) fail("it is not a regular file");
    // A rename would replace a write-protected file without asking.
    check(access(target_.c_str(), W_OK) == 0);
  }
  temporary_ = target_.parent_path() / fmt::format(".cusk-{:08x}.tmp", std::random_device()());
  file_ = std::fopen(temporary_.c_str(), "wxe");
  check(file_ != nullptr);
  if (fs::exists(existing)) fs::permissions(temporary_, existing.permissions(), error);
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void OutputFile::commit() {
  check(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
  check(std::fclose(std::exchange(file_, nullptr)) == 0);
  check(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
}

void OutputFile::fail(const std::string& cause) const {
  throw io::FileError(fmt::format("cannot write {}: {}", path_.string(), cause));
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded) fail(std::generic_category().message(errno));
}

}  // namespace cusk::detail
