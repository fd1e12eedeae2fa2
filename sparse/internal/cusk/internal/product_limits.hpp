#pragma once

#include <cstdint>

#include <cusk/sparse/product_plan.hpp>

namespace cusk::detail::csr {

/// A row of A B past either of the first two is heavy: it is sorted, not hashed. Tests lower them.
struct ProductLimits {
  int table_bits;
  std::int64_t row_length;  ///< Of A, whose entries a team takes one after another.
  std::int64_t chunk;       ///< The products that are sorted at once.
  bool dense_rows = false;  ///< Lets the CPU do without tables, where B has few columns.
};

ProductLimits product_limits(Device device, DType dtype, DType index_type);

std::shared_ptr<const ProductPlan> plan_product(const Pattern& a, const Pattern& b,
                                                const ProductLimits& limits);

}  // namespace cusk::detail::csr
