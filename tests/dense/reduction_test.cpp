#include <algorithm>
#include <numeric>
#include <random>

#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace untyped = detail::dense;
using std::int64_t;

Dense reduced(const char* name, const Dense& values, const Integers& axes, bool keepdims = false) {
  Dense result = reference::reduce(values, axes,
                                   [&](const Numbers& l) { return reference::statistic(name, l); });
  for (auto axis = std::ssize(result.shape) - 1; axis >= 0 && !keepdims; --axis) {
    if (std::ranges::count(axes, axis) > 0) result.shape.erase(result.shape.begin() + axis);
  }
  return result;
}

template <class T>
class Reductions : public testing::Test {};
using Types = testing::Types<bool, std::int8_t, std::uint32_t, int64_t, float16, float, double,
                             std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Reductions, Types);

TYPED_TEST(Reductions, AllMatchTheReference) {
  const Sample<TypeParam> x({3, 5, 4}, Layout::odd_offset);
  for (const Integers& axes : {Integers{1}, Integers{0, 2}}) {
#define CHECK(name, ulps) \
  EXPECT_MATCH(name(x.array, {.axis = axes}), reduced(#name, x.values, axes), ulps, 1) << #name
    CHECK(sum, 0);
    CHECK(prod, 8);
    CHECK(mean, 1);
    CHECK(var, 4);
    CHECK(stddev, 4);
    CHECK(min, 0);
    CHECK(max, 0);
    CHECK(argmin, 0);
    CHECK(argmax, 0);
    CHECK(any, 0);
    CHECK(all, 0);
    CHECK(count_nonzero, 0);
    CHECK(norm, 2);
    CHECK(logsumexp, 16);
    CHECK(median, 0);
#undef CHECK
  }
  const auto running = [&](int axis, auto step) {
    return reference::map_lines(x.values, axis, [&](Numbers line) {
      std::partial_sum(line.begin(), line.end(), line.begin(), step);
      return line;
    });
  };
  EXPECT_MATCH(cumsum(x.array, 1), running(1, std::plus()));
  EXPECT_MATCH(cumprod(x.array, -1), running(2, std::multiplies()), 1);
}

TEST(Reduction, ResultsHaveNumPysTypes) {
  for (std::size_t i = 0; i < type_codes.size(); ++i) {
    const DType dtype = dtype_with(type_codes[i]);
    EXPECT_EQ(untyped::total_type(dtype), dtype_with("lllllLLLLefdFD"[i]));
    EXPECT_EQ(untyped::inexact_or_double(dtype), dtype_with("dddddddddefdFD"[i]));
    EXPECT_EQ(untyped::magnitude_type(dtype), dtype_with("dddddddddefdfd"[i]));
  }
}

TEST(Reduction, RandomAxesOfRandomViews) {
  std::mt19937 engine(11);
  constexpr std::array extents{1, 2, 3, 4, 6, 8, 13};
  for (int round = 0; round < 80; ++round) {
    Integers shape(engine() % 5);
    Integers axes;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      shape[axis] = extents.at(engine() % extents.size());
      if (engine() % 2 == 0) axes.push_back(axis);
    }
    const Sample<float> x(shape, layouts.at(engine() % layouts.size()));
    const bool keepdims = round % 2 == 0;
    EXPECT_MATCH(sum(x.array, {.axis = axes, .keepdims = keepdims}),
                 reduced("sum", x.values, axes, keepdims));
    EXPECT_MATCH(argmax(x.array, {.axis = axes, .keepdims = keepdims}),
                 reduced("argmax", x.values, axes, keepdims));
  }
}

// Shapes on both sides of each way to share the work among threads and blocks.
TEST(Reduction, LongAndThinShapes) {
  for (const Integers& shape : {Integers{1, 140001}, Integers{3, 20000}, Integers{20000, 4},
                                Integers{300, 258}, Integers{9001, 33}}) {
    for (const Layout layout : {Layout::contiguous, Layout::reversed}) {
      const Sample<double> x(shape, layout);
      for (const int axis : {0, 1}) {
        EXPECT_MATCH(sum(x.array, axis), reduced("sum", x.values, {axis}));
        EXPECT_MATCH(argmin(x.array, axis), reduced("argmin", x.values, {axis}));
        EXPECT_MATCH(cumsum(x.array, axis), reference::map_lines(x.values, axis, [](Numbers line) {
                       std::partial_sum(line.begin(), line.end(), line.begin());
                       return line;
                     }));
      }
    }
  }
}

TEST(Reduction, ScansCarryThroughEveryLevel) {
  const int64_t n = 3'000'017;
  const auto i = arange(n);
  EXPECT_TRUE(array_equal(cumsum(i), floor_divide(i * (i + 1), 2)));
  EXPECT_TRUE(array_equal(cumprod(full(n, std::complex<float>(-1))), 1 - 2 * ((i + 1) % 2)));
  EXPECT_MATCH(cumsum(ones<int>({2, 2})), line({1, 2, 3, 4}));
  EXPECT_MATCH(cumsum(ones<int>({0, 2}), 0), Dense{{0, 2}, {}});
}

TEST(Reduction, NegativeValuesAndNaNs) {
  const auto negative = asarray({-8.5, -2.25, -6.0, -2.25});
  EXPECT_EQ(max(negative).item(), -2.25);
  EXPECT_EQ(argmax(negative).item(), 1);
  EXPECT_EQ(argmax(full(5, -infinity)).item(), 0);
  const auto holes = asarray({4.0, not_a_number, 9.0, not_a_number});
  EXPECT_MATCH(stack({max(holes), min(holes), median(holes)}), line({NAN, NAN, NAN}));
  EXPECT_EQ(argmax(holes).item(), 1);
  EXPECT_EQ(argmin(holes).item(), 1);
  const auto first_nan =
      max(asarray<std::complex<double>>({{2, 1}, {1, not_a_number}, {not_a_number, 5}})).item();
  EXPECT_TRUE(first_nan.real() == 1 && std::isnan(first_nan.imag()));
}

TEST(Reduction, SinglePrecisionDoesNotSaturateOrCancel) {
  const auto many = broadcast_to(ones<float>({}), {20'000'000, 2});
  EXPECT_EQ(sum(many).item(), 4e7F);
  EXPECT_MATCH(sum(many, {.axis = 0, .keepdims = true}), Dense{{1, 2}, {2e7, 2e7}});
  EXPECT_EQ(cumsum(many(slice(), 0))(-1).item(), 2e7F);
  EXPECT_MATCH(var(asarray<float>({1e7, 1e7 + 1, 1e7 + 2}), {.ddof = 1}), scalar(1));
}

TEST(Reduction, NothingOverflowsOnTheWay) {
  EXPECT_MATCH(norm(asarray({3e200, 4e200})), scalar(5e200), 2);
  EXPECT_MATCH(norm(asarray({3e-200, 4e-200})), scalar(5e-200), 2);
  EXPECT_MATCH(norm(asarray({infinity, 1.0})), scalar(infinity));
  EXPECT_MATCH(norm(asarray({1e300, not_a_number})), scalar(NAN));
  EXPECT_MATCH(logsumexp(asarray({0, -40})), scalar(std::exp(-40.0L)), 4);
  EXPECT_MATCH(median(asarray({1.5e308, 1.7e308})), scalar(1.6e308), 1);
  EXPECT_MATCH(logsumexp(asarray<double>({{1000, 1000}, {-infinity, -infinity}, {infinity, 0}}), 1),
               line({1000 + std::log(2.0L), -infinity, infinity}), 1);
}

TEST(Reduction, NormsOfEachOrder) {
  const Sample<std::complex<double>> x({3, 7});
  for (const double ord : {0.0, 1.0, 2.0, 3.0, 0.5, -1.0, infinity, -infinity}) {
    Dense expected = reference::reduce(
        x.values, {1}, [&](const Numbers& row) { return reference::vector_norm(row, ord); });
    EXPECT_MATCH(norm(x.array, ord, 1), reference::flattened(expected), 8) << ord;
  }
  const auto m = asarray({{1, -2, 3}, {-4, 5, -6}});
  EXPECT_MATCH(
      stack({norm(m, 1), norm(m, -1), norm(m, infinity), norm(m, -infinity), norm(m, 1, {1, 0})}),
      line({9, 5, 15, 6, 15}));
  EXPECT_ERROR(ValueError, "Frobenius", norm(m, 2));
  EXPECT_ERROR(ValueError, "one axis or two", norm(m(newaxis), 1));
}

TEST(Reduction, EmptyArraysAndBadAxes) {
  const auto nothing = zeros<double>({0, 2});
  EXPECT_MATCH(sum(nothing, 0), line({0, 0}));
  EXPECT_MATCH(max(nothing, 1), line({}));
  EXPECT_MATCH(stack({prod(nothing), mean(nothing), var(nothing), median(nothing), norm(nothing),
                      logsumexp(nothing)}),
               line({1, NAN, NAN, NAN, 0, -infinity}));
  EXPECT_TRUE(eval(all(nothing) && !any(nothing)));
  EXPECT_ERROR(ValueError, "empty axis of shape (0, 2)", max(nothing));
  EXPECT_ERROR(ValueError, "empty axis", argmin(nothing, 0));
  EXPECT_ERROR(IndexError, "axis 2", sum(nothing, 2));
  EXPECT_ERROR(IndexError, "axis -3", cumsum(nothing, -3));
  EXPECT_ERROR(ValueError, "repeated", sum(nothing, {1, -1}));
  EXPECT_ERROR(ValueError, "one axis", cumsum(nothing, {0, 1}));
}

TEST(Reduction, RepeatsBitForBit) {
  const Array<double> x = sin(arange(1'000'003));
  const auto totals = cumsum(x);
  const double total = sum(x).item();
  for (int round = 0; round < 5; ++round) {
    EXPECT_TRUE(array_equal(cumsum(x), totals));
    EXPECT_EQ(sum(x).item(), total);
  }
}

}  // namespace
