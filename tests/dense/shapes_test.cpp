// Creation, rearranging, and differences.

#include <algorithm>

#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using reference::generate;
using reference::map_lines;
using std::int64_t;

TEST(Creation, Ranges) {
  EXPECT_MATCH(arange(3), line({0, 1, 2}));
  EXPECT_MATCH(arange(7, -2, -4), line({7, 3, -1}));
  EXPECT_MATCH(arange<float>(2, 2), line({}));
  EXPECT_MATCH(arange(INT64_MIN, INT64_MAX, INT64_MAX), line({INT64_MIN, -1, INT64_MAX - 1}));
  EXPECT_MATCH(arange(1, 1.3, 0.1), line({1, 1.1, 1.2000000000000002, 1.3000000000000003}));
  EXPECT_MATCH(linspace(0.1, 0.7, 4), line({0.1, 0.3, 0.5, 0.7}), 1);
  EXPECT_EQ(linspace(0.1, 0.7, 50)(-1).item(), 0.7);
  EXPECT_MATCH(linspace<int>(-1, 1, 4, {.endpoint = false}), line({-1, -1, 0, 0}));
  EXPECT_MATCH(linspace(2, 3, 1, Device::cpu()) + arange(1, 2, Device::cpu()), line({3}));
  EXPECT_ERROR(ValueError, "not zero", arange(0, 5, 0));
  EXPECT_ERROR(ValueError, "cannot count", arange(0, not_a_number));
  EXPECT_ERROR(ValueError, "-1 points", linspace(0, 1, -1));
}

TEST(Creation, MatricesAndGrids) {
  const Sample<float> m({2, 3, 4});
  const Sample<float> v({3});
  for (const int k : {-5, -1, 0, 2, 9}) {
    const auto masked = [&](auto keeps) {
      return generate({2, 3, 4},
                      [&](const auto& i) { return keeps(i[2] - i[1], k) ? m.values.at(i) : 0; });
    };
    EXPECT_MATCH(tril(m.array, k), masked(std::less_equal()));
    EXPECT_MATCH(triu(m.array, k), masked(std::greater_equal()));
    EXPECT_MATCH(eye<int>(3, 4, k),
                 generate({3, 4}, [&](const auto& i) { return i[1] - i[0] == k; }));
    const int n = 3 + std::abs(k);
    EXPECT_MATCH(diag(v.array, k), generate({n, n}, [&](const auto& i) {
                   return i[1] - i[0] == k ? v.values.values[std::min(i[0], i[1])] : 0;
                 }));
    EXPECT_MATCH(diag(diag(v.array, k), k), v.values);
  }
  const auto [x, y] = meshgrid(arange(3), arange(2));
  EXPECT_MATCH(10 * y + x, Dense{{2, 3}, {0, 1, 2, 10, 11, 12}});
  const auto grids =
      meshgrid(arange(2), arange(3), arange(4), {.indexing = Indexing::ij, .sparse = true});
  EXPECT_MATCH(grids[1], Dense{{1, 3, 1}, {0, 1, 2}});
  EXPECT_MATCH(zeros_like(x) + ones_like<float>(x) + full_like(x, 2), Dense{{2, 3}, Numbers(6, 3)});
  EXPECT_EQ(empty_like(x.transpose()).shape(), Shape(3, 2));
  EXPECT_ERROR(ShapeError, "(2, 3, 4)", diag(m.array));
}

template <class T>
class Shapes : public testing::Test {};
using Types = testing::Types<std::uint8_t, double, std::complex<float>>;
TYPED_TEST_SUITE(Shapes, Types);

