// What cuFFT needs and FFTW forgives, so that no result on the CPU would show its absence.

#include "arrays/workspace.hpp"
#include "fft/signals.hpp"
#include "fourier/hermitian.hpp"

namespace {

using namespace cusk;
using namespace support;
using detail::spectral::is_ready;
using Z = std::complex<double>;

TEST(EngineInput, BecomesTheSpectrumOfARealSignal) {
  for (const int n : {2, 5, 6}) {
    const auto spectrum = noise<Z>({2, 4, 3, n / 2 + 1});
    const Signal real = real_from_half(dft(dft(signal_of(spectrum), 1, 1), 2, 1), 3, n);
    const Signal expected = resized(dft(dft(dft(real, 1, -1), 2, -1), 3, -1), 3, n / 2 + 1);
    detail::spectral::make_hermitian(
        spectrum.untyped(), {.device = spectrum.device(), .outer = 2, .lengths = {4, 3, n}});
    EXPECT_TRUE(matches(spectrum, scaled(expected, 1.0 / (12 * n)))) << n;
  }
}

TEST(EngineInput, IsAlignedToAComplexElement) {
  const auto x = empty<double>(10);
  const auto is_ready_from = [&](int first) {
    return is_ready(x(slice(first, first + 8)).untyped(), x.untyped().dtype, Shape(8));
  };
  EXPECT_FALSE(is_ready_from(1));
  EXPECT_TRUE(is_ready_from(2));
}

}  // namespace
