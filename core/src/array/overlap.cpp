#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/overlap.hpp>

namespace cusk::detail {
namespace {

std::pair<std::intptr_t, std::intptr_t> address_range(const UntypedArray& array) {
  const Reach reach = reach_of(array.shape, array.strides);
  const std::intptr_t first = first_address(array);
  return {first + reach.low * array.dtype.bytes, first + reach.high * array.dtype.bytes};
}

}  // namespace

std::intptr_t first_address(const UntypedArray& array) {
  return reinterpret_cast<std::intptr_t>(BufferAccess::address(array.buffer)) +
         array.offset * array.dtype.bytes;
}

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

bool same_elements(const UntypedArray& a, const UntypedArray& b) {
  for (int axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return first_address(a) == first_address(b) && a.dtype.bytes == b.dtype.bytes;
}

Shape plan_traversal(const Shape& shape, const Strides& pace, std::span<Strides> operands) {
  std::array<int, max_ndim> order{};
  auto* end = order.begin();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    auto* place = std::find_if(order.begin(), end, [&](int earlier) {
      return std::abs(pace[earlier]) < std::abs(pace[axis]);
    });
    *end++ = axis;
    std::rotate(place, end - 1, end);
  }

  Shape merged;
  Axes innermost;  // Of each run of axes that merge.
  for (const int axis : std::span(order.begin(), end)) {
    const auto continues = [&](const Strides& strides) {
      return strides[static_cast<int>(innermost[-1])] == strides[axis] * shape[axis];
    };
    if (!merged.empty() && std::all_of(operands.begin(), operands.end(), continues)) {
      merged[-1] *= shape[axis];
      innermost[-1] = axis;
    } else {
      merged.push_back(shape[axis]);
      innermost.push_back(axis);
    }
  }
  for (Strides& strides : operands) {
    Strides kept;
    for (const std::int64_t axis : innermost) kept.push_back(strides[static_cast<int>(axis)]);
    strides = merged.empty() ? Strides(1) : kept;
  }
  return merged.empty() ? Shape(1) : merged;
}

}  // namespace cusk::detail
