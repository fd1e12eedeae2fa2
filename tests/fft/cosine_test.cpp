#include "fft/signals.hpp"

namespace {

using namespace cusk;
using namespace support;

Signal direct_sums(Signal x, bool sine, bool inverse, const Arrangement& a,
                   const fft::DctnOptions& options) {
  constexpr int inverse_type[] = {0, 1, 3, 2, 4};
  const int type = inverse ? inverse_type[options.type] : options.type;
  const bool orthogonalize = options.orthogonalize.value_or(options.norm == fft::Norm::ortho);
  for (int i = 0; i < a.axes.size(); ++i) {
    const int axis = static_cast<int>(a.axes[i]);
    const std::int64_t n = a.lengths.empty() ? a.shape[axis] : a.lengths[i];
    const std::int64_t half_period = n + (type != 1 ? 0 : sine ? 1 : -1);
    x = (sine ? reference::dst : reference::dct)(resized(x, axis, n), axis, type, orthogonalize);
    x = scaled(x, factor_of(options.norm, inverse, 2 * static_cast<double>(half_period)));
  }
  return x;
}

bool has_one_point(const Arrangement& a) {
  if (!a.lengths.empty()) return std::ranges::count(a.lengths, 1) > 0;
  return std::ranges::any_of(a.axes,
                             [&](auto axis) { return a.shape[static_cast<int>(axis)] == 1; });
}

template <class T>
void check_all_types(const Array<T>& x, const Arrangement& a, fft::DctnOptions options = {}) {
  const Signal before = signal_of(x);
  options.shape = a.lengths;
  options.axes = a.axes;
  for (options.type = 1; options.type <= 4; ++options.type) {
    SCOPED_TRACE(testing::Message() << a << ", type " << options.type);
    EXPECT_TRUE(matches(fft::dstn(x, options), direct_sums(before, true, false, a, options)));
    EXPECT_TRUE(matches(fft::idstn(x, options), direct_sums(before, true, true, a, options)));
    EXPECT_TRUE(fft::dstn(x, options).is_contiguous());
    if (options.type == 1 && has_one_point(a)) continue;
    EXPECT_TRUE(matches(fft::dctn(x, options), direct_sums(before, false, false, a, options)));
    EXPECT_TRUE(matches(fft::idctn(x, options), direct_sums(before, false, true, a, options)));
  }
  EXPECT_EQ(signal_of(x).values, before.values);
}

template <class T>
class Cosine : public testing::Test {};
TYPED_TEST_SUITE(Cosine, Scalars);

TYPED_TEST(Cosine, AnyLengthAndNormMatchesTheDirectSum) {
  for (const int n : {1, 2, 3, 4, 5, 8, 13, 30, 67}) {
    const auto x = noise<TypeParam>({3, n});
    for (const fft::Norm norm : norms) {
      check_all_types(x, {x.shape(), {1}}, {.norm = norm});
      check_all_types(x, {x.shape(), {1}},
                      {.norm = norm, .orthogonalize = norm != fft::Norm::ortho});
    }
  }
}

TYPED_TEST(Cosine, AnyAxesMatchTheDirectSum) {
  for (const Arrangement& a : arrangements()) {
    check_all_types(noise<TypeParam>(a.shape), a, {.norm = fft::Norm::ortho});
  }
}

TYPED_TEST(Cosine, TakesAnyView) {
  const Arrangement a{{3, 4, 6}, {1, 2}};
  for (const auto& view : layouts_of(noise<TypeParam>(a.shape))) check_all_types(view, a);
}

TEST(Cosine, ManyBlocksOfThreadsMatchTheDirectSum) {
  const Arrangement a{{32, 35, 38}, {0, 1, 2}};
  check_all_types(noise<double>(a.shape), a);
}

TEST(Cosine, TheShortFormsGiveKnownValuesAndInvert) {
  // 2 (3 cos(pi/8) + cos(3 pi/8)) and so on, for x = 4, 3, 2, 1.
  const auto x = asarray<double>({4, 3, 2, 1});
  const std::vector<double> known{20, 6.3086440598, 0, 0.4483415292};
  const std::vector<double> found = fft::dct(x).to_vector();
  for (int k = 0; k < 4; ++k) EXPECT_NEAR(found[k], known[k], 1e-9);
  const auto y = noise<double>({5, 3});
  for (const int type : {1, 2, 3, 4}) {
    const fft::DctOptions options{.type = type, .n = 7, .axis = 0};
    EXPECT_TRUE(
        matches(fft::dst(y, options), reference::dst(resized(signal_of(y), 0, 7), 0, type, false)));
    EXPECT_TRUE(matches(fft::idct(fft::dct(y, options), options)(slice(5)), signal_of(y)));
    EXPECT_TRUE(matches(fft::idst(fft::dst(y, options), options)(slice(5)), signal_of(y)));
  }
}

TEST(Cosine, BadArgumentsAreNamed) {
  const auto x = ones<double>({1, 3});
  EXPECT_ERROR(ValueError, "type is 5", fft::dct(x, {.type = 5}));
  EXPECT_ERROR(ValueError, "two or more, but axis 0", fft::dctn(x, {.type = 1}));
  EXPECT_ERROR(ValueError, "n is -2", fft::dst(x, {.n = -2}));
  EXPECT_ERROR(ValueError, "repeats axis 0", fft::idstn(x, {.axes = {0, 0}}));
  EXPECT_EQ(fft::dct(empty<double>({0, 3})).shape(), Shape(0, 3));
}

}  // namespace
