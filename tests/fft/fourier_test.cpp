#include "fft/signals.hpp"

namespace {

using namespace cusk;
using namespace support;
using Z = std::complex<double>;

Signal conjugated(Signal x) {
  for (auto& value : x.values) value = std::conj(value);
  return x;
}

// The direct sums for one arrangement, as SciPy composes them.
struct Expected {
  Arrangement a;
  fft::Norm norm = fft::Norm::backward;

  int axis(int i) const { return static_cast<int>(a.axes[i]); }
  std::int64_t length(int i) const { return a.lengths.empty() ? a.shape[axis(i)] : a.lengths[i]; }

  Signal normed(const Signal& x, bool inverse) const {
    double points = 1;
    for (int i = 0; i < a.axes.size(); ++i) points *= static_cast<double>(length(i));
    return scaled(x, factor_of(norm, inverse, points));
  }
  Signal sums(Signal x, int sign, int axes) const {
    for (int i = 0; i < axes; ++i) x = dft(resized(x, axis(i), length(i)), axis(i), sign);
    return x;
  }
  Signal whole(const Signal& x, int sign) const { return sums(x, sign, a.axes.size()); }
  Signal half(const Signal& x) const { return resized(whole(x, -1), axis(-1), length(-1) / 2 + 1); }
  Signal real(const Signal& x) const {
    const Signal others = sums(x, 1, a.axes.size() - 1);
    return real_from_half(resized(others, axis(-1), length(-1) / 2 + 1), axis(-1), length(-1));
  }

