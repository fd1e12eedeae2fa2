#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cli {

/// FILE or FILE:NAME on the command line.
struct Location {
  std::filesystem::path file;
  std::string name;

  /// Splits at the first colon that follows an existing file, since both parts may hold colons.
  static Location of_input(const std::string& text);

  /// Splits at the first colon that follows the extension of a format with names.
  static Location of_output(const std::string& text);

  /// Whether a write to it would replace anything.
  bool holds_something() const;
};

// These come before the work, so that its result is not lost to a typing error.

/// Throws unless its extension names a format, and it can be written without replacing an input.
void require_savable(const Location& out, const std::vector<Location>& inputs, bool is_set = false);

/// The same for an SVG file.
void require_drawable(const std::filesystem::path& out, const std::vector<Location>& inputs);

}  // namespace cli