TYPED_TEST(Shapes, ViewsShareTheElements) {
  const Sample<TypeParam> x({2, 3, 4}, Layout::gapped);
  const auto read = [&](const Integers& shape, Integers (*source)(Integers)) {
    return generate(shape, [&](const Integers& i) { return x.values.at(source(i)); });
  };
  EXPECT_MATCH(moveaxis(x.array, 0, -1), read({3, 4, 2}, [](Integers i) {
                 return Integers{i[2], i[0], i[1]};
               }));
  EXPECT_MATCH(moveaxis(x.array, {2, 0}, {0, 1}), read({4, 2, 3}, [](Integers i) {
                 return Integers{i[1], i[2], i[0]};
               }));
  EXPECT_MATCH(swapaxes(x.array, 0, 1), read({3, 2, 4}, [](Integers i) {
                 return Integers{i[1], i[0], i[2]};
               }));
  EXPECT_MATCH(flip(x.array, {0, 2}), read({2, 3, 4}, [](Integers i) {
                 return Integers{1 - i[0], i[1], 3 - i[2]};
               }));
  EXPECT_MATCH(diagonal(x.array, -1, 2, 1), read({2, 3}, [](Integers i) {
                 return Integers{i[0], i[1], i[1] + 1};
               }));
  const auto wider = expand_dims(x.array, {-1, 1});
  EXPECT_MATCH(wider, Dense{{2, 1, 3, 4, 1}, x.values.values});
  EXPECT_MATCH(squeeze(wider, 1), Dense{{2, 3, 4, 1}, x.values.values});
  EXPECT_EQ(squeeze(wider).data(), x.array.data());
  EXPECT_MATCH(ravel(x.array), reference::flattened(x.values));
  EXPECT_MATCH(flatten(x.array), reference::flattened(x.values));
}

TYPED_TEST(Shapes, JoinsAndSplits) {
  const Sample<TypeParam> a({2, 4, 3}, Layout::transposed);
  const Sample<TypeParam> b({2, 2, 3});
  const auto joined = concatenate({a.array, b.array(slice(), slice(0)), b.array}, 1);
  EXPECT_MATCH(joined, generate({2, 6, 3}, [&](const Integers& i) {
                 return i[1] < 4 ? a.values.at(i) : b.values.at({i[0], i[1] - 4, i[2]});
               }));
  const auto pieces = split(joined, {-2, 9}, 1);
  ASSERT_EQ(pieces.size(), 3);
  EXPECT_MATCH(pieces[0], a.values);
  EXPECT_MATCH(pieces[1], b.values);
  EXPECT_EQ(pieces[2].shape(), Shape(2, 0, 3));
  EXPECT_MATCH(stack(split(a.array, 2, 1), -1), generate({2, 2, 3, 2}, [&](const Integers& i) {
                 return a.values.at({i[0], 2 * i[3] + i[1], i[2]});
               }));
  EXPECT_MATCH(concatenate({a.array, b.array}, none)(slice(24, none)),
               reference::flattened(b.values));
}

TYPED_TEST(Shapes, RepeatsAndRolls) {
  const Sample<TypeParam> x({3, 4});
  const auto& v = x.values;
  EXPECT_MATCH(tile(x.array, {2, 1, 3}), generate({2, 3, 12}, [&](const auto& i) {
                 return v.at({i[1], i[2] % 4});
               }));
  EXPECT_MATCH(tile(x.array, 0), Dense{{3, 0}, {}});
  EXPECT_MATCH(repeat(x.array, 2),
               generate({24}, [&](const auto& i) { return v.values[i[0] / 2]; }));
  EXPECT_MATCH(repeat(x.array, asarray({2, 0, 1}), 0), map_lines(v, 0, [](const auto& l) {
                 return Numbers{l[0], l[0], l[2]};
               }));
  EXPECT_MATCH(roll(x.array, -5), generate({3, 4}, [&](const auto& i) {
                 return v.values[(4 * i[0] + i[1] + 5) % 12];
               }));
  EXPECT_MATCH(roll(x.array, {7, -1}, {0, 1}), generate({3, 4}, [&](const auto& i) {
                 return v.at({(i[0] + 2) % 3, (i[1] + 1) % 4});
               }));
  EXPECT_MATCH(roll(x.array(slice(0)), 1, 0), Dense{{0, 4}, {}});
}

TYPED_TEST(Shapes, Pads) {
  const Sample<TypeParam> x({3, 1, 2});
  for (const auto& [mode, name] :
       {std::pair(PadMode::edge, "edge"), std::pair(PadMode::reflect, "reflect"),
        std::pair(PadMode::symmetric, "symmetric"), std::pair(PadMode::wrap, "wrap")}) {
    Dense expected = x.values;
    for (const int axis : {0, 1, 2}) {
      expected = map_lines(expected, axis, [word = name](const Numbers& l) {
        return reference::pad(l, 7, 2, word);
      });
    }
    EXPECT_MATCH(pad(x.array, {7, 2}, {.mode = mode}), expected) << name;
  }
  EXPECT_MATCH(pad(x.array, {{1, 0}, {0, 0}, {2, 1}}, {.constant_values = 9}),
               generate({4, 1, 5}, [&](const Integers& i) {
                 return i[0] < 1 || i[2] < 2 || i[2] > 3 ? 9 : x.values.at({i[0] - 1, 0, i[2] - 2});
               }));
}

