#pragma once

// For files listed as KERNELS.

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/for_each.hpp>

namespace cusk::detail::csr {

template <class Predicate>
struct MarkEntry {
  Indices rows, columns, marks;
  Predicate keeps;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    marks.set(k, keeps(rows[k], columns[k], k) ? 1 : 0);
  }
};

/// Marks for `scan`: 1 where `predicate(row, column, position)` holds.
template <class Predicate>
static UntypedArray mark_entries(const Pattern& a, const Predicate& predicate) {
  const UntypedArray rows = rows_of(a);
  UntypedArray marks = new_counts(a.nnz(), a.device());
  for_each(a.device(), a.nnz(),
           MarkEntry<Predicate>{to_read(rows), to_read(a.indices), to_write(marks), predicate});
  return marks;
}

template <class Predicate>
static Traced keep_entries(const Pattern& a, const Predicate& predicate) {
  return marked_entries(a, mark_entries(a, predicate));
}

/// A predicate: whether another pattern has the entry, or with `wanted` false, lacks it.
struct IsAlsoIn {
  PatternView other;
  bool wanted = true;
  CUSK_HOST_DEVICE bool operator()(int64_t row, int64_t column, int64_t /*k*/) const {
    return (other.find(row, column) >= 0) == wanted;
  }
};

}  // namespace cusk::detail::csr
