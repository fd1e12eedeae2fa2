#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using reference::generate;
using std::int64_t;

template <class T>
class ByIndex : public testing::Test {};
using Types = testing::Types<std::int16_t, float, std::complex<double>>;
TYPED_TEST_SUITE(ByIndex, Types);

TYPED_TEST(ByIndex, ReadsAnyView) {
  const Integers chosen{2, -1, 0, -3};
  const auto indices = asarray(chosen).reshape({2, 2});
  for (const Layout layout : layouts) {
    const Sample<TypeParam> x({2, 3, 4}, layout);
    EXPECT_MATCH(take(x.array, indices, 1), generate({2, 2, 2, 4}, [&](const Integers& i) {
                   return x.values.at({i[0], (chosen[2 * i[1] + i[2]] + 3) % 3, i[3]});
                 }));
    EXPECT_MATCH(take(x.array, 7 * indices), generate({2, 2}, [&](const Integers& i) {
                   return x.values.values[(7 * chosen[2 * i[0] + i[1]] + 24) % 24];
                 }));
    EXPECT_MATCH(x.array(asarray({1, 0}), indices), generate({2, 2, 4}, [&](const Integers& i) {
                   return x.values.at({1 - i[1], (chosen[2 * i[0] + i[1]] + 3) % 3, i[2]});
                 }));
    Numbers positive = x.values.values;
    std::erase_if(positive, [](Number value) { return value.real() <= 0; });
    EXPECT_MATCH(x.array(real(x.array) > 0), line(positive));
  }
}

TYPED_TEST(ByIndex, WritesAnyView) {
  const Integers chosen{2, 0, 2, -1, 0};
  for (const Layout layout : layouts) {
    const Sample<TypeParam> written({2, 3, 4}, layout);
    const Sample<TypeParam> added({2, 3, 4}, layout);
    const Sample<TypeParam> values({5, 4});
    put(written.array, asarray(chosen), values.array, {.axis = 1});
    add_at(added.array, asarray(chosen), values.array, {.axis = 1});
    Dense last = written.values;
    Dense total = added.values;
    for (const Integers& i : reference::indices_of({2, 5, 4})) {
      const int64_t place = 12 * i[0] + 4 * ((chosen[i[1]] + 3) % 3) + i[2];
      last.values[place] = values.values.at(i);
      total.values[place] += values.values.at(i);
    }
    EXPECT_MATCH(written.array, last);
    EXPECT_MATCH(added.array, total);

    added.array(real(added.array) > 0) = -added.array(real(added.array) > 0);
    added.array(real(added.array) < -1) *= 2;
    for (Number& x : total.values) {
      x *= (x.real() > 0 ? -1 : 1) * (std::abs(x.real()) > 1 ? 2.0L : 1.0L);
    }
    EXPECT_MATCH(added.array, total);
  }
}

TEST(Indexing, LongRunsAddUpAndRepeatBitForBit) {
  const int64_t n = 600'011;
  const Array<int64_t> indices = minimum(arange(n) * 7919 % 1000, 5);
  const auto counts = zeros<int>(7);
  add_at(counts, indices, 1);
  const auto last = zeros<int64_t>(7);
  put(last, indices, arange(n));
  Numbers expected_counts(7);
  Numbers expected_last(7);
  for (int64_t i = 0; i < n; ++i) {
    const int64_t place = std::min<int64_t>(i * 7919 % 1000, 5);
    expected_counts[place] += 1;
    expected_last[place] = i;
  }
  EXPECT_MATCH(counts, line(expected_counts));
  EXPECT_MATCH(last, line(expected_last));

  const auto sums = zeros<double>({2, 7});
  for (const int row : {0, 1}) add_at(sums(row), indices, sin(arange(n)));
  EXPECT_TRUE(array_equal(sums(0), sums(1)));
}

