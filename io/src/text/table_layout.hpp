#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <cusk/io/load_save.hpp>

namespace cusk::detail::table {

/// What the start of a table says about the rest.
struct Layout {
  std::int64_t lines_above = 0;  ///< Those of titles and the header.
  std::string separators;
  std::size_t width = 0;           ///< Cells in a row, with the label.
  std::size_t labels = 0;          ///< Cells before the values.
  std::vector<std::string> names;  ///< Of the columns of values, if there is a header.

  /// The header or the caller has said that commas separate, so "1,5" is two numbers.
  bool commas_separate = false;

  std::size_t columns() const { return width - labels; }
};

/// How an error tells the caller to settle whether there is a header.
inline constexpr const char* header_advice = "set header to true or false (--header, --no-header)";

/// Reads the first lines. Throws FormatError if they could mean two things.
Layout find_layout(const std::filesystem::path& path, const io::LoadOptions& options);

}  // namespace cusk::detail::table
