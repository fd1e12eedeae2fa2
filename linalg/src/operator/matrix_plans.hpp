#pragma once

// Sparse algebra that is the same in one process and across ranks, for matrices with 32-bit
// indices. A plan's first use does the symbolic work and waits. Later operands must have the
// patterns of the first.

#include <optional>

#include <cusk/internal/distributed_rows.hpp>
#include <cusk/internal/halo/shipping.hpp>
#include <cusk/internal/short_product.hpp>

namespace cusk::detail {

/// All of a matrix but its values.
class MatrixLayout {
 public:
  explicit MatrixLayout(csr::Pattern pattern) : pattern_(std::move(pattern)) {}

  /// This rank's rows. Ghosts that no entry uses are dropped. Waits.
  MatrixLayout(const csr::Pattern& pattern, const SharedRanks& ranks, const Numbering& columns);

  /// `columns` is null in one process.
  static MatrixLayout of(const csr::Pattern& pattern, const Halo* columns);

  const csr::Pattern& pattern() const { return pattern_; }
  SharedMatrix with(const UntypedArray& values) const;

 private:
  csr::Pattern pattern_;
  std::shared_ptr<const RowLayout> across_ranks_;
};

/// Rising int32 numbers of some of this rank's rows or columns. Empty for all of them.
using Subset = std::optional<UntypedArray>;

/// The chosen rows and columns, numbered anew.
class Submatrix {
 public:
  Submatrix(Subset rows, Subset columns) : rows_(std::move(rows)), columns_(std::move(columns)) {}

  /// `longest_row` is A's, if it is known.
  SharedMatrix of(const SparseOperator& a, std::int64_t longest_row = 0);

 private:
  Subset rows_, columns_;
  std::optional<Array<std::int32_t>> numbers_;  // Of A's columns, or -1.
  std::optional<MatrixLayout> layout_;
};

class MatrixProduct {
 public:
  SharedMatrix of(const SparseOperator& a, const SparseOperator& b);

 private:
  std::optional<Fetch> b_of_ghosts_;
  std::optional<csr::ShortProduct> of_doubles_;
  std::shared_ptr<const csr::ProductPlan> of_other_types_;
  std::optional<MatrixLayout> layout_;
};

/// For a matrix whose values are real.
class Transposition {
 public:
  SharedMatrix of(const SparseOperator& a);

 private:
  std::optional<csr::Traced> plan_;
};

/// One matrix from a few with the same pattern. Row or column i of part c becomes number
/// `count` i + c. Along both axes, that makes a block-diagonal matrix in another order.
class Interleaving {
 public:
  enum class Along : std::uint8_t { rows, columns, both };

  Interleaving(int count, Along along) : count_(count), along_(along) {}
  void place(int part, const SparseOperator& a);

  /// After each part has been placed.
  SharedMatrix take() { return layout_.value().with(std::exchange(values_, std::nullopt).value()); }

 private:
  int count_;
  Along along_;
  std::optional<MatrixLayout> layout_;
  std::optional<UntypedArray> values_;
};

}  // namespace cusk::detail
