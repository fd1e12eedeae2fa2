#pragma once

// Work on whole vectors of one type. An output may be an input.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>

#include <cusk/internal/vector.hpp>

#include "base/scalars.hpp"
#include "base/vector_scratch.hpp"

namespace cusk::detail {

/// The power of two that brings a norm near one, and so rounds nothing.
inline double scale_towards_one(double norm) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(norm), -1020, 1020));
}

/// y = factor x.
void scale(double factor, const Vector& x, const Vector& y);

/// sum = x + factor y.
void add_scaled(const Vector& x, double factor, const Vector& y, const Vector& sum);

void multiply_elements(const Vector& a, const Vector& b, const Vector& product);

/// product = conj(a) b.
void multiply_conjugates(const Vector& a, const Vector& b, const Vector& product);

/// 1 / hypot(norm, damp) for each real norm: but zero for zero, and one where the inverse is out of
/// range.
void invert_norms(const Vector& norms, double damp, const Vector& inverses);

/// Real numbers between -1 and 1, the same for the same seed.
void fill_at_random(const Vector& v, std::int64_t seed = 0);

struct SystemNorms {
  double b;
  double residual;  ///< NaN if x is not finite.
  double null_space_part;
};

/// The 2-norm, which neither overflows nor underflows on the way. Waits.
double norm_of(const VectorScratch& scratch, const Vector& v);

/// |x^H y|. Waits.
double size_of_dot(const VectorScratch& scratch, const Vector& x, const Vector& y);

/// Several such norms for one wait. `null_space_weights` holds a few doubles, or none, that are the
/// same on all ranks.
SystemNorms measure_system(const VectorScratch& scratch, const Vector& b, const Vector& x,
                           const Vector& r, const Buffer& null_space_weights);

/// Brings v's norm to one if it can, and returns what that was. Waits.
double normalize(const VectorScratch& scratch, const Vector& v);

/// Power iteration from a random v, where `multiply` replaces v with its product. Returns the last
/// product's norm, which approaches the spectral radius. Waits.
double power_iteration(const VectorScratch& scratch, const Vector& v, int steps,
                       const std::function<void()>& multiply);

/// Waits.
bool is_zero(const Vector& v);

/// The first NaN or infinity. Waits.
std::optional<std::int64_t> find_non_finite(const Vector& values);

}  // namespace cusk::detail
