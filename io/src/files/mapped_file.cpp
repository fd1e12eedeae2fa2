#include "files/mapped_file.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {

MappedFile::MappedFile(const std::filesystem::path& path) {
  const auto fail = [&](const std::string& cause) {
    throw io::FileError(fmt::format("cannot read {}: {}", path.string(), cause));
  };
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) fail("it is a pipe or a device, not a regular file");
  if (error) fail(error.message());
  if (size_ == 0) return;

  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail(std::generic_category().message(errno));
  address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int cause = errno;
  close(descriptor);
  if (address_ == MAP_FAILED) fail(std::generic_category().message(cause));
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

}  // namespace cusk::detail