TEST(Shape, BadArgumentsNameTheirCause) {
  const auto a = zeros<int>({2, 3});
  EXPECT_ERROR(ShapeError, "(2, 3) and (3, 2)", concatenate({a, a.transpose()}));
  EXPECT_ERROR(ShapeError, "(2, 3) and (3,)", stack({a, a(0)}));
  EXPECT_ERROR(ValueError, "no arrays", stack(std::vector<Array<int>>()));
  EXPECT_ERROR(ValueError, "2 equal parts", split(a, 2, 1));
  EXPECT_ERROR(ShapeError, "axis 0", squeeze(a, 0));
  EXPECT_ERROR(IndexError, "axis 3", expand_dims(a, 3));
  EXPECT_ERROR(ValueError, "-1 times", tile(a, -1));
  EXPECT_ERROR(ValueError, "-2 times", repeat(a, asarray({1, -2}), 0));
  EXPECT_ERROR(ShapeError, "length 3", repeat(a, asarray({1, 2}), 1));
  EXPECT_ERROR(OverflowError, "", repeat(a, INT64_MAX));
  EXPECT_ERROR(ValueError, "(-1, -1)", pad(a, -1));
  EXPECT_ERROR(ValueError, "empty", pad(a(slice(0)), 1, PadMode::wrap));
}

TYPED_TEST(Shapes, Differences) {
  const Sample<TypeParam> f({5, 3}, Layout::transposed);
  const auto once = [](const Numbers& l) {
    Numbers steps;
    for (std::size_t i = 1; i < l.size(); ++i) steps.push_back(l[i] - l[i - 1]);
    return steps;
  };
  EXPECT_MATCH(diff(f.array), map_lines(f.values, 1, once));
  EXPECT_MATCH(diff(f.array, 2, 0), map_lines(map_lines(f.values, 0, once), 0, once));
  EXPECT_MATCH(diff(f.array, 7), Dense{{5, 0}, {}});

  const Numbers uneven{0, 0.5, 2, 2.25, 4};
  const Array<double> x(upload(line(uneven), dtype_with('d')));
  for (const int order : {1, 2}) {
    const auto slopes = [&](int axis, const Numbers& at) {
      return map_lines(f.values, axis,
                       [&](const auto& l) { return reference::gradient(l, at, order); });
    };
    EXPECT_MATCH(gradient(f.array, x, {.axis = 0, .edge_order = order}), slopes(0, uneven), 8, 30);
    EXPECT_MATCH(gradient(f.array, 0.5, {.axis = 1, .edge_order = order}), slopes(1, {0, 0.5, 1}),
                 2, 30);
  }

  const Dense points = line({-1, 0, 0.1L, 2, 2.125, 3.75, 4, 5, NAN});
  const Dense at = converted(points, dtype_with('d'));
  const Numbers first_column = download(f.array(slice(), 0).untyped()).values;
  EXPECT_MATCH(interp(Array<double>(upload(at, dtype_with('d'))), x, f.array(slice(), 0)),
               generate({9},
                        [&](const auto& i) {
                          return reference::interp(at.at(i).real(), uneven, first_column);
                        }),
               4, 30);
}

TEST(Shape, DifferencesAtTheirLimits) {
  EXPECT_MATCH(diff(asarray({true, false, false})), line({1, 0}));
  EXPECT_MATCH(gradient(asarray({1, 4})), line({3, 3}));
  EXPECT_MATCH(gradient(asarray<double>({1, NAN, 3, 4}), arange(4)), line({NAN, 1, NAN, 1}));
  const auto xp = asarray({1, 2});
  EXPECT_MATCH(interp(arange(4), xp, asarray({5, 6}), {.left = -1, .right = 9}),
               line({-1, 5, 6, 9}));
  EXPECT_MATCH(interp(1.5, xp, asarray({infinity, 0.0})), scalar(infinity));
  EXPECT_TRUE(all(isnan(interp(arange(4), asarray({0, 3, 2}), asarray({5, 6, 7})))).item());
  EXPECT_MATCH(interp(arange(3), xp(slice(1)), asarray({5})), line({5, 5, 5}));
  EXPECT_ERROR(ShapeError, "(2,) and (3,)", interp(0, xp, arange(3)));
  EXPECT_ERROR(ShapeError, "3 points", gradient(xp, {.edge_order = 2}));
  EXPECT_ERROR(ValueError, "needs an axis", gradient(eye(3)));
}

}  // namespace
