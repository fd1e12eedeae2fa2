// Slices, index selections and permutations.

#include <string>

#include <cusk/internal/keep_entries.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/reduce.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

struct Range {
  int64_t start, step, count;

  CUSK_HOST_DEVICE bool operator()(int64_t /*row*/, int64_t column, int64_t /*k*/) const {
    return column >= start && (column - start) % step == 0 && (column - start) / step < count;
  }
};

struct Renumber {
  Range range;
  Indices columns;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    columns.set(k, (columns[k] - range.start) / range.step);
  }
};

struct CountFromEnd {
  Indices indices;
  int64_t extent;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (indices[k] < 0) indices.set(k, indices[k] + extent);
  }
};

// The chosen columns, sorted. An entry is copied once for each time that its column was chosen.
struct Chosen {
  Indices columns, places;
  int64_t count;
  CUSK_HOST_DEVICE int64_t first(int64_t column) const {
    return lower_bound(columns, 0, count, column);
  }
};

struct CountCopies {
  Chosen chosen;
  Indices columns, counts;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    counts.set(k, chosen.first(columns[k] + 1) - chosen.first(columns[k]));
  }
};

struct PlaceCopy {
  Chosen chosen;
  Indices source, starts, old_rows, old_columns, rows, columns;
  CUSK_HOST_DEVICE void operator()(int64_t copy) const {
    const int64_t k = source[copy];
    rows.set(copy, old_rows[k]);
    columns.set(copy, chosen.places[chosen.first(old_columns[k]) + copy - starts[k]]);
  }
};

struct PlaceOfRepeat {
  Indices sorted, order;
  CUSK_HOST_DEVICE Earliest operator()(int64_t k) const {
    return Earliest::where(k > 0 && sorted[k] == sorted[k - 1], order[k]);
  }
};

// By Python's rules, which core applies to an array that has no elements.
Range range_of(const Choice& choice, int64_t extent) {
  const UntypedArray line{Buffer(), 0, dtype_of<bool>(), Shape(extent), Strides(1)};
  if (const auto* index = std::get_if<int64_t>(&choice)) {
    if (*index < -extent || *index >= extent) {
      throw IndexError("index " + std::to_string(*index) + " is out of range for an axis of " +
                       std::to_string(extent));
    }
    return {subscript(line, {*index}).offset, 1, 1};
  }
  const UntypedArray cut = subscript(line, {std::get<Slice>(choice)});
  return {cut.offset, cut.shape[0] > 1 ? cut.strides[0] : 1, cut.shape[0]};
}

// In memory of its own, with none negative.
UntypedArray listed(const Choice& choice, const Matrix& a, int axis) {
  const auto* given = std::get_if<UntypedArray>(&choice);
  if (given == nullptr) {
    const Range range = range_of(choice, a.shape[axis]);
    return counting(range.count, a.index_type(), a.device(), range.start, range.step);
  }
  const char* name = axis == 0 ? "rows" : "columns";
  require_one_dimensional(name, *given);
  require_same_device(name, given->buffer.device(), "the matrix", a.device());
  require_in_range(name, *given, a.shape[axis], name, -a.shape[axis]);
  UntypedArray indices = converted(*given, a.index_type());
  for_each(a.device(), indices.size(), CountFromEnd{to_write(indices), a.shape[axis]});
  return indices;
}

bool is_everything(const Choice& choice, int64_t extent) {
  if (std::holds_alternative<UntypedArray>(choice)) return false;
  const Range range = range_of(choice, extent);
  return range.count == extent && range.step == 1;
}

Matrix listed_columns(const Matrix& a, const UntypedArray& columns) {
  const Device device = a.device();
  const Shape shape{a.rows(), columns.size()};
  validate_shape(shape, a.index_type());
  const Sorted sorted = sort_keys(columns, a.columns() - 1);
  const Chosen chosen{to_read(sorted.keys), to_read(sorted.order), shape[1]};
  const UntypedArray starts = new_counts(a.nnz(), device);
  for_each(device, a.nnz(), CountCopies{chosen, to_read(a.indices), to_write(starts)});
  const int64_t nnz = scan(starts);
  require_fits(nnz, "entries", a.index_type());

  const UntypedArray source = labels_of(starts, nnz);
  const UntypedArray old_rows = rows_of(a);
  const Pairs pairs{allocate(a.index_type(), nnz, device), allocate(a.index_type(), nnz, device)};
  for_each(device, nnz,
           PlaceCopy{chosen, to_read(source), to_read(starts), to_read(old_rows),
                     to_read(a.indices), to_write(pairs.rows), to_write(pairs.columns)});
  const Compressed compressed = compress(shape, pairs, a.index_type());
  copy_indices(pairs.rows, source, compressed.order);
  return Traced{compressed.pattern, pairs.rows}.with(a.data);
}

Matrix chosen_columns(const Matrix& a, const Choice& columns) {
  if (std::holds_alternative<UntypedArray>(columns) || range_of(columns, a.columns()).step < 0) {
    return listed_columns(a, listed(columns, a, 1));
  }
  const Range range = range_of(columns, a.columns());
  Matrix kept = keep_entries(a, range).with(a.data);
  for_each(a.device(), kept.nnz(), Renumber{range, to_write(kept.indices)});
  kept.shape[1] = range.count;
  return kept;
}

void require_permutation(const Matrix& a, int axis, const UntypedArray& order) {
  const std::string name = axis == 0 ? "rows" : "columns";
  require_vector_for(a.shape, a.device(), name, order, a.shape[axis]);
  const Sorted sorted = sort_keys(listed(order, a, axis), a.shape[axis] - 1);
  const PlaceOfRepeat repeats{to_read(sorted.keys), to_read(sorted.order)};
  if (const auto k = sum_on_host(a.device(), order.size(), repeats).found()) {
    throw ValueError(name + " is not a permutation: position " + std::to_string(*k) +
                     " repeats the index " + std::to_string(element(order, *k)));
  }
}

}  // namespace

Matrix submatrix(const Matrix& a, const Choice& rows, const Choice& columns) {
  if (is_everything(rows, a.rows())) return chosen_columns(a, columns);
  const Matrix some = chosen_rows(a, listed(rows, a, 0)).with(a.data);
  return is_everything(columns, a.columns()) ? some : chosen_columns(some, columns);
}

Matrix permute(const Matrix& a, const UntypedArray& rows, const UntypedArray& columns) {
  require_permutation(a, 0, rows);
  require_permutation(a, 1, columns);
  return submatrix(a, rows, columns);
}

}  // namespace cusk::detail::csr
