#pragma once

#include <cusk/internal/coarsening.hpp>
#include <cusk/internal/halo/border.hpp>

#include "multigrid/storage/passes.hpp"

namespace cusk::detail::amg {

/// The entries of a level's A, P and R that involve other ranks. The level packs the rest as one
/// process would. A pass runs on that rest while the other ranks' values travel, and is linear in
/// its matrix, so these entries' share is added afterwards.
class OffDiagonalParts {
 public:
  /// Waits.
  OffDiagonalParts(const Halo& of_a, const csr::Pattern& a, DType vector_type);

  const Halo& halo_of_a() const { return a_.halo; }
  const Halo* halo_of_p() const { return p_ ? &p_->halo : nullptr; }
  void plan_transfer(const Halo& of_p);

  /// These keep their part of the matrices, and return the rest. A's part is scaled.
  csr::Matrix split(const csr::Matrix& a, double scale);
  UntypedArray split_imaginary(const csr::Matrix& a, double scale);
  Interpolation::Operators split(const Interpolation::Operators& operators);

  /// What A's part adds to each row's 1-norm.
  Array<double> row_norms() const;

  /// For a vector with P's columns: sends the ghosts' elements to their owners, and returns the own
  /// elements with all that arrives added.
  UntypedArray add_to_owners(const UntypedArray& coarse) const;

  /// Any pass of the level but a dense solve.
  void run(const Pass& pass) const;

 private:
  struct Columns {
    Halo halo;
    Halo::Buffers buffers;
    std::optional<Border> border{};
    OffDiagonalBlock entries = OffDiagonalBlock();
    std::optional<UntypedArray> imaginary{};
  };

  Columns a_;
  std::optional<Columns> p_;
  OffDiagonalBlock r_;         // R's rows that other ranks own.
  OffDiagonalBlock arrivals_;  // Adds what those ranks send for each own coarse row.
};

}  // namespace cusk::detail::amg
