#include <algorithm>

#include <reference/array.hpp>

#include "core/counting.hpp"
#include "support/matrices.hpp"

namespace {

using namespace cusk;

TEST(Views, FollowNumPysIndexing) {
  const auto a = counting({2, 3, 4});
  EXPECT_EQ(a(1, -1).to_vector(), (Integers{20, 21, 22, 23}));
  EXPECT_EQ(a(ellipsis, 1).to_vector(), (Integers{1, 5, 9, 13, 17, 21}));
  EXPECT_EQ(a(0, slice(2), slice(none, none, -3)).to_vector(), (Integers{3, 0, 7, 4}));
  EXPECT_EQ(a(newaxis, slice(), ellipsis, newaxis, 0).shape(), Shape(1, 2, 3, 1));
  EXPECT_EQ(a(slice(5, 9)).shape(), Shape(0, 3, 4));
  EXPECT_EQ(a(slice(none, none, INT64_MIN), 0, 0).to_vector(), Integers{12});
  EXPECT_EQ(a(1).data(), a.data() + 12);
}

TEST(Views, NameWhatIsWrong) {
  const auto a = counting({2, 3});
  EXPECT_ERROR(IndexError, "index 3 is out of range for axis 1", a(0, 3));
  EXPECT_ERROR(IndexError, "index -3", a(-3));
  EXPECT_ERROR(IndexError, "too many", a(0, 0, 0));
  EXPECT_ERROR(IndexError, "one ellipsis", a(ellipsis, ellipsis));
  EXPECT_ERROR(ValueError, "step", a(slice(0, 1, 0)));
  EXPECT_ERROR(ShapeError, "(2, 3) to (4, -1)", a.reshape({4, -1}));
  EXPECT_ERROR(ShapeError, "(2, 3) to (5,)", a.reshape(5));
  EXPECT_ERROR(ShapeError, "more than one", a.reshape({-1, -1}));
  EXPECT_ERROR(ValueError, "repeat", a.transpose({1, -1}));
  EXPECT_ERROR(IndexError, "axis 2", a.transpose({0, 2}));
  EXPECT_ERROR(ShapeError, "(2, 3) to (2, 4)", broadcast_to(a, {2, 4}));
}

TEST(Views, ReshapeCopiesOnlyWhenItMust) {
  const auto a = counting({4, 6});
  EXPECT_EQ(a.reshape({-1, 2, 3}).data(), a.data());
  EXPECT_EQ(a(slice(), slice(0, 6, 2)).reshape(12).data(), a.data());
  EXPECT_EQ(a(slice(), slice(4)).reshape({2, 2, 2, 2}).data(), a.data());
  EXPECT_NE(a(slice(), slice(4)).reshape(16).data(), a.data());
  EXPECT_NE(a.transpose().reshape(24).data(), a.data());
}

// A view of an array of 0, 1, 2, ... with the reference's account of which elements it shows.
struct Tracked {
  Array<std::int64_t> view;
  reference::Tensor expected;

  void transpose(const Integers& axes) {
    view = view.transpose(axes);
    expected = reference::transpose(expected, axes);
  }

  void step(support::Random& random) {
    const auto bound = [&] {
      return random.integer(0, 1) == 0 ? reference::Bound(random.integer(-7, 7)) : std::nullopt;
    };
    Integers shape = expected.shape;
    const std::int64_t kind = random.integer(0, 3);
    if (kind == 0) {
      const Slice cut{bound(), bound(), random.integer(1, 3) * (2 * random.integer(0, 1) - 1)};
      view = view(ellipsis, cut);
      expected = reference::slice(expected, view.ndim() - 1, cut.start, cut.stop, *cut.step);
    } else if (kind == 1) {
      Integers axes = count_to(view.ndim());
      std::swap(axes.back(), axes[random.integer(0, view.ndim() - 1)]);
      transpose(axes);
    } else if (kind == 2) {
      std::swap(shape.front(), shape[random.integer(0, view.ndim() - 1)]);
      view = view.reshape(shape);
      expected.shape = shape;
    } else if (view.ndim() < 5) {
      shape.insert(shape.begin(), random.integer(1, 2));
      view = view.broadcast_to(shape);
      expected = reference::broadcast_to(expected, shape);
    }
  }
};

TEST(Views, RandomChainsMatchTheReference) {
  support::Random random;
  for (int trial = 0; trial < 300; ++trial) {
    Tracked tracked{counting({4, 6, 6}), reference::Tensor{{4, 6, 6}, count_to(144)}};
    for (int step = 0; step < 6; ++step) tracked.step(random);
    ASSERT_EQ(tracked.view.shape(), Shape(tracked.expected.shape)) << "trial " << trial;
    ASSERT_EQ(tracked.view.to_vector(), tracked.expected.values) << "trial " << trial;
  }
}

}  // namespace
