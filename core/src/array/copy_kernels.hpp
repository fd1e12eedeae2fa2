#pragma once

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// Copies elements between two arrays of one shape, on one device, that do not overlap.
void copy_strided(const UntypedArray& target, const UntypedArray& source);

/// Sets each element to the host value at `value`.
void fill_strided(const UntypedArray& target, const void* value);

}  // namespace cusk::detail
