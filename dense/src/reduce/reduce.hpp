#pragma once

#include "arrays/axes.hpp"

namespace cusk::detail::dense {

/// `x` in the type that it accumulates in: int64, uint64, float64 or complex128.
inline Term widened(const Term& x) {
  return cast(x, is_inexact(x.dtype()) ? promote(x.dtype(), float64) : total_type(x.dtype()));
}

/// Reduces `x`, widened, and rounds each result to `dtype` once.
UntypedArray reduce(Reducer reducer, const Term& x, DType dtype, const ReduceOptions& options,
                    double divisor = 1);

}  // namespace cusk::detail::dense
