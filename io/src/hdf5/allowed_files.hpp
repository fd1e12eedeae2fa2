#pragma once

// An HDF5 file can name any file of the machine as its data. Converting one from a stranger must
// not copy the user's own files.

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// The files that an input may name: those in and below its folder that are not hidden.
class AllowedFiles {
 public:
  AllowedFiles(const std::filesystem::path& input, bool allow_outside);

  /// Symbolic links are followed first. A file that does not exist is no threat.
  bool includes(const std::filesystem::path& file) const;

  /// Throws FormatError unless it does. `subject` is what names the file.
  void require(const std::filesystem::path& file, const std::string& subject) const;

 private:
  std::array<std::filesystem::path, 2> folders_;  // They differ if the input is a symbolic link.
  bool is_unlimited_;
};

/// The library searches several places for a file that a link names. While this lives, cusk's
/// driver opens none but the allowed ones.
class Confinement {
 public:
  explicit Confinement(const AllowedFiles& allowed);
  ~Confinement();
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;

  /// For the driver, before it opens a file.
  static bool admits(const char* file);

  /// Throws FormatError if a file was refused, though the library may have found another.
  void require_none_refused(const std::string& subject) const;

 private:
  static Confinement*& innermost();

  Lock lock_;
  const AllowedFiles& allowed_;
  Confinement* outer_;
  std::optional<std::filesystem::path> refused_;
};

}  // namespace cusk::detail::hdf5
