#pragma once

#include <numeric>
#include <vector>

#include <cusk/core.hpp>

using Integers = std::vector<std::int64_t>;

inline Integers count_to(std::int64_t n) {
  Integers values(n);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

/// 0, 1, 2, ... in the given shape.
inline cusk::Array<std::int64_t> counting(const cusk::Shape& shape) {
  const auto size =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
  return cusk::asarray(count_to(size)).reshape(shape);
}
