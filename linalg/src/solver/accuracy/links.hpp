#pragma once

// How strongly a square matrix ties two unknowns together. For files listed as KERNELS.

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce_ranges.hpp>

#include "base/scalars.hpp"

namespace cusk::detail::accuracy {

CUSK_HOST_DEVICE double infinite_for_nan(double value) { return value >= 0 ? value : INFINITY; }
CUSK_HOST_DEVICE double ratio_of(double error, double scale) {
  return error == 0 ? 0 : infinite_for_nan(error / scale);
}

/// Non-negative doubles sort as their bits do.
CUSK_HOST_DEVICE void raise_bits(int64_t& word, double value) {
  const auto bits = bits_as<int64_t>(value);
  if (bits > load_relaxed(word)) raise_to(word, bits);
}

/// The magnitudes of an array's elements. The branch on their type is the same in every thread, and
/// spares compiling each kernel four times.
struct ElementMagnitudes {
  explicit ElementMagnitudes(const UntypedArray& array)
      : data(array.data_to_read()),
        is_single(is_single_precision(array.dtype)),
        has_two_parts(is_complex_type(array.dtype)) {}

  CUSK_HOST_DEVICE double operator[](int64_t k) const {
    if (has_two_parts) return of_complex(k);
    return is_single ? of<float>(k) : of<double>(k);
  }

  template <class K>
  CUSK_HOST_DEVICE double of(int64_t k) const {
    return magnitude(static_cast<const K*>(data)[k]);
  }

  // Out of line, since a kernel reads magnitudes in many places.
  CUSK_NO_INLINE double of_complex(int64_t k) const {
    return is_single ? of<Complex<float>>(k) : of<Complex<double>>(k);
  }

  const void* data;
  bool is_single, has_two_parts;
};

/// The magnitudes of a matrix's entries.
struct Magnitudes {
  explicit Magnitudes(const csr::Matrix& a) : pattern(csr::view_of(a)), values(a.data) {}

  CUSK_HOST_DEVICE Span span(int64_t row) const {
    return {pattern.indptr[row], pattern.indptr[row + 1]};
  }
  CUSK_HOST_DEVICE int64_t column(int64_t k) const { return pattern.indices[k]; }
  CUSK_HOST_DEVICE double operator[](int64_t k) const { return values[k]; }
  CUSK_HOST_DEVICE double at(int64_t row, int64_t column) const {
    const int64_t k = pattern.find(row, column);
    return k < 0 ? 0 : (*this)[k];
  }

  csr::PatternView pattern;
  ElementMagnitudes values;
};

/// Whether unknowns i and j share a scale, given |a_ij / a_ii| and |a_ji / a_jj|. Scaling rows does
/// not change that, but a jump in a coefficient or in the unknowns' units does. A zero on the
/// diagonal gives an infinity or a NaN, and so no strong link.
CUSK_HOST_DEVICE bool is_strong(double forwards, double backwards) {
  constexpr double least = 0.02;
  return forwards >= least && backwards >= least && forwards * least <= 1 && backwards * least <= 1;
}

}  // namespace cusk::detail::accuracy
