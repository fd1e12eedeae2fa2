#pragma once

#include <cusk/internal/sliced.hpp>

namespace cusk::detail {

/// A sliced matrix's entries, for kernels other than its product.
struct SlicedEntries {
  SlicedPatternView pattern;
  int block;

  /// Calls `work(column, position)` for each slot of the row, with a column of -1 for padding.
  template <class Work>
  CUSK_HOST_DEVICE void for_each_slot(int64_t row, const Work& work) const {
    const auto narrow = static_cast<uint32_t>(row);
    const auto row_in_block = static_cast<int>(narrow % block);
    pattern.visit_row(narrow / block, [&](const auto& slots) {
      for (int k = 0; k < slots.width; ++k) {
        const auto entry = slots.entry(k);
        for (int c = 0; c < block; ++c) {
          work(entry.present ? int64_t{entry.column} * block + c : -1,
               slots.value_position(k, block, row_in_block, c));
        }
      }
    });
  }
};

}  // namespace cusk::detail
