#pragma once

#include <cusk/internal/overlap.hpp>

namespace cusk::detail {

/// Copies elements between two arrays on one device that do not overlap.
void copy_strided(const UntypedArray& target, const UntypedArray& source, const Traversal& plan);

/// Sets each element to the host value at `value`.
void fill_strided(const UntypedArray& target, const void* value, const Traversal& plan);

}  // namespace cusk::detail
