#pragma once

// The operators that composed preconditioners are made of. All have adjoints, and work across
// ranks, where their shapes count this rank's rows and columns.

#include <vector>

#include "operator/matrix_plans.hpp"

namespace cusk::detail {

/// y[to] += solve (x[from] - coupling y).
struct SubspaceCorrection {
  SharedOperator solve{};     ///< Null for the identity.
  SharedOperator coupling{};  ///< Null if it takes no notice of earlier corrections.
  Subset from{}, to{};
};

/// Starts from y = 0, and makes these corrections in turn. It has the shape of `like`.
SharedOperator successive_corrections(const Operator& like, std::vector<SubspaceCorrection> steps);

/// y = x[rows], for an x of so many elements.
SharedOperator selection(const UntypedArray& rows, int64_t length, DType dtype);

/// Shares the vector.
SharedOperator diagonal_operator(const Vector& diagonal);

/// A matrix in its fastest form, which keeps its memory while its pattern lasts.
class PackedOperator {
 public:
  /// Takes the first matrix or a later one, and returns whether its pattern is new. `lent` is a
  /// packed copy that its owner keeps up to date.
  bool take(const SparseOperator& a, const std::shared_ptr<PackedMatrix>& lent = nullptr);

  /// The same operator until the pattern changes.
  const SharedOperator& shared() const { return shared_; }
  SharedMatrix unpacked() const { return packed_->unpacked(); }

 private:
  std::shared_ptr<PackedMatrix> packed_;
  SharedOperator shared_;
  bool is_lent_ = false;
};

}  // namespace cusk::detail
