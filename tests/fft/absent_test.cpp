#include <cusk/fft.hpp>

#include "support/checks.hpp"

namespace {

using namespace cusk;

TEST(WithoutFftw, ATransformOnTheCpuNamesTheOption) {
  EXPECT_ERROR(DeviceError, "CUSK_FFTW=OFF", fft::fft(ones<double>(4)));
  EXPECT_ERROR(DeviceError, "CUSK_FFTW=OFF", fft::dct(ones<double>(4)));
  EXPECT_EQ(fft::fftshift(fft::fftfreq(4)).to_vector(), (std::vector{-0.5, -0.25, 0.0, 0.25}));
}

}  // namespace
