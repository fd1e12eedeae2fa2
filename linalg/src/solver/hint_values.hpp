#pragma once

// Passes over a hint's contiguous array, which holds bools, integers, floats or doubles. All wait.

#include <optional>
#include <vector>

#include <cusk/core/array.hpp>

namespace cusk::detail {

struct ConvertedHint {
  UntypedArray values;
  std::optional<std::int64_t> first_unusable;
};

/// A vector of int32. Each must be a whole number from 0 to `largest`.
ConvertedHint as_labels(const UntypedArray& given, std::int64_t largest);

/// Doubles of the same shape. Each must be finite.
ConvertedHint as_points(const UntypedArray& given);

/// How often each of the int32 labels below `kinds` occurs.
std::vector<std::int64_t> count_labels(const UntypedArray& labels, int kinds);

}  // namespace cusk::detail
