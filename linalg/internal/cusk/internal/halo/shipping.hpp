#pragma once

// Rows of matrices on their way between ranks. Making a plan sends the pattern and waits; using it
// sends only values, which must belong to that pattern.

#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/halo/halo.hpp>
#include <cusk/sparse/assembly.hpp>

namespace cusk::detail {

/// What arrives when each rank sends rows along a route.
class Shipment {
 public:
  Shipment(SharedRanks ranks, const Route& of_rows, const csr::Pattern& rows,
           const Numbering& columns);

  /// Of the entries that arrive, until place() is called.
  const UntypedArray& global_columns() const { return columns_; }

  /// Settles where they go: the row that arrives as number r goes to `targets[r]`, or without
  /// targets to r. Repeats add up, and columns that have no number are dropped.
  void place(int64_t rows, const UntypedArray& targets, const Numbering& columns);

  const csr::Pattern& pattern() const { return csr::pattern_of(*plan_); }

  /// Sends these values, and writes the pattern's from those that arrive.
  void deliver(const UntypedArray& values, const UntypedArray& target) const;

 private:
  SharedRanks ranks_;
  Route of_entries_;
  UntypedArray rows_, columns_;
  csr::SharedAssembly plan_;
};

/// Puts the owners' rows for a halo's ghosts below a rank's own rows.
class Fetch {
 public:
  enum class Columns : std::uint8_t { all, known };

  /// With `known`, the new rows keep only the columns that `a` has numbers for.
  Fetch(const Halo& rows, const LocalRows& a, Columns columns);

  const Numbering& columns() const { return columns_; }
  csr::Matrix extended(const UntypedArray& values) const;

 private:
  Fetch(const Halo& rows, const LocalRows& a, Columns columns, const csr::Traced& wanted);

  UntypedArray wanted_;
  Shipment shipment_;
  Numbering columns_;
  csr::Pattern pattern_;
};

/// The other way: adds the rows that a matrix has for a halo's ghosts to their owners' rows.
class Fold {
 public:
  Fold(const Halo& rows, const LocalRows& a);

  /// Its ghosts are just those that it uses.
  LocalRows folded(const UntypedArray& values) const;

 private:
  int64_t own_entries_;
  Shipment shipment_;
  Numbering columns_;
  csr::Union sum_;
};

/// The transpose's rows, where `columns` is the halo of A's. Waits.
LocalRows transposed(const csr::Matrix& a, int64_t first_row, const Halo& columns);

/// The square part of the whole matrix that has this rank's columns, ghosts included. Waits.
inline csr::Matrix with_ghost_rows(const csr::Matrix& a, const Halo& halo) {
  return Fetch(halo, {a, halo.numbering()}, Fetch::Columns::known).extended(a.data);
}

}  // namespace cusk::detail
