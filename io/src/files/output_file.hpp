#pragma once

#include <filesystem>
#include <string_view>

#include "files/descriptor.hpp"

namespace cusk::detail {

/// The path of `file` with a prefix and a suffix around its name. A very long name is shortened.
std::filesystem::path beside(const std::filesystem::path& file, std::string_view prefix,
                             std::string_view suffix);

/// A temporary file that only commit() puts in place, so a failure loses nothing. It takes the old
/// file's owner, group and permissions.
class OutputFile : public Descriptor {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// For a library that opens files itself. It may put another file under this name.
  const std::filesystem::path& temporary() const { return temporary_; }

  /// Starts with the contents of the file that will be replaced.
  void copy_existing() const;

  /// Syncs the file, renames it, and syncs its folder.
  void commit();

  /// Leaves the temporary file where it is.
  void keep() { temporary_.clear(); }

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::filesystem::path target_;  // The path with its links followed, so that they stay links.
  std::filesystem::path temporary_;
};

}  // namespace cusk::detail
