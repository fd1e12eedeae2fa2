#pragma once

// Moves and combines contiguous arrays of values. Routines work out a pattern and where its values
// come from, whatever their type, and then call these.

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/scalar_math.hpp>
#include <cusk/sparse/algebra.hpp>

namespace cusk::detail::csr {

template <class K>
const K* values_in(const UntypedArray& array) {
  return reinterpret_cast<const K*>(array.data_to_read());
}

template <class K>
K* values_out(const UntypedArray& array) {
  return reinterpret_cast<K*>(array.data());
}

/// Item k is values[positions[k]], and zero for a position of -1. Without positions it is
/// values[k], or the one value of a 0-d array.
struct Source {
  UntypedArray values{};
  UntypedArray positions{};
};

/// target[k] = a[k] op b[k].
void combine(Op op, const UntypedArray& target, const Source& a, const Source& b = {});
Matrix combined(Op op, const Pattern& pattern, const Source& a, const Source& b = {});

/// target[positions[k]] = values[k].
void scatter(const UntypedArray& target, const UntypedArray& positions, const UntypedArray& values);

/// A copy, which has no imaginary parts to drop.
UntypedArray converted_values(const UntypedArray& values, DType dtype);

UntypedArray zero_values(DType dtype, const Shape& shape, Device device);

/// target[i] is the sum of the source's items from starts[i] up to starts[i + 1], in double
/// precision. No position is -1. One kernel.
void sum_runs(const UntypedArray& target, const Source& source, const UntypedArray& starts,
              bool add = false);

/// A new pattern, and the position in an old one of each of its entries.
struct Traced {
  Pattern pattern;
  UntypedArray source;

  Matrix with(const UntypedArray& old_values) const {
    return combined(Op::first, pattern, {old_values, source});
  }
};

}  // namespace cusk::detail::csr
