#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/trace.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

struct Pair {
  int64_t row, column;
};

struct PairsView {
  Indices rows, columns;
  int64_t rows_each, columns_each;
  int64_t skipped_row;  ///< One past the last, so that it sorts to the end.

  CUSK_HOST_DEVICE Pair operator[](int64_t k) const {
    int64_t row_place = k;
    int64_t column_place = k;
    if (rows_each * columns_each != 1) {
      row_place = k / columns_each;
      column_place = row_place / rows_each * columns_each + k % columns_each;
    }
    const Pair pair{rows[row_place], columns.data == nullptr ? 0 : columns[column_place]};
    return pair.row < 0 || pair.column < 0 ? Pair{skipped_row, 0} : pair;
  }
};

// The row above the column; or, where 64 bits do not hold both, one of them in each of two sorts.
enum class KeyKind : std::uint8_t { both, column, row };

struct Keyed {
  PairsView pairs;
  KeyKind kind;
  int column_bits;
  uint64_t* keys;
  int64_t* order;

  /// Once they are sorted.
  CUSK_HOST_DEVICE Pair operator[](int64_t k) const {
    if (kind != KeyKind::both) return pairs[order[k]];
    return {static_cast<int64_t>(keys[k] >> column_bits),
            static_cast<int64_t>(keys[k] & ((uint64_t{1} << column_bits) - 1))};
  }
};

struct WriteKey {
  Keyed keyed;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (keyed.kind == KeyKind::row) {
      keyed.keys[k] = keyed.pairs[keyed.order[k]].row;
      return;
    }
    const Pair pair = keyed.pairs[k];
    const uint64_t high = keyed.kind == KeyKind::both ? pair.row : 0;
    keyed.keys[k] = (high << keyed.column_bits) | static_cast<uint64_t>(pair.column);
    keyed.order[k] = k;
  }
};

struct MarkNewEntry {
  Keyed sorted;
  Indices marks;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const Pair pair = sorted[k];
    const bool repeats =
        k > 0 && sorted[k - 1].column == pair.column && sorted[k - 1].row == pair.row;
    marks.set(k, repeats || pair.row == sorted.pairs.skipped_row ? 0 : 1);
  }
};

// Has one more item than there are pairs, for the end of the last entry.
struct WriteEntry {
  Keyed sorted;
  int64_t count;
  Indices entries_before, rows, columns, order, starts;

  CUSK_HOST_DEVICE bool is_kept(int64_t k) const {
    return k < count && sorted[k].row != sorted.pairs.skipped_row;
  }

  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t entry = entries_before[k];
    if (k < count) order.set(k, sorted.order[k]);
    if (!is_kept(k)) {
      if (k == 0 || is_kept(k - 1)) starts.set(entry, k);
    } else if (entries_before[k + 1] != entry) {
      rows.set(entry, sorted[k].row);
      columns.set(entry, sorted[k].column);
      starts.set(entry, k);
    }
  }
};

}  // namespace

Compressed compress(const Shape& shape, const Pairs& pairs, DType index_type) {
  const Phase phase("sparse assembly: pattern");
  const Device device = pairs.rows.buffer.device();
  const int64_t count = pairs.count();
  const int row_bits = bits_for(shape[0]);
  const int column_bits = bits_for(shape[1] - 1);
  auto keys = empty<uint64_t>(count, device);
  auto order = empty<int64_t>(count, device);
  const auto keyed = [&](KeyKind kind) {
    return Keyed{{to_read(pairs.rows), to_read(pairs.columns), pairs.rows_each, pairs.columns_each,
                  shape[0]},
                 kind,
                 column_bits,
                 pointer(keys),
                 pointer(order)};
  };
  const auto sort_by = [&](KeyKind kind, int bits) {
    for_each(device, count, WriteKey{keyed(kind)});
    sort_by_key(keys, order, bits);
  };
  const KeyKind last = row_bits + column_bits <= 64 ? KeyKind::both : KeyKind::row;
  if (last == KeyKind::row) sort_by(KeyKind::column, column_bits);
  sort_by(last, last == KeyKind::row ? row_bits : row_bits + column_bits);

  const UntypedArray entries_before = new_counts(count, device);
  for_each(device, count, MarkNewEntry{keyed(last), to_write(entries_before)});
  const int64_t nnz = scan(entries_before);
  require_fits(nnz, "entries", index_type);

  const UntypedArray rows = allocate(index_type, nnz, device);
  Compressed result{Pattern{shape, UntypedArray(), allocate(index_type, nnz, device)},
                    allocate(index_type_for(count), count, device),
                    allocate(index_type_for(count), nnz + 1, device)};
  for_each(device, count + 1,
           WriteEntry{keyed(last), count, to_read(entries_before), to_write(rows),
                      to_write(result.pattern.indices), to_write(result.order),
                      to_write(result.starts)});
  result.pattern.indptr = offsets_of(rows, shape[0], index_type);
  return result;
}

}  // namespace cusk::detail::csr
