#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cusk/core/shape.hpp>

#include "text/table_layout.hpp"

namespace cusk::detail::table {

/// What a table holds, from one pass over all of it.
struct Survey {
  std::int64_t rows = 0;
  std::vector<bool> is_complex{};  ///< For each column.

  std::int64_t first_comma_line = 0;  ///< With a comma inside a number; zero if there is none.
  bool has_decimal_commas = false;    ///< Not all such commas could mark thousands.

  /// The shape of the matrix, if the rows are its triplets.
  std::optional<Shape> sparse_shape{};
  int index_base = 1;

  /// Why the table may not be the matrix that it seems to be; empty if there is no reason.
  std::string doubt{};
};

/// Throws FormatError for a table that could mean two things to any caller.
Survey survey(const std::filesystem::path& path, const Layout& layout,
              const io::LoadOptions& options);

}  // namespace cusk::detail::table
