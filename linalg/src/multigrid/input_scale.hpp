#pragma once

#include <cusk/core/array.hpp>

#include "base/vector_scratch.hpp"

namespace cusk::detail::amg {

/// Sets factors[0] to the power of two that brings r's largest element near one, and factors[1] to
/// factors[2] over that. Neither waits nor allocates.
void find_factors(const VectorScratch& scratch, const UntypedArray& r,
                  const Array<double>& factors);

}  // namespace cusk::detail::amg
