#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/overlap.hpp>

namespace cusk::detail {
namespace {

std::pair<std::intptr_t, std::intptr_t> address_range(const UntypedArray& array) {
  const Reach reach = reach_of(array.shape, array.strides);
  const auto first = reinterpret_cast<std::intptr_t>(array.data());
  return {first + reach.low * array.dtype.bytes, first + reach.high * array.dtype.bytes};
}

}  // namespace

Reach reach_of(const Shape& shape, const Strides& strides) {
  if (std::count(shape.begin(), shape.end(), 0) > 0) return {};
  // Leaves room for the sum over all axes, in bytes.
  constexpr std::int64_t max_span = INT64_MAX / 256;
  Reach reach{0, 1};
  for (int axis = 0; axis < shape.size(); ++axis) {
    std::int64_t span = 0;
    if (__builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) || span > max_span ||
        span < -max_span) {
      throw OverflowError(fmt::format("strides {} are too large", to_string(strides)));
    }
    (span < 0 ? reach.low : reach.high) += span;
  }
  return reach;
}

bool may_overlap(const UntypedArray& a, const UntypedArray& b) {
  if (a.buffer.device() != b.buffer.device() || a.size() == 0 || b.size() == 0) return false;
  // Addresses, not buffers: the same memory can be borrowed twice.
  const auto [a_low, a_high] = address_range(a);
  const auto [b_low, b_high] = address_range(b);
  return a_low < b_high && b_low < a_high;
}

Traversal plan_traversal(const Shape& shape, const Strides& target, const Strides& source) {
  std::vector<int> axes;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  if (axes.empty()) return {1, 1, 1};
  std::sort(axes.begin(), axes.end(),
            [&](int a, int b) { return std::abs(target[a]) > std::abs(target[b]); });

  Traversal plan;
  for (const int axis : axes) {
    const bool continues = !plan.shape.empty() &&
                           plan.target_strides[-1] == target[axis] * shape[axis] &&
                           plan.source_strides[-1] == source[axis] * shape[axis];
    if (continues) {
      plan.shape[-1] *= shape[axis];
      plan.target_strides[-1] = target[axis];
      plan.source_strides[-1] = source[axis];
    } else {
      plan.shape.push_back(shape[axis]);
      plan.target_strides.push_back(target[axis]);
      plan.source_strides.push_back(source[axis]);
    }
  }
  return plan;
}

}  // namespace cusk::detail
