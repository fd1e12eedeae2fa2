#pragma once

// The CSR product gives every tile the same number of rows plus entries, however uneven the rows
// are (Merrill and Garland's merge path). A tile finishes the rows that lie inside it. Of its first
// row and of the row that it leaves open it only stores partial sums, which a last pass adds up.

#include <cusk/internal/csr_view.hpp>

#include "product/store_row.hpp"

namespace cusk::detail {

inline constexpr int tile_threads = 256;

struct Tile {
  int64_t first_row;
  int64_t open_row;  ///< The number of rows, for the last tile.
  int64_t first_entry;
  int64_t end_entry;
};

template <class Index, class Store>
struct TiledProduct {
  using K = typename Store::Value;
  using Sum = typename Store::Sum;
  /// A tile's terms must fit in shared memory.
  static constexpr int tile_items = (sizeof(Sum) > 16 ? 4 : 8) * tile_threads;

  CsrView<K, Index> a;
  const K* x;
  Store store;
  int64_t* first_rows;
  Sum* first_row_sums;
  Sum* open_row_sums;

  /// The rows plus entries before a tile.
  CUSK_HOST_DEVICE int64_t items_before(int64_t number) const {
    return lesser(number * tile_items, a.rows + a.nnz);
  }

  CUSK_HOST_DEVICE Tile tile(int64_t number) const {
    const int64_t first_row = first_rows[number];
    const int64_t open_row = first_rows[number + 1];
    return {first_row, open_row, items_before(number) - first_row,
            items_before(number + 1) - open_row};
  }

  /// Takes the sum of the part of `row` that lies in the tile.
  CUSK_HOST_DEVICE void deliver(int64_t number, const Tile& bounds, int64_t row, Sum sum) const {
    if (row == bounds.open_row) {
      open_row_sums[number] = sum;
    } else if (row == bounds.first_row) {
      first_row_sums[number] = sum;
    } else {
      store(row, sum);
    }
  }
};

template <class Index, class Store>
void sum_tiles_on_gpu(Device device, int64_t tiles, const TiledProduct<Index, Store>& product);

}  // namespace cusk::detail
