#pragma once

// Transforms along one axis, unnormalized, from their definitions.

#include <complex>
#include <cstdint>
#include <vector>

#include <reference/array.hpp>

namespace reference {

using Complexes = std::vector<std::complex<double>>;

/// In row-major order.
struct Signal {
  Integers shape;
  Complexes values;
};

/// Cut, or padded with zeros.
Signal resized(const Signal& x, int axis, std::int64_t n);

/// The direct sum with exp(sign 2 pi i j k / n).
Signal dft(const Signal& x, int axis, int sign);

/// Eigen's FFT, for lengths where the direct sum is too slow.
Signal fast_dft(const Signal& x, int axis);

/// The real signal of length n that NumPy gives for these first n / 2 + 1 frequencies.
Signal real_from_half(const Signal& x, int axis, std::int64_t n);

/// The direct sums of scipy.fft's manual.
Signal dct(const Signal& x, int axis, int type, bool orthogonalize);
Signal dst(const Signal& x, int axis, int type, bool orthogonalize);

/// The full convolution along `axes`. The other axes are broadcast.
Signal convolve(const Signal& a, const Signal& b, const Integers& axes);

/// The middle of each axis.
Signal centered(const Signal& x, const Integers& shape);

Signal roll(const Signal& x, int axis, std::int64_t shift);

}  // namespace reference
