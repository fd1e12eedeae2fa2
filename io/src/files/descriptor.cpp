#include "files/descriptor.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cusk/io/error.hpp>

#include "files/journaled_file.hpp"
#include "files/messages.hpp"

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_read(const std::string& name, const std::string& cause) {
  throw io::FileError(fmt::format("cannot read {}: {}", name, cause));
}

[[noreturn]] void report_missing(const fs::path& path) {
  std::error_code error;
  std::vector<std::string> names;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  throw io::NotFoundError(
      fmt::format("cannot read {}: No such file; its folder {}", path.string(),
                  error ? "cannot be listed: " + error.message() : "holds " + listing(names)));
}

}  // namespace

std::int64_t Descriptor::size() const {
  if (journaled) return journaled->size();
  struct stat status {};
  if (fstat(number, &status) != 0) fail_to_read(name, std::generic_category().message(errno));
  return status.st_size;
}

void Descriptor::read_at(std::int64_t offset, void* bytes, std::int64_t count) const {
  if (journaled) return journaled->read_at(offset, bytes, count);
  for (std::int64_t done = 0; done < count;) {
    const auto got = pread(number, static_cast<char*>(bytes) + done, count - done, offset + done);
    if (got < 0 && errno != EINTR) fail_to_read(name, std::generic_category().message(errno));
    if (got == 0) {
      throw io::FormatError(fmt::format("{} is truncated: it has {} bytes, and needs {}", name,
                                        size(), offset + count));
    }
    done += std::max<std::int64_t>(got, 0);
  }
}

void Descriptor::write_at(std::int64_t offset, const void* bytes, std::int64_t count) const {
  if (journaled) return journaled->write_at(offset, bytes, count);
  for (std::int64_t done = 0; done < count;) {
    const auto put =
        pwrite(number, static_cast<const char*>(bytes) + done, count - done, offset + done);
    check_write(put >= 0 || errno == EINTR);
    done += std::max<std::int64_t>(put, 0);
  }
}

void Descriptor::set_size(std::int64_t bytes) const {
  if (journaled) journaled->require_no_failure();
  check_write(ftruncate(number, bytes) == 0);
}

void Descriptor::sync() const {
  if (journaled) return journaled->sync();
  // The kernel's own ENOTSUPP, which NFS and Cray's DVS let through. No header names it.
  constexpr int not_supported = 524;
  check_write(fsync(number) == 0 || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP ||
              errno == not_supported);
}

void Descriptor::write_eagerly_at(std::int64_t offset, std::string_view bytes) const {
  // Smaller writes are better left for the system to merge.
  constexpr std::int64_t least_bytes = 256 << 10;
  write_at(offset, bytes.data(), std::ssize(bytes));
  if (std::ssize(bytes) < least_bytes) return;
  // A file system may lack the call, but a fault that it reports might not be reported again.
  check_write(sync_file_range(number, offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE) == 0 ||
              (errno != EIO && errno != ENOSPC && errno != EDQUOT));
}

void Descriptor::allocate(std::int64_t offset, std::int64_t count) const {
  if (journaled) journaled->require_no_failure();
  int status = 0;
  do {
    status = fallocate(number, 0, offset, count);
  } while (status != 0 && errno == EINTR);
  // File systems have many ways to say that they lack the call, and a real fault shows in the
  // write.
  check_write(status == 0 || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG));
}

void Descriptor::check_write(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw io::FileError(fmt::format("cannot write {}: {}", name, cause));
}

Locking try_to_lock(int number, bool exclusively) {
  if (flock(number, (exclusively ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) return Locking::done;
  return errno == EWOULDBLOCK || errno == EINTR ? Locking::busy : Locking::unsupported;
}

bool is_named(int number, const fs::path& path) {
  struct stat opened {};
  struct stat named {};
  return fstat(number, &opened) == 0 && lstat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

InputFile::InputFile(const fs::path& path) : Descriptor{-1, path.string()} {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) report_missing(path);
  if (error) fail_to_read(name, error.message());
  if (fs::is_directory(status)) fail_to_read(name, "it is a directory");
  if (!fs::is_regular_file(status)) {
    fail_to_read(name, "it is a pipe or a device, not a regular file");
  }
  number = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0) fail_to_read(name, std::generic_category().message(errno));
}

InputFile::~InputFile() { close(number); }

std::string InputFile::peek(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::clamp<std::int64_t>(size() - offset, 0, count), '\0');
  read_at(offset, bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace cusk::detail