  fft::NdOptions options() const {
    Shape lengths;
    for (int i = 0; i < a.axes.size(); ++i) lengths.push_back(length(i));
    return {.shape = lengths, .axes = a.axes, .norm = norm};
  }
};

// The spectra are not Hermitian, so irfftn and hfftn must ignore the right parts.
template <class T>
void check_all_transforms(const Array<T>& x, const Expected& e) {
  const Signal before = signal_of(x);
  const fft::NdOptions options = e.options();
  EXPECT_TRUE(matches(fft::fftn(x, options), e.normed(e.whole(before, -1), false)));
  EXPECT_TRUE(matches(fft::ifftn(x, options), e.normed(e.whole(before, 1), true)));
  EXPECT_TRUE(matches(fft::irfftn(x, options), e.normed(e.real(before), true)));
  EXPECT_TRUE(matches(fft::hfftn(x, options), e.normed(e.real(conjugated(before)), false)));
  if constexpr (!detail::is_complex<T>) {
    EXPECT_TRUE(matches(fft::rfftn(x, options), e.normed(e.half(before), false)));
    EXPECT_TRUE(matches(fft::ihfftn(x, options), e.normed(conjugated(e.half(before)), true)));
  }
  EXPECT_TRUE(fft::fftn(x, options).is_contiguous());
  EXPECT_EQ(signal_of(x).values, before.values);
}

template <class T>
class Fourier : public testing::Test {};
TYPED_TEST_SUITE(Fourier, Scalars);

TYPED_TEST(Fourier, AnyLengthMatchesTheDirectSum) {
  for (const int n : {1, 2, 3, 4, 5, 7, 12, 16, 31, 45, 131}) {
    for (const fft::Norm norm : norms) {
      SCOPED_TRACE(n);
      check_all_transforms(noise<TypeParam>({3, n}), {{{3, n}, {1}}, norm});
    }
  }
}

TYPED_TEST(Fourier, AnyAxesMatchTheDirectSum) {
  for (const Arrangement& a : arrangements()) {
    SCOPED_TRACE(a);
    check_all_transforms(noise<TypeParam>(a.shape), {a, fft::Norm::ortho});
  }
}

TYPED_TEST(Fourier, TakesAnyView) {
  const Arrangement a{{3, 4, 6}, {1, 2}};
  for (const auto& view : layouts_of(noise<TypeParam>(a.shape))) check_all_transforms(view, {a});
  check_all_transforms(noise<TypeParam>({4, 1}).broadcast_to(a.shape), {a});
}

TYPED_TEST(Fourier, LongSignalsMatchEigen) {
  for (const Shape& shape : {Shape(1 << 17), Shape(3 * 5 * 7 * 11 * 13), Shape(1009),
                             Shape(210, 256), Shape(32, 45, 38)}) {
    SCOPED_TRACE(shape);
    const auto x = noise<TypeParam>(shape);
    Signal expected = signal_of(x);
    for (int axis = 0; axis < shape.size(); ++axis) expected = fast_dft(expected, axis);
    EXPECT_TRUE(matches(fft::fftn(x), expected));
    if constexpr (!detail::is_complex<TypeParam>) {
      EXPECT_TRUE(matches(fft::rfftn(x), resized(expected, shape.size() - 1, shape[-1] / 2 + 1)));
      EXPECT_TRUE(matches(fft::irfftn(fft::rfftn(x), {.shape = shape}), signal_of(x)));
    }
  }
}

TYPED_TEST(Fourier, OverwritingChangesNoResult) {
  for (const Arrangement& a : arrangements()) {
    SCOPED_TRACE(a);
    const auto x = noise<TypeParam>(a.shape);
    const fft::NdOptions kept = Expected{a}.options();
    fft::NdOptions given = kept;
    given.overwrite_x = true;
    EXPECT_TRUE(matches(fft::ifftn(x.copy(), given), signal_of(fft::ifftn(x, kept))));
    const auto half = fft::ihfftn(noise<detail::Real<TypeParam>>(a.shape), kept);
    EXPECT_TRUE(matches(fft::hfftn(half.copy(), given), signal_of(fft::hfftn(half, kept))));
  }
}

TEST(Fourier, TheShortFormsAndDefaultsAreSciPys) {
  const auto x = noise<double>({3, 4, 5});
  const auto same = [](const auto& a, const auto& b) { return matches(a, signal_of(b)); };
  const fft::Options one{.n = 6, .axis = -2, .norm = fft::Norm::forward};
  const fft::NdOptions many{.shape = {6}, .axes = {1}, .norm = fft::Norm::forward};
  EXPECT_TRUE(same(fft::fft(x, one), fft::fftn(x, many)));
  EXPECT_TRUE(same(fft::ifft(x, one), fft::ifftn(x, many)));
  EXPECT_TRUE(same(fft::rfft(x, one), fft::rfftn(x, many)));
  EXPECT_TRUE(same(fft::irfft(x, one), fft::irfftn(x, many)));
  EXPECT_TRUE(same(fft::hfft(x, one), fft::hfftn(x, many)));
  EXPECT_TRUE(same(fft::ihfft(x, one), fft::ihfftn(x, many)));
  const fft::NdOptions two{.axes = {1, 2}};
  EXPECT_TRUE(same(fft::fft2(x), fft::fftn(x, two)));
  EXPECT_TRUE(same(fft::ifft2(x), fft::ifftn(x, two)));
  EXPECT_TRUE(same(fft::rfft2(x), fft::rfftn(x, two)));
  EXPECT_TRUE(same(fft::irfft2(x), fft::irfftn(x, two)));
  EXPECT_TRUE(same(fft::hfft2(x), fft::hfftn(x, two)));
  EXPECT_TRUE(same(fft::ihfft2(x), fft::ihfftn(x, two)));
  EXPECT_TRUE(same(fft::fftn(x, {.shape = {-1, 5}}), fft::fft2(x)));
  EXPECT_EQ(fft::irfft(x).shape(), Shape(3, 4, 8));
  EXPECT_EQ(fft::irfftn(x, {.axes = {2, 0}}).shape(), Shape(4, 4, 5));
  EXPECT_EQ(fft::rfftn(x, {.shape = {4, 2}, .axes = {1, 0}}).shape(), Shape(2, 4, 5));
}

TEST(Fourier, TheInverseRealTransformKeepsItsInput) {
  const auto x = asarray<double>({3, -1, 4, 1, -5});
  const auto spectrum = fft::rfft(x);
  const std::vector<Z> before = spectrum.to_vector();
  const std::vector<Z> known{2, {-2.899186938, -5.567581822}, {9.399186938, 0.502028540}};
  for (int k = 0; k < 3; ++k) EXPECT_LT(std::abs(before[k] - known[k]), 1e-9);
  const auto plane = noise<double>({4, 5});
  const auto spectra = fft::rfft2(plane);
  const std::vector<Z> before_2d = spectra.to_vector();
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(matches(fft::irfft(spectrum, {.n = 5}), signal_of(x)));
    EXPECT_TRUE(matches(fft::irfft2(spectra, {.shape = {4, 5}}), signal_of(plane)));
    EXPECT_EQ(spectrum.to_vector(), before);
    EXPECT_EQ(spectra.to_vector(), before_2d);
  }
}

