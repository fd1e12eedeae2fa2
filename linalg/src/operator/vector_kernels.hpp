#pragma once

// On contiguous vectors. An output may be an input.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include <cusk/core/array.hpp>

#include "operator/vector_scratch.hpp"

namespace cusk::detail {

/// The power of two that brings a norm near one, and so rounds nothing.
inline double scale_towards_one(double norm) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1020, 1020));
}

/// y = factor x.
template <class T>
void scale(double factor, const Array<const T>& x, const Array<T>& y);

/// sum = x + factor y.
template <class T>
void add_scaled(const Array<const T>& x, double factor, const Array<const T>& y,
                const Array<T>& sum);

template <class T>
void multiply_elements(const Array<const T>& a, const Array<const T>& b, const Array<T>& product);

/// 1 / hypot(norm, damp) for each: but zero for zero, and one where the inverse is out of range.
template <class T>
void invert_norms(const Array<const Real<T>>& norms, double damp, const Array<T>& inverses);

/// Real numbers between -1 and 1, the same for the same seed.
template <class T>
void fill_at_random(const Array<T>& v, std::int64_t seed = 0);

struct SystemNorms {
  double b;
  double residual;  ///< NaN if x is not finite.
  double rider;
};

/// 2-norms that neither overflow nor underflow on the way. Both wait. `rider` holds a few
/// doubles that are the same on all ranks, whose norm comes along and so costs no wait of its own.
template <class T>
double norm_of(const VectorScratch& scratch, const Array<const T>& v);
template <class T>
SystemNorms measure_system(const VectorScratch& scratch, const Array<const T>& b,
                           const Array<const T>& x, const Array<const T>& r, const Buffer& rider);

/// Waits.
template <class T>
bool is_zero(const Array<const T>& v);

/// The first NaN or infinity. Waits.
template <class T>
std::optional<std::int64_t> find_non_finite(const Array<const T>& values);

}  // namespace cusk::detail
