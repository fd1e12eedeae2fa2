#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace reference {

using Integers = std::vector<std::int64_t>;

/// An array that is always stored in row-major order: every "view" is a new one.
struct Tensor {
  Integers shape;
  Integers values;
};

using Bound = std::optional<std::int64_t>;

/// Python's `start:stop:step` along one axis.
Tensor slice(const Tensor& tensor, int axis, Bound start, Bound stop, std::int64_t step);

Tensor transpose(const Tensor& tensor, const Integers& axes);
Tensor broadcast_to(const Tensor& tensor, const Integers& shape);

}  // namespace reference