TEST(Fourier, AnIgnoredImaginaryPartMayBeAnything) {
  const auto spectrum = asarray(std::vector<Z>{{4, not_a_number}, {0, 0}, {4, infinity}});
  EXPECT_EQ(fft::irfft(spectrum).to_vector(), (std::vector<double>{2, 0, 2, 0}));
}

TEST(Fourier, OverwritingSparesWhatIsReadOnlyAndReturnsNothingBorrowed) {
  const auto x = noise<Z>(9);
  const Signal before = signal_of(x);
  fft::fft(Array<const Z>(x), {.overwrite_x = true});
  fft::irfft(Array<const Z>(x), {.overwrite_x = true});
  EXPECT_EQ(signal_of(x).values, before.values);
  const auto borrowed = Array<Z>::borrow(x.data(), x.shape(), x.device());
  EXPECT_FALSE(fft::fft(borrowed, {.overwrite_x = true}).is_borrowed());
  EXPECT_EQ(fft::fft(x, {.overwrite_x = true}).data(), x.data());
}

TEST(Fourier, EmptyArraysAndNoAxes) {
  EXPECT_EQ(fft::rfft(empty<double>({0, 6})).shape(), Shape(0, 4));
  EXPECT_EQ(fft::irfft(empty<Z>({0, 4})).shape(), Shape(0, 6));
  EXPECT_EQ(fft::fft(empty<double>(0), {.n = 2}).to_vector(), (std::vector<Z>{0, 0}));
  EXPECT_EQ(fft::fftn(asarray(2.0)).item(), Z(2));
  const auto x = noise<Z>({2, 3});
  EXPECT_EQ(fft::fftn(x, {.axes = Axes()}).to_vector(), x.to_vector());
}

TEST(Fourier, BadArgumentsAreNamed) {
  const auto x = ones<double>({2, 3});
  EXPECT_ERROR(ValueError, "axes (1, -1) repeats axis 1", fft::fftn(x, {.axes = {1, -1}}));
  EXPECT_ERROR(IndexError, "axes (0, 2) has 2", fft::fftn(x, {.axes = {0, 2}}));
  EXPECT_ERROR(IndexError, "axes (-2, -1) has -2", fft::fft2(x(0)));
  EXPECT_ERROR(IndexError, "axis -3", fft::fft(x, {.axis = -3}));
  EXPECT_ERROR(IndexError, "axis -1", fft::fft(asarray(1.0)));
  EXPECT_ERROR(ValueError, "n is 0", fft::rfft(x, {.n = 0}));
  EXPECT_ERROR(ValueError, "shape (2, 0) has a length below one", fft::fftn(x, {.shape = {2, 0}}));
  EXPECT_ERROR(ValueError, "below one: set n", fft::irfft(ones<Z>(1)));
  EXPECT_ERROR(ValueError, "below one: set shape", fft::fftn(empty<double>({2, 0})));
  EXPECT_ERROR(ShapeError, "differ in length", fft::fftn(x, {.shape = {2}, .axes = {0, 1}}));
  EXPECT_ERROR(ShapeError, "more axes", fft::fftn(x, {.shape = {2, 2, 2}}));
  EXPECT_ERROR(ValueError, "axes is empty", fft::rfftn(x, {.axes = Axes()}));
  EXPECT_ERROR(OverflowError, "too large", fft::fft(x, {.n = INT64_MAX}));
  EXPECT_ERROR(OverflowError, "too large", fft::dct(x, {.n = INT64_MAX}));
}

TEST(Fourier, MoreThanTheDeviceHasIsATypedError) {
  const auto x = ones<double>({2, 3});
  EXPECT_ERROR(OutOfMemoryError, "", fft::rfft(x, {.n = 1'000'000'000'000'037}));
  EXPECT_ERROR(OutOfMemoryError, "", fft::dct(x, {.n = 1'000'000'000'000'037}));
  EXPECT_ERROR(OutOfMemoryError, "", fft::Plan<Z>(1'000'000'000'000'037));
}

}  // namespace
