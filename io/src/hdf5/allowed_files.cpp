#include "hdf5/allowed_files.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"

namespace cusk::detail::hdf5 {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& file, const std::string& subject) {
  throw io::FormatError(fmt::format(
      "{} names the file {}, which is hidden or outside the input's folder; if you trust the "
      "input, set allow_outside (--allow-outside)",
      subject, quote(file.string())));
}

}  // namespace

AllowedFiles::AllowedFiles(const fs::path& input, bool allow_outside)
    : is_unlimited_(allow_outside) {
  std::error_code missing;
  folders_ = {fs::canonical(fs::absolute(input, missing).parent_path(), missing),
              fs::canonical(input, missing).parent_path()};
}

bool AllowedFiles::includes(const fs::path& file) const {
  std::error_code unreachable;
  if (is_unlimited_ || !fs::exists(file, unreachable)) return true;
  const fs::path real = fs::canonical(file, unreachable);
  return std::ranges::any_of(folders_, [&](const fs::path& folder) {
    // A download in the home folder must not reach .ssh, and ".." starts with a dot as well.
    const fs::path below = real.lexically_relative(folder);
    return !below.empty() && std::ranges::none_of(below, [](const fs::path& part) {
      return part.native().starts_with('.');
    });
  });
}

void AllowedFiles::require(const fs::path& file, const std::string& subject) const {
  if (!includes(file)) refuse(file, subject);
}

Confinement*& Confinement::innermost() {
  thread_local Confinement* current = nullptr;
  return current;
}

Confinement::Confinement(const AllowedFiles& allowed)
    : allowed_(allowed), outer_(std::exchange(innermost(), this)) {}

Confinement::~Confinement() { innermost() = outer_; }

bool Confinement::admits(const char* file) {
  Confinement* current = innermost();
  if (current == nullptr) return true;
  // Opening a pipe would wait for its writer.
  std::error_code unreachable;
  if (current->allowed_.includes(file)) return fs::is_regular_file(file, unreachable);
  if (!current->refused_) current->refused_ = file;
  return false;
}

void Confinement::require_none_refused(const std::string& subject) const {
  if (refused_) refuse(*refused_, subject);
}

}  // namespace cusk::detail::hdf5
