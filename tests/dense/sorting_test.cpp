#include <algorithm>

#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace untyped = detail::dense;
using reference::generate;
using reference::map_lines;
using std::int64_t;

class Sorted : public testing::TestWithParam<char> {};

Dense with_extremes(Dense x, DType dtype) {
  const long double top = std::ldexp(1.0L, 8 * dtype.bytes - 1);
  const Numbers extremes =
      untyped::is_inexact(dtype)
          ? Numbers{-not_a_number, HUGE_VALL, -0.0, NAN, -HUGE_VALL, {1, NAN}, {-9, NAN}, {NAN, -1}}
          : Numbers{top, top - 1, -1, 0};
  for (std::size_t i = 0; i < extremes.size(); ++i) x.values[5 * i] = extremes[i];
  return converted(x, dtype);
}

TEST_P(Sorted, AlongEachAxisStablyWithNaNLast) {
  const DType dtype = dtype_with(GetParam());
  const Dense x = with_extremes(random_values({3, 41, 5}, dtype), dtype);
  const UntypedArray array = upload(x, dtype, Layout::reversed);
  for (const int axis : {0, 1, 2}) {
    EXPECT_MATCH(untyped::sort(array, axis), map_lines(x, axis, reference::sort));
    EXPECT_MATCH(untyped::argsort(array, axis), map_lines(x, axis, reference::argsort));
  }
  const Numbers sorted = reference::sort(x.values);
  const UntypedArray in_order = untyped::sort(array, none);
  EXPECT_MATCH(in_order, line(sorted));
  EXPECT_MATCH(array, x) << "the input is left alone";

  EXPECT_MATCH(
      untyped::searchsorted(in_order, array, Side::left), generate(x.shape, [&](const auto& i) {
        return std::ranges::lower_bound(sorted, x.at(i), reference::sorts_before) - sorted.begin();
      }));
  EXPECT_MATCH(
      untyped::searchsorted(in_order, array, Side::right), generate(x.shape, [&](const auto& i) {
        return std::ranges::upper_bound(sorted, x.at(i), reference::sorts_before) - sorted.begin();
      }));

  Numbers distinct = sorted;
  const auto same = [](Number a, Number b) { return a == b || reference::is_nan(a); };
  distinct.erase(std::unique(distinct.begin(), distinct.end(), same), distinct.end());
  EXPECT_MATCH(untyped::unique(array), line(distinct));
}

INSTANTIATE_TEST_SUITE_P(Order, Sorted, testing::ValuesIn(type_codes));

TEST(Order, LongAndEmptyArrays) {
  const int64_t n = 1'000'003;
  const Array<double> shuffled = (arange(n) * 7919 % n - 500) * 0.5;
  EXPECT_TRUE(array_equal(sort(shuffled), (arange(n) - 500) * 0.5));
  EXPECT_TRUE(array_equal(shuffled(argsort(shuffled)), sort(shuffled)));
  EXPECT_EQ(median(shuffled).item(), 249750.5);
  EXPECT_MATCH(sort(asarray({{3, 1, 2}})), Dense{{1, 3}, {1, 2, 3}});
  EXPECT_MATCH(sort(zeros<float>({2, 0})), Dense{{2, 0}, {}});
  EXPECT_MATCH(argsort(zeros<float>({0, 2})), Dense{{0, 2}, {}});
  EXPECT_MATCH(unique(zeros<int>(0)), line({}));
  EXPECT_MATCH(unique_all(zeros<int>(0)).counts, line({}));
  EXPECT_MATCH(searchsorted(arange(3), 1.5), scalar(2));
  EXPECT_MATCH(searchsorted(arange(0), arange(2), Side::right), line({0, 0}));
  EXPECT_ERROR(IndexError, "axis 1", sort(arange(3), 1));
  EXPECT_ERROR(ShapeError, "(2, 2)", searchsorted(eye(2), 1));
}

TEST(Order, UniqueWithItsPlacesAndCounts) {
  const auto found = unique_all(asarray<double>({{5, NAN, 2}, {5, 5, NAN}}));
  EXPECT_MATCH(found.values, line({2, 5, NAN}));
  EXPECT_MATCH(found.indices, line({2, 0, 1}));
  EXPECT_MATCH(found.inverse_indices, Dense{{2, 3}, {1, 2, 0, 1, 1, 2}});
  EXPECT_MATCH(found.counts, line({1, 3, 2}));
}

TEST(Order, BinsMatchAPlainCount) {
  const Sample<std::uint8_t> x({50021});
  const Sample<float> weights({50021});
  Numbers counts(30);
  Numbers sums(25);
  Numbers coarse(4);
  for (std::size_t i = 0; i < x.values.values.size(); ++i) {
    const auto value = static_cast<int>(x.values.values[i].real());
    counts[value] += 1;
    sums[value] += weights.values.values[i];
    coarse[std::min(value / 6, 3)] += 1;
  }
  EXPECT_MATCH(bincount(x.array, {.minlength = 30}), line(counts));
  EXPECT_MATCH(bincount(x.array, {.minlength = 5000})(slice(30)), line(counts));
  EXPECT_MATCH(bincount(x.array, weights.array), line(sums));
  const auto [hist, edges] = histogram(x.array, 4);
  EXPECT_MATCH(hist, line(coarse));
  EXPECT_MATCH(edges, line({0, 6, 12, 18, 24}));
  EXPECT_MATCH(histogram(x.array, arange(26), weights.array).hist, line(sums));
}

TEST(Order, BinsAtTheirLimits) {
  const auto x = asarray<double>({-1, 0, 1, 2, 2.5, NAN, infinity});
  EXPECT_MATCH(histogram(x, 2, {.range = {0, 2}}).hist, line({1, 2}));
  EXPECT_MATCH(histogram(ones<int>({2, 2}), 2).bin_edges, line({0.5, 1, 1.5}));
  EXPECT_MATCH(histogram(x(slice(0)), 2).hist, line({0, 0}));
  EXPECT_MATCH(bincount(arange(0)), line({}));
  EXPECT_ERROR(ValueError, "finite", histogram(x));
  EXPECT_EQ(histogram(x, {.range = {0, 10}}).hist(2).item(), 2);
  EXPECT_ERROR(ValueError, "too narrow", histogram(full(2, 1e17), 3));
  EXPECT_ERROR(ValueError, "0 bins", histogram(x, 0));
  EXPECT_ERROR(ValueError, "must rise", histogram(x, asarray({0, 2, 1})));
  EXPECT_ERROR(ValueError, "no bin for -3", bincount(asarray({1, -3})));
  EXPECT_ERROR(ShapeError, "(7,) do not fit", bincount(arange(3), x));
}

}  // namespace
