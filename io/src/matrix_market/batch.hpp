#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "matrix_market/header.hpp"

namespace cusk::detail {

/// What a block of a file's lines holds. Line numbers count from the block's start.
struct BatchSummary {
  std::int64_t lines = 0;
  std::int64_t entries = 0;           ///< In the file, so without mirror images.
  std::int64_t first_upper_line = 0;  ///< With an entry that was mirrored; zero for none.
  std::int64_t first_lower_line = 0;
  std::optional<LineError> error;  ///< At which the parsing stopped.
};

/// The entries too. Those of a coordinate file are followed by their mirror images; those of an
/// array have no indices.
template <class T>
struct Batch : BatchSummary {
  std::vector<std::int64_t> rows, columns;
  std::vector<T> values;

  /// Replaces the contents, and keeps the memory.
  void parse(const io::MmInfo& info, std::string_view text);
};

}  // namespace cusk::detail
