#include <cusk/internal/keep_entries.hpp>

#include "formats/validate.hpp"
#include "structure/compress.hpp"

namespace cusk::detail::csr {
namespace {

struct MoveMarked {
  Indices before, old_columns, columns, source;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (before[k + 1] == before[k]) return;
    columns.set(before[k], old_columns[k]);
    source.set(before[k], k);
  }
};

struct MeasureChosenRow {
  PatternView a;
  Indices chosen, lengths;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { lengths.set(i, a.length(chosen[i])); }
};

struct CopyFromChosenRow {
  PatternView a;
  Indices chosen, indptr, rows, columns, source;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t old = a.indptr[chosen[rows[k]]] + k - indptr[rows[k]];
    columns.set(k, a.indices[old]);
    source.set(k, old);
  }
};

// An entry's new position is the entries of A before it, plus those that only B has.
struct Merging {
  PatternView a, b;
  Indices added_before;  // For each entry of B.
  Indices rows, columns, in_a, in_b;

  CUSK_HOST_DEVICE void write(int64_t k, int64_t column, int64_t from_a, int64_t from_b) const {
    columns.set(k, column);
    in_a.set(k, from_a);
    in_b.set(k, from_b);
  }
};

struct PlaceEntryOfA {
  Merging m;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const int64_t column = m.a.indices[k];
    const int64_t other = m.b.place(m.rows[k], column);
    const bool is_shared = other < m.b.indptr[m.rows[k] + 1] && m.b.indices[other] == column;
    m.write(k + m.added_before[other], column, k, is_shared ? other : -1);
  }
};

struct PlaceEntryOfB {
  Merging m;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    if (m.added_before[k + 1] == m.added_before[k]) return;
    const int64_t column = m.b.indices[k];
    m.write(m.a.place(m.rows[k], column) + m.added_before[k], column, -1, k);
  }
};

struct PlaceMergedRow {
  Indices a_indptr, b_indptr, added_before, indptr;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    indptr.set(i, a_indptr[i] + added_before[b_indptr[i]]);
  }
};

}  // namespace

Traced transposed(const Pattern& a) {
  const Shape shape{a.columns(), a.rows()};
  validate_shape(shape, a.index_type());
  const Sorted sorted = sort_keys(copy(a.indices, a.device()), a.columns() - 1);
  const Pattern pattern{shape, offsets_of(sorted.keys, a.columns(), a.index_type()), sorted.keys};
  copy_indices(pattern.indices, rows_of(a), sorted.order);
  return {pattern, sorted.order};
}

Traced marked_entries(const Pattern& a, const UntypedArray& marks) {
  const int64_t nnz = scan(marks);
  Traced kept{new_pattern(a.shape, nnz, a.index_type(), a.device()),
              allocate(a.index_type(), nnz, a.device())};
  copy_indices(kept.pattern.indptr, marks, a.indptr);
  for_each(a.device(), a.nnz(),
           MoveMarked{to_read(marks), to_read(a.indices), to_write(kept.pattern.indices),
                      to_write(kept.source)});
  return kept;
}

Traced chosen_rows(const Pattern& a, const UntypedArray& rows) {
  const UntypedArray starts = new_counts(rows.size(), a.device());
  for_each(a.device(), rows.size(), MeasureChosenRow{view_of(a), to_read(rows), to_write(starts)});
  const int64_t nnz = scan(starts);
  Traced chosen{new_pattern({rows.size(), a.columns()}, nnz, a.index_type(), a.device()),
                allocate(a.index_type(), nnz, a.device())};
  copy_indices(chosen.pattern.indptr, starts);
  const UntypedArray labels = rows_of(chosen.pattern);
  for_each(a.device(), nnz,
           CopyFromChosenRow{view_of(a), to_read(rows), to_read(starts), to_read(labels),
                             to_write(chosen.pattern.indices), to_write(chosen.source)});
  return chosen;
}

Union unite(const Pattern& a, const Pattern& b) {
  const Device device = a.device();
  const UntypedArray added_before = mark_entries(b, IsAlsoIn{view_of(a), false});
  const int64_t nnz = a.nnz() + scan(added_before);
  Union both{new_pattern(a.shape, nnz, a.index_type(), device),
             allocate(a.index_type(), nnz, device), allocate(a.index_type(), nnz, device)};
  const auto merging = [&](const UntypedArray& rows) {
    return Merging{view_of(a),
                   view_of(b),
                   to_read(added_before),
                   to_read(rows),
                   to_write(both.pattern.indices),
                   to_write(both.in_a),
                   to_write(both.in_b)};
  };
  // Each array of rows lives to the end of its statement, and so past the launch.
  for_each(device, a.nnz(), PlaceEntryOfA{merging(rows_of(a))});
  for_each(device, b.nnz(), PlaceEntryOfB{merging(rows_of(b))});
  for_each(device, a.rows() + 1,
           PlaceMergedRow{to_read(a.indptr), to_read(b.indptr), to_read(added_before),
                          to_write(both.pattern.indptr)});
  return both;
}

Pattern undirected(const Pattern& a, std::string_view needed_by) {
  require_square(a, needed_by);
  const Pattern mirrored = transposed(a).pattern;
  return same_pattern(a, mirrored) ? a : unite(a, mirrored).pattern;
}

Traced permuted(const Pattern& a, const UntypedArray& order) {
  const UntypedArray places = sort_keys(copy(order, a.device()), a.rows() - 1).order;
  const Pairs pairs{rows_of(a), allocate(a.index_type(), a.nnz(), a.device())};
  copy_indices(pairs.rows, places, pairs.rows);
  copy_indices(pairs.columns, places, a.indices);
  const Compressed sorted = compress(a.shape, pairs, a.index_type());
  return {sorted.pattern, sorted.order};
}

}  // namespace cusk::detail::csr
