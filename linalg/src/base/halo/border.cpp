#include <cusk/internal/halo/border.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/row_teams.hpp>

#include "base/halo/positions.hpp"

namespace cusk::detail {
namespace {

const int32_t* integers(const UntypedArray& array) { return csr::values_in<int32_t>(array); }

struct Sides {
  csr::PatternView a;
  int64_t first, end;

  CUSK_HOST_DEVICE bool operator()(int64_t row) const {
    return a.length(row) > 0 &&
           (a.indices[a.indptr[row]] < first || a.indices[a.indptr[row + 1] - 1] >= end);
  }
};

struct CountSides {
  Sides sides;
  const int32_t* rows;
  int32_t* before;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const auto& [a, first, end] = sides;
    const int64_t row = rows[i];
    before[i] = static_cast<int32_t>(a.place(row, first) - a.indptr[row]);
    counts[i] = before[i] + a.indptr[row + 1] - a.place(row, end);
  }
};

struct Length {
  csr::PatternView a;
  int64_t* lengths;
  CUSK_HOST_DEVICE void operator()(int64_t row) const { lengths[row] = a.length(row); }
};

struct BorderView {
  BorderView(const UntypedArray& of_matrix, const Border& border)
      : starts(csr::to_read(of_matrix)),
        rows(integers(border.rows)),
        indptr(integers(border.indptr)),
        before(integers(border.before)) {}

  csr::Indices starts;
  const int32_t *rows, *indptr, *before;

  CUSK_HOST_DEVICE int64_t own_entries(int64_t i) const {
    return starts[rows[i] + 1] - starts[rows[i]] - (indptr[i + 1] - indptr[i]);
  }
};

struct ListPositions : BorderView {
  int32_t* positions;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    for (int64_t e = lanes.lane; e < indptr[i + 1] - indptr[i]; e += lanes.count) {
      positions[indptr[i] + e] =
          static_cast<int32_t>(starts[rows[i]] + e + (e < before[i] ? 0 : own_entries(i)));
    }
  }
};

// Swaps a row's own entries with the ghosts to their left, word by word.
struct Rotate : BorderView {
  bool to_local;
  int words;
  const uint32_t* source;
  uint32_t* target;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const int64_t start = words * starts[rows[i]];
    const int64_t length = words * (before[i] + own_entries(i));
    const int64_t shift = words * (to_local ? before[i] : own_entries(i));
    for (int64_t w = lanes.lane; w < length; w += lanes.count) {
      target[start + w] = source[start + (w + shift) % length];
    }
  }
};

struct StartOwnRow {
  const int32_t *indptr, *positions;
  int64_t ghost_entries;
  int32_t* own_indptr;
  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    own_indptr[row] =
        indptr[row] - static_cast<int32_t>(lower_bound(positions, 0, ghost_entries, indptr[row]));
  }
};

template <class K>
struct CopyOwnRow {
  const int32_t *indptr, *indices, *own_indptr;
  const K* values;
  int32_t* own_indices;
  K* own_values;
  CUSK_HOST_DEVICE void operator()(int64_t row, const Lanes& lanes) const {
    const int64_t shift = indptr[row] - own_indptr[row];
    const int64_t last = own_indptr[row + 1];
    for (int64_t k = int64_t{own_indptr[row]} + lanes.lane; k < last; k += lanes.count) {
      own_indices[k] = indices[k + shift];
      own_values[k] = values[k + shift];
    }
  }
};

template <class K>
struct AddRow {
  const int32_t *rows, *indptr, *indices;
  const K *values, *x;
  K* y;
  CUSK_HOST_DEVICE Span span(int64_t i) const { return {indptr[i], indptr[i + 1]}; }
  CUSK_HOST_DEVICE K term(int64_t /*i*/, int64_t k) const { return values[k] * x[indices[k]]; }
  CUSK_HOST_DEVICE void store(int64_t i, K sum) const { y[rows[i]] = y[rows[i]] + sum; }
};

RowTeams teams_for(const Border& border) {
  return RowTeams::of(border.rows.buffer.device(), border.rows.size(), border.positions.size());
}

}  // namespace

Border find_border(const csr::Pattern& a, int64_t first_column, int64_t own_columns) {
  const Device device = a.device();
  const Sides sides{csr::view_of(a), first_column, first_column + own_columns};
  const UntypedArray rows = positions_where(device, a.rows(), sides);
  const UntypedArray before = allocate(csr::int32, rows.shape, device);
  const UntypedArray counts = csr::new_counts(rows.size(), device);
  for_each(device, rows.size(),
           CountSides{sides, integers(rows), csr::values_out<int32_t>(before),
                      csr::values_out<int64_t>(counts)});
  const UntypedArray positions = allocate(csr::int32, csr::scan(counts), device);
  Border border{rows, csr::converted(counts, csr::int32), positions, before};
  for_each_row(teams_for(border),
               ListPositions{{a.indptr, border}, csr::values_out<int32_t>(positions)});
  return border;
}

UntypedArray row_lengths(const csr::Pattern& a) {
  UntypedArray lengths = allocate(csr::int64, a.rows(), a.device());
  for_each(a.device(), a.rows(), Length{csr::view_of(a), csr::values_out<int64_t>(lengths)});
  return lengths;
}

OffDiagonalBlock ghost_entries(const csr::Matrix& a, const Border& border, int64_t own) {
  const UntypedArray indices = allocate(csr::int32, border.positions.shape, a.device());
  csr::copy_indices(indices, a.indices, border.positions, -own);
  return {border.rows,
          csr::Matrix{csr::Pattern{{border.rows.size(), a.columns() - own}, border.indptr, indices},
                      taken(a.data, border.positions)}};
}

csr::Matrix own_block(const csr::Matrix& a, const Border& border, int64_t own) {
  const Device device = a.device();
  const int64_t nnz = a.nnz() - border.positions.size();
  csr::Matrix block{csr::Pattern{{a.rows(), own},
                                 allocate(csr::int32, a.rows() + 1, device),
                                 allocate(csr::int32, nnz, device)},
                    allocate(a.data.dtype, nnz, device)};
  for_each(device, a.rows() + 1,
           StartOwnRow{integers(a.indptr), integers(border.positions), border.positions.size(),
                       csr::values_out<int32_t>(block.indptr)});
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    for_each_row(RowTeams::of(device, a.rows(), nnz, 2),
                 CopyOwnRow<K>{integers(a.indptr), integers(a.indices), integers(block.indptr),
                               csr::values_in<K>(a.data), csr::values_out<int32_t>(block.indices),
                               csr::values_out<K>(block.data)});
  });
  return block;
}

void add_product(const OffDiagonalBlock& a, const UntypedArray& x, const UntypedArray& y) {
  with_kernel_type(y.dtype, [&]<class K>(K /*type*/) {
    reduce_ranges(
        y.buffer.device(), a.rows.size(),
        AddRow<K>{integers(a.rows), integers(a.entries.indptr), integers(a.entries.indices),
                  csr::values_in<K>(a.entries.data), csr::values_in<K>(x), csr::values_out<K>(y)});
  });
}

void reorder(ColumnOrder order, const UntypedArray& indptr, const Border& border,
             const UntypedArray& source, const UntypedArray& target) {
  assign(target, source);
  for_each_row(teams_for(border), Rotate{{indptr, border},
                                         order == ColumnOrder::local,
                                         source.dtype.bytes / 4,
                                         csr::values_in<uint32_t>(source),
                                         csr::values_out<uint32_t>(target)});
}

}  // namespace cusk::detail
