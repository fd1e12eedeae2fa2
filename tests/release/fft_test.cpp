#include <cusk/fft.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;
using namespace std::complex_literals;
using release::holds;

TEST(Fft, Transforms) {
  const auto x = asarray<double>({1, 2, 3, 4});
  EXPECT_TRUE(holds(fft::fft(x), {10, -2.0 + 2i, -2, -2.0 - 2i}));
  EXPECT_TRUE(holds(fft::rfft(x, {.n = 2, .axis = 0, .norm = fft::Norm::forward}), {1.5, -0.5}));
  const fft::NdOptions both{.shape = {2, 2}, .axes = {1, 0}};
  EXPECT_TRUE(holds(fft::irfftn(fft::rfftn(x.reshape({2, 2}), both), both), {1, 2, 3, 4}));
  EXPECT_TRUE(holds(fft::dct(x(slice(3)), {.type = 1}), {8, -2, 0}));
  EXPECT_TRUE(holds(fft::idstn(fft::dstn(x)), {1, 2, 3, 4}));
  EXPECT_TRUE(holds(fft::fftshift(fft::fftfreq(4, {.d = 0.5})), {-1, -0.5, 0, 0.5}));
  EXPECT_TRUE(holds(fft::fftconvolve(x, ones(2), {.mode = fft::ConvolveMode::valid}), {3, 5, 7}));
  EXPECT_EQ(fft::next_fast_len(13, {.real = true}), 15);
}

TEST(Fft, Plans) {
  const fft::Plan<double> plan(4, {.norm = fft::Norm::ortho});
  const auto spectrum = empty<std::complex<double>>(plan.spectrum_shape());
  const Array<double> x = zeros(plan.shape());
  plan.forward(ones(4), spectrum);
  EXPECT_TRUE(holds(spectrum, {2, 0, 0}));
  plan.inverse(spectrum, x);
  EXPECT_TRUE(holds(x, {1, 1, 1, 1}));
  fft::clear_plan_cache();
  EXPECT_EQ(fft::plan_cache_size(), 0);
}

}  // namespace
