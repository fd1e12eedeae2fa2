#include "files/output_file.hpp"

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cusk/internal/write_file.hpp>
#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

void sync_by_name(const fs::path& path, const std::string& name) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC), name};
  file.check_write(file.number >= 0);
  try {
    file.sync();
  } catch (const io::FileError&) {
    close(file.number);
    throw;
  }
  close(file.number);
}

// Copies the access list, and the attributes that users give files, such as tags.
void copy_extended_attributes(const fs::path& from, const fs::path& to) {
  constexpr const char* access_list = "system.posix_acl_access";
  // If `from` has none, `to` must lose the one that its folder gave it.
  removexattr(to.c_str(), access_list);
  std::vector<char> names(XATTR_LIST_MAX);
  std::vector<char> value(XATTR_SIZE_MAX);
  const ssize_t length = listxattr(from.c_str(), names.data(), names.size());
  for (ssize_t start = 0; start < length;) {
    const std::string name = names.data() + start;
    start += std::ssize(name) + 1;
    if (name != access_list && !name.starts_with("user.")) continue;
    const ssize_t bytes = getxattr(from.c_str(), name.c_str(), value.data(), value.size());
    if (bytes >= 0) setxattr(to.c_str(), name.c_str(), value.data(), bytes, 0);
  }
}

// Gives `to` the owner, the group and the permissions of `from`, as far as this user may.
void copy_access(const fs::path& from, const fs::path& to) {
  struct stat old {};
  if (stat(from.c_str(), &old) != 0) return;
  const bool has_group = chown(to.c_str(), old.st_uid, old.st_gid) == 0 ||
                         chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
  copy_extended_attributes(from, to);
  mode_t mode = old.st_mode & ALLPERMS;
  // If the group cannot be kept, the new one gets no more rights than the old file gave everybody.
  if (!has_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  chmod(to.c_str(), mode);
}

}  // namespace

fs::path target_of(const fs::path& path) try {
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  // That stops at a link to a missing file.
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == MAXSYMLINKS) throw fs::filesystem_error("", {ELOOP, std::generic_category()});
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
  }
  return target;
} catch (const fs::filesystem_error& error) {
  throw io::FileError(fmt::format("cannot write {}: {}", path.string(), error.code().message()));
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write_at(0, contents.data(), std::ssize(contents));
  file.commit();
}

fs::path beside(const fs::path& file, std::string_view prefix, std::string_view suffix) {
  constexpr std::size_t longest_stem = 200;
  return file.parent_path() /
         fmt::format("{}{}{}", prefix, file.filename().string().substr(0, longest_stem), suffix);
}

OutputFile::OutputFile(const fs::path& path)
    : Descriptor{-1, path.string()},
      target_(target_of(path)),
      temporary_(beside(target_, "", fmt::format(".{:08x}.tmp", std::random_device()()))) {
  std::error_code unknown;
  const fs::file_status existing = fs::status(target_, unknown);
  if (fs::exists(existing)) {
    if (!fs::is_regular_file(existing)) fail("it is not a regular file");
    // A rename would replace a write-protected file without asking.
    check_write(access(target_.c_str(), W_OK) == 0);
  }
  // Nobody who may not read the old file gets a moment in which to open the new one.
  number = open(temporary_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                fs::exists(existing) ? 0600 : 0666);
  check_write(number >= 0);
  copy_access(target_, temporary_);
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
  // Again by name, because a library may have put another file there.
  copy_access(target_, temporary_);
  sync_by_name(temporary_, name);
  check_write(std::rename(temporary_.c_str(), target_.c_str()) == 0);
  temporary_.clear();
  try {
    sync_by_name(target_.parent_path(), name);
  } catch (const io::FileError&) {
    // Some folders cannot be read or synced, and the file is in place either way.
  }
}

void OutputFile::fail(const std::string& cause) const {
  throw io::FileError(fmt::format("cannot write {}: {}", name, cause));
}

}  // namespace cusk::detail
