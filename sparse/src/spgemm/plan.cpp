// A B, row by row: count each row's columns, list them, and later sum the products.

#include <optional>

#include <fmt/core.h>

#include <cusk/internal/launch.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/step.hpp>
#include <cusk/internal/trace.hpp>

#include "formats/validate.hpp"
#include "spgemm/bins.hpp"
#include "spgemm/dense_rows.hpp"
#include "spgemm/heavy_rows.hpp"

namespace cusk::detail::csr {

struct ProductPlan {
  PlannedPattern a, b;
  Pattern product;
  std::vector<Bin> bins;
  std::optional<HeavyRows> heavy;
  bool has_dense_rows = false;
};

namespace {

Pattern pattern_with(const UntypedArray& sizes, const Pattern& a, const Pattern& b) {
  Pattern product = new_pattern({a.rows(), b.columns()}, scan(sizes), a.index_type(), a.device());
  copy_indices(product.indptr, sizes);
  return product;
}

ProductPlan plan_dense_rows(const Pattern& a, const Pattern& b, const UntypedArray& sizes) {
  count_dense_rows(a, b, sizes);
  const Pattern product = pattern_with(sizes, a, b);
  list_dense_rows(a, b, product);
  return {PlannedPattern(a), PlannedPattern(b), product, {}, {}, true};
}

}  // namespace

ProductLimits product_limits(Device device, DType dtype, DType index_type) {
  constexpr int64_t chunk = int64_t{1} << 24;
  if (device.is_cpu()) {
    return {.table_bits = 26, .row_length = INT64_MAX, .chunk = chunk, .dense_rows = true};
  }
  constexpr int64_t shared_bytes = int64_t{48} << 10;
  return {.table_bits = bits_for(shared_bytes / (dtype.bytes + index_type.bytes)) - 1,
          .row_length = 4096,
          .chunk = chunk};
}

std::shared_ptr<const ProductPlan> plan_product(const Pattern& a, const Pattern& b, DType dtype) {
  const Phase phase("sparse product: pattern");
  return plan_product(a, b, product_limits(a.device(), dtype, a.index_type()));
}

std::shared_ptr<const ProductPlan> plan_product(const Pattern& a, const Pattern& b,
                                                const ProductLimits& limits) {
  if (a.columns() != b.rows()) {
    throw ShapeError(fmt::format("cannot multiply matrices of shapes {} and {}", to_string(a.shape),
                                 to_string(b.shape)));
  }
  require_same_device("one factor", a.device(), "the other", b.device());
  const Binner binner(a, b, limits);
  const UntypedArray& sizes = binner.sizes();
  if (limits.dense_rows && suits_dense_rows(a, b)) {
    return std::make_shared<const ProductPlan>(plan_dense_rows(a, b, sizes));
  }
  for (const Sizing sizing : {Sizing::hopeful, Sizing::safe}) {
    const Bins counted = binner.bins(sizing);
    for (const Bin& bin : counted.hashed) count_columns(bin, a, b, sizes);
  }
  const Bins bins = binner.bins(Sizing::exact);
  ProductPlan plan{PlannedPattern(a), PlannedPattern(b), Pattern(), bins.hashed, {}};
  std::vector<Pattern> pieces;
  if (bins.heavy.size() > 0) {
    pieces = plan.heavy.emplace(a, b, bins.heavy, limits.chunk).count_columns(b, sizes);
  }

  plan.product = pattern_with(sizes, a, b);
  for (const Bin& bin : plan.bins) list_columns(bin, a, b, plan.product);
  if (plan.heavy) plan.heavy->list_columns(pieces, plan.product);
  return std::make_shared<const ProductPlan>(std::move(plan));
}

const Pattern& pattern_of(const ProductPlan& plan) { return plan.product; }

Matrix compute(const ProductPlan& plan, const Matrix& a, const Matrix& b) {
  plan.a.require("the left factor", a);
  Matrix product{plan.product, allocate(a.data.dtype, plan.product.nnz(), a.device())};
  compute(plan, {plan.a, a.data}, b, product);
  return product;
}

void compute(const ProductPlan& plan, const Matrix& a, const Matrix& b, const Matrix& product) {
  const Phase phase("sparse product: values");
  plan.a.require("the left factor", a);
  plan.b.require("the right factor", b);
  require_pattern("the product", product, plan.product);
  prepare_to_write(product.data);
  const Step step(a.device(), [&] { return "sparse matmul " + to_string(product.shape); });
  if (may_overlap(product.data, a.data) || may_overlap(product.data, b.data)) {
    return assign(product.data, compute(plan, a, b).data);
  }
  if (plan.has_dense_rows) return sum_dense_rows(a, b, product);
  if (plan.heavy) {
    const Complex<double> zero{};
    fill(product.data, &zero);
    plan.heavy->add_products(a, b, product);
  }
  for (const Bin& bin : plan.bins) sum_products(bin, a, b, product);
}

}  // namespace cusk::detail::csr
