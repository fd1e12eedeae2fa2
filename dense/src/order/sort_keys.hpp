#pragma once

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::dense {

/// Sorts a contiguous GPU array of int32, int64, float32 or float64, whose NaNs are positive.
/// Overwrites it, and returns it or another.
UntypedArray sort_keys_on_gpu(const UntypedArray& keys);

}  // namespace cusk::detail::dense
