#pragma once

// Arrays are contiguous, and of one type and size. Complex ones are ready for an engine.

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::spectral {

/// target = factor * source, or its conjugate. They may be the same array.
void rescale(const UntypedArray& target, const UntypedArray& source, double factor,
             bool conjugate = false);

/// target *= factors, for complex arrays.
void multiply(const UntypedArray& target, const UntypedArray& factors);

/// k * step for k = 0, 1, ..., with n taken off k from `first_negative` on.
void fill_frequencies(const UntypedArray& target, std::int64_t n, std::int64_t first_negative,
                      double step);

}  // namespace cusk::detail::spectral
