#include "files/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

bool sync_by_name(const fs::path& path) {
  const int number = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0) return false;
  const bool synced = fsync(number) == 0;
  const int cause = errno;
  close(number);
  errno = cause;
  return synced;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : Descriptor{-1, path.string()} {
  std::error_code error;
  // Absolute, because the program may change its folder before the commit.
  target_ = fs::absolute(path, error);
  if (!error) target_ = fs::weakly_canonical(target_, error);
  if (error) fail(error.message());
  const fs::file_status existing = fs::status(target_, error);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) fail("it is not a regular file");
    // A rename would replace a write-protected file without asking.
    check_write(access(target_.c_str(), W_OK) == 0);
  }
  constexpr std::size_t longest_stem = 200;
  temporary_ = target_.parent_path() /
               fmt::format("{}.{:08x}.tmp", target_.filename().string().substr(0, longest_stem),
                           std::random_device()());
  number = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  check_write(number >= 0);
  if (fs::exists(existing)) fs::permissions(temporary_, existing.permissions(), error);
}

OutputFile::~OutputFile() {
  close(number);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::copy_existing() const {
  std::error_code error;
  fs::copy_file(target_, temporary_, fs::copy_options::overwrite_existing, error);
  if (error) fail(error.message());
}

void OutputFile::commit() {
  sync();
  check_write(sync_by_name(temporary_));
  check_write(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  // Some file systems cannot sync a folder, and the file is in place either way.
  sync_by_name(target_.parent_path());
}

void OutputFile::fail(const std::string& cause) const {
  throw io::FileError(fmt::format("cannot write {}: {}", name, cause));
}

}  // namespace cusk::detail
