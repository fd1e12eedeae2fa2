#include "fft/signals.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(Frequencies, AreNumPys) {
  EXPECT_EQ(fft::fftfreq(4, 0.5).to_vector(), (std::vector{0.0, 0.5, -1.0, -0.5}));
  EXPECT_EQ(fft::fftfreq<float>(5, {.d = 0.2}).to_vector(), (std::vector<float>{0, 1, 2, -2, -1}));
  EXPECT_EQ(fft::rfftfreq(4).to_vector(), (std::vector{0.0, 0.25, 0.5}));
  EXPECT_EQ(fft::rfftfreq(5, 0.2).to_vector(), (std::vector<double>{0, 1, 2}));
  EXPECT_EQ(fft::rfftfreq(1).to_vector(), std::vector{0.0});
  EXPECT_ERROR(ValueError, "n is 0", fft::fftfreq(0));
  EXPECT_ERROR(ValueError, "d is 0", fft::rfftfreq(4, 0));
}

TEST(Shift, RollsByHalfOfEachAxis) {
  for (const Arrangement& a : arrangements()) {
    SCOPED_TRACE(a);
    const auto x = layouts_of(noise<double>(a.shape)).back();
    Signal expected = signal_of(x);
    for (const auto axis : a.axes) {
      expected = roll(expected, static_cast<int>(axis), expected.shape[axis] / 2);
    }
    const auto shifted = fft::fftshift(x, {.axes = a.axes});
    EXPECT_EQ(signal_of(shifted).values, expected.values);
    EXPECT_EQ(fft::ifftshift(shifted, {.axes = a.axes}).to_vector(), x.to_vector());
  }
  EXPECT_EQ(fft::fftshift(asarray({0, 1, 2, -2, -1})).to_vector(), (std::vector{-2, -1, 0, 1, 2}));
  EXPECT_EQ(fft::fftshift(empty<int>({0, 3})).shape(), Shape(0, 3));
}

TEST(NextFastLen, IsTheFirstWithSmallFactors) {
  for (const bool real : {false, true}) {
    int smooth = 4096;
    for (int target = smooth; target > 0; --target) {
      int rest = target;
      for (const int prime : {2, 3, 5, real ? 2 : 7}) {
        while (rest % prime == 0) rest /= prime;
      }
      if (rest == 1) smooth = target;
      ASSERT_EQ(fft::next_fast_len(target, {.real = real}), smooth);
    }
  }
  EXPECT_EQ(fft::next_fast_len(0), 0);
  EXPECT_EQ(fft::next_fast_len((std::int64_t{1} << 60) - 1), std::int64_t{1} << 60);
  EXPECT_ERROR(ValueError, "target is -1", fft::next_fast_len(-1));
}

template <class T>
class Convolve : public testing::Test {};
TYPED_TEST_SUITE(Convolve, Scalars);

TYPED_TEST(Convolve, EachModeMatchesTheDirectSum) {
  struct Case {
    Shape a;
    Shape b;
    reference::Integers axes;
    reference::Integers valid;
  };
  const auto check = [](const auto& a, const auto& b, const Case& c) {
    const Signal full = convolve(signal_of(a), signal_of(b), c.axes);
    const auto found = [&](fft::ConvolveMode mode) {
      return fft::fftconvolve(a, b, {.mode = mode, .axes = c.axes});
    };
    EXPECT_TRUE(matches(found(fft::ConvolveMode::full), full));
    EXPECT_TRUE(matches(found(fft::ConvolveMode::same), centered(full, signal_of(a).shape)));
    EXPECT_TRUE(matches(found(fft::ConvolveMode::valid), centered(full, c.valid)));
  };
  for (const Case& c : std::vector<Case>{{{11}, {4}, {0}, {8}},
                                         {{3}, {20}, {0}, {18}},
                                         {{5}, {1}, {0}, {5}},
                                         {{7, 9}, {3, 4}, {1, 0}, {5, 6}},
                                         {{4, 9}, {4, 3}, {1}, {4, 7}},
                                         {{1, 9}, {4, 3}, {0, 1}, {4, 7}},
                                         {{6, 2, 5}, {3, 1, 2}, {0, 2}, {4, 2, 4}}}) {
    SCOPED_TRACE(testing::Message() << c.a << c.b);
    check(noise<TypeParam>(c.a), noise<TypeParam>(c.b, 2), c);
    check(layouts_of(noise<detail::Real<TypeParam>>(c.a)).back(), noise<TypeParam>(c.b, 2), c);
  }
}

TEST(Convolve, EdgesAndBadArguments) {
  EXPECT_EQ(fft::fftconvolve(asarray(2.0), asarray(3.0)).item(), 6);
  EXPECT_EQ(fft::fftconvolve(empty<double>(0), ones<double>(3)).size(), 0);
  const auto a = ones<double>({3, 4});
  EXPECT_ERROR(ShapeError, "as many axes", fft::fftconvolve(a, a(0)));
  EXPECT_ERROR(ShapeError, "mode valid",
               fft::fftconvolve(a, a.transpose(), {.mode = fft::ConvolveMode::valid}));
  EXPECT_ERROR(ShapeError, "axis 1 is not among axes",
               fft::fftconvolve(a, a.transpose(), {.axes = 0}));
}

}  // namespace