TEST(Indexing, ModesMasksAndPositions) {
  const auto a = arange(10, 15);
  const auto wild = asarray({-6, -1, 7});
  EXPECT_MATCH(take(a, wild, {.mode = IndexMode::wrap}), line({14, 14, 12}));
  EXPECT_MATCH(take(a, wild, {.mode = IndexMode::clip}), line({10, 10, 14}));
  EXPECT_MATCH(take(a, -2), scalar(13));
  EXPECT_MATCH(take(a(slice(0)), wild(slice(0))), line({}));
  put(a, arange(1, 4), asarray({1, 2}));
  a(asarray({0, 0})) += 5;
  EXPECT_MATCH(a, line({15, 1, 2, 1, 14}));
  put(a, a(slice(1, 3)), a(slice(2, 4)));
  EXPECT_MATCH(a, line({15, 2, 1, 1, 14}));

  const auto m = arange(6).reshape({3, 2});
  const auto rows = asarray({true, false, true});
  EXPECT_MATCH(m(rows), Dense{{2, 2}, {0, 1, 4, 5}});
  m(rows) = asarray({0, 9});
  m(!rows) = 0;
  const auto places = nonzero(m.transpose());
  EXPECT_MATCH(stack(places), Dense{{2, 2}, {1, 1, 0, 2}});
  EXPECT_TRUE(array_equal(flatnonzero(arange(100003) % 7 == 3), arange(3, 100003, 7)));
  EXPECT_MATCH(m(m > 9), line({}));

  const auto exact = asarray<int64_t>({INT64_MAX - 1, 0});
  exact(exact == 0) = 2.5;
  EXPECT_MATCH(exact, line({INT64_MAX - 1, 2}));
}

TEST(Indexing, ArraysMixWithSlicesAsInNumPy) {
  const auto t = arange(24).reshape({2, 3, 4});
  const auto i = asarray({1, 0});
  const auto odd = asarray({false, true, false, true});
  EXPECT_MATCH(t(i, 2, 3), line({23, 11}));
  EXPECT_MATCH(t(slice(), i, 1), Dense{{2, 2}, {5, 1, 17, 13}});
  EXPECT_MATCH(t(1, slice(), i), Dense{{2, 3}, {13, 17, 21, 12, 16, 20}});
  EXPECT_MATCH(t(i, slice(2, none), newaxis, odd), Dense{{2, 1, 1}, {21, 11}});
  EXPECT_EQ(t(ellipsis, odd).shape(), Shape(2, 3, 2));
  t(ellipsis, odd) = 0;
  t(slice(), i, slice(1)) += asarray({100, 200})(slice(), newaxis);
  EXPECT_MATCH(take(t, {0, 1, 4, 22}), line({200, 0, 104, 22}));
  EXPECT_ERROR(IndexError, "index 3", eval(t(i, 3)));
  EXPECT_ERROR(IndexError, "one ellipsis", eval(t(ellipsis, i, ellipsis)));
}

TEST(Indexing, BadIndicesAreErrorsBeforeAnythingIsWritten) {
  const auto a = arange(4);
  EXPECT_ERROR(IndexError, "index 4 is out of range for 4", take(a, asarray({0, 4, 9})));
  EXPECT_ERROR(IndexError, "index -5", put(a, asarray({0, -5}), 7));
  EXPECT_ERROR(IndexError, "index 4", add_at(a, 4, 7));
  EXPECT_ERROR(IndexError, "18446744073709551615", take(a, asarray<std::uint64_t>({UINT64_MAX})));
  EXPECT_ERROR(IndexError, "18446744073709551615", take(a, UINT64_MAX));
  EXPECT_ERROR(IndexError, "for 0", take(a(slice(0)), a, {.mode = IndexMode::wrap}));
  EXPECT_ERROR(IndexError, "(3,) does not fit an array of shape (4,)", a(ones<bool>(3)) = 1);
  EXPECT_ERROR(IndexError, "too many", eval(a(a, a)));
  EXPECT_ERROR(ShapeError, "(4,) to (2,)", a(a > 1) = a);
  EXPECT_ERROR(ValueError, "broadcast", put(broadcast_to(a, {2, 4}), 0, 1));
  EXPECT_ERROR(ValueError, "no values", put(a, a, a(slice(0))));
  EXPECT_MATCH(a, line({0, 1, 2, 3}));
}

}  // namespace
