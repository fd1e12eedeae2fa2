#pragma once

// How cusk replaces a file, for those that are in none of io's formats. Both throw io::FileError.

#include <filesystem>
#include <string_view>

namespace cusk::detail {

/// The file that a write to `path` changes or creates: absolute, and with all links followed.
std::filesystem::path target_of(const std::filesystem::path& path);

/// On any error an existing file is left as it was.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace cusk::detail
