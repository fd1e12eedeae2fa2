#pragma once

#include <cusk/core/array.hpp>

#include "base/vector_scratch.hpp"

namespace cusk::detail::amg {

/// Sets scales[0] to the power of two that brings r's largest element near one, and scales[1] to
/// scales[2] over that. Neither waits nor allocates.
void find_scales(const VectorScratch& scratch, const UntypedArray& r, const Array<double>& scales);

}  // namespace cusk::detail::amg
