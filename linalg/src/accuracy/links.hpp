#pragma once

// How strongly a square matrix ties two unknowns together. For files listed as KERNELS.

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce_ranges.hpp>

namespace cusk::detail::accuracy {

/// The magnitudes of a matrix's entries.
template <class K>
struct Magnitudes {
  explicit Magnitudes(const csr::Matrix& a)
      : pattern(csr::view_of(a)), values(csr::values_in<K>(a.data)) {}

  CUSK_HOST_DEVICE Span span(int64_t row) const {
    return {pattern.indptr[row], pattern.indptr[row + 1]};
  }
  CUSK_HOST_DEVICE int64_t column(int64_t k) const { return pattern.indices[k]; }
  CUSK_HOST_DEVICE double operator[](int64_t k) const { return magnitude(values[k]); }
  CUSK_HOST_DEVICE double at(int64_t row, int64_t column) const {
    const int64_t k = pattern.find(row, column);
    return k < 0 ? 0 : (*this)[k];
  }

  csr::PatternView pattern;
  const K* values;
};

/// Whether unknowns i and j share a scale, given |a_ij / a_ii| and |a_ji / a_jj|. Scaling rows does
/// not change that, but a jump in a coefficient or in the unknowns' units does. A zero on the
/// diagonal gives an infinity or a NaN, and so no strong link.
CUSK_HOST_DEVICE bool is_strong(double forwards, double backwards) {
  constexpr double least = 0.02;
  return forwards >= least && backwards >= least && forwards * least <= 1 && backwards * least <= 1;
}

}  // namespace cusk::detail::accuracy
