#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/creation.hpp>
#include <cusk/dense/shapes.hpp>

#include "arrays/axes.hpp"

namespace cusk::detail::dense {
namespace {

template <class Number>
void require_step(Number step) {
  if (step == 0) throw ValueError("arange needs a step that is not zero");
}

template <class Number>
[[noreturn]] void throw_uncountable(Number start, Number stop, Number step) {
  throw ValueError(
      fmt::format("arange cannot count from {} to {} in steps of {}", start, stop, step));
}

}  // namespace

UntypedArray arange(int64_t start, int64_t stop, int64_t step, DType dtype, Device device) {
  require_step(step);
  // Unsigned, because the distance may pass 2^63.
  const auto distance = [](int64_t low, int64_t high) {
    return high > low ? static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) : 0;
  };
  const auto span = step > 0 ? distance(start, stop) : distance(stop, start);
  const auto count = span == 0 ? 0 : (span - 1) / (distance(0, step) + distance(step, 0)) + 1;
  if (count > INT64_MAX) throw_uncountable(start, stop, step);
  const auto length = static_cast<int64_t>(count);
  return evaluate(start + index_along(0, 1, length) * step, dtype, length, device);
}

UntypedArray arange(double start, double stop, double step, DType dtype, Device device) {
  require_step(step);
  const double count = std::ceil((stop - start) / step);
  if (!(count < 0x1p63) || !std::isfinite(step)) throw_uncountable(start, stop, step);
  const auto length = static_cast<int64_t>(std::max(count, 0.0));
  // NumPy steps by the difference of the first two values.
  const double difference = (start + step) - start;
  return evaluate(start + index_along(0, 1, length) * difference, dtype, length, device);
}

UntypedArray linspace(double start, double stop, int64_t num, bool endpoint, DType dtype,
                      Device device) {
  if (num < 0) throw ValueError(fmt::format("linspace cannot make {} points", num));
  const int64_t steps = std::max<int64_t>(endpoint ? num - 1 : num, 1);
  const Term i = index_along(0, 1, num);
  const Term values =
      where(i == steps, stop, i * ((stop - start) / static_cast<double>(steps)) + start);
  return evaluate(is_integer(dtype) ? apply(Op::floor, values) : values, dtype, num, device);
}

UntypedArray eye(int64_t rows, int64_t columns, int64_t k, DType dtype, Device device) {
  UntypedArray matrix = evaluate(0, dtype, {rows, columns}, device);
  store(diagonal(matrix, k, 0, 1), 1);
  return matrix;
}

UntypedArray diag(const UntypedArray& v, int64_t k) {
  if (v.shape.size() == 2) return evaluate(diagonal(v, k, 0, 1));
  if (v.shape.size() != 1) {
    throw ShapeError(
        fmt::format("diag needs a vector or a matrix, not shape {}", to_string(v.shape)));
  }
  if (k < -INT32_MAX || k > INT32_MAX) {
    throw OverflowError(fmt::format("a matrix with diagonal {} is too large", k));
  }
  const int64_t n = v.size() + std::abs(k);
  UntypedArray matrix = evaluate(0, v.dtype, {n, n}, v.buffer.device());
  assign(diagonal(matrix, k, 0, 1), v);
  return matrix;
}

UntypedArray triangle(const Term& m, int64_t k, bool lower) {
  const Shape& shape = m.shape();
  if (shape.empty()) throw ShapeError("tril and triu need at least one axis, not shape ()");
  const Term above = position({shape[shape.size() == 1 ? 0 : -2], shape[-1]}, {-1, 1});
  return evaluate(where(lower ? above <= k : above >= k, m, cast(0, m.dtype())));
}

UntypedArray grid_of(const UntypedArray& values, Shape lengths, int number,
                     const MeshgridOptions& options) {
  int axis = number;
  if (options.indexing == Indexing::xy) {
    std::swap(lengths[0], lengths[1]);
    if (number < 2) axis = 1 - number;
  }
  const Shape line = with_extent(repeated(1, lengths.size()), axis, values.size());
  return evaluate(reshape(values, line), values.dtype, options.sparse ? line : lengths,
                  values.buffer.device());
}

}  // namespace cusk::detail::dense
