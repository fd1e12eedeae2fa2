#pragma once

#include <memory>
#include <optional>

#include <cusk/sparse/product_plan.hpp>

namespace cusk::detail::csr {

/// Waits.
std::int64_t longest_row(const Pattern& a);

/// The lanes that would merge each row of A B, if A's rows are even enough for that to pay.
std::optional<int> lanes_to_merge(std::int64_t rows, std::int64_t entries,
                                  std::int64_t longest_row);

/// The first `room` entries of each row of a product, at even distances.
struct Draft {
  int room;
  UntypedArray indices, values;
};

/// A B in double precision with 32-bit indices, where the rows of B that meet share most of their
/// columns, as in multigrid. On a GPU it merges them; otherwise it is a ProductPlan. Later operands
/// must have the patterns of the first.
class ShortProduct {
 public:
  /// Counts the entries. With `may_draft` it may compute them too, in up to 2.5 times A's memory,
  /// so the first `compute` must be of these very values. Waits.
  ShortProduct(const Matrix& a, const Matrix& b, bool may_draft = true);

  std::int64_t nnz() const { return product_.nnz(); }

  Matrix compute(const Matrix& a, const Matrix& b);

 private:
  Pattern product_;
  std::shared_ptr<const ProductPlan> plan_;
  std::optional<Draft> draft_;
  int longest_row_ = 0;
  std::int64_t longest_result_ = 0;
  int lanes_ = 0;
  bool has_indices_ = false;
};

}  // namespace cusk::detail::csr
