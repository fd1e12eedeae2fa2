#pragma once

// On contiguous vectors of one length.

#include <cstdint>
#include <optional>

#include <cusk/core/array.hpp>
#include <cusk/internal/reduction_scratch.hpp>

namespace cusk::detail {

/// r = b - r.
template <class T>
void subtract_from(const Array<const T>& b, const Array<T>& r);

struct SystemNorms {
  double b;
  double residual;  ///< NaN if x is not finite.
};

/// 2-norms that neither overflow nor underflow on the way. Waits.
template <class T>
SystemNorms measure_system(const ReductionScratch& scratch, const Array<const T>& b,
                           const Array<const T>& x, const Array<const T>& r);

/// The first NaN or infinity. Waits.
template <class T>
std::optional<std::int64_t> find_non_finite(const Array<const T>& values);

}  // namespace cusk::detail
