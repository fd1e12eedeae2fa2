#include "core/counting.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

TEST(Assign, WritesThroughViewsAndBroadcasts) {
  const auto a = zeros<std::int64_t>({3, 4});
  a(slice(1, none)) = counting(4);
  a(slice(), -1) = counting({1, 1, 3});
  a(0, slice(2)) = 9;
  EXPECT_EQ(a.to_vector(), (Integers{9, 9, 0, 0, 0, 1, 2, 1, 0, 1, 2, 2}));
}

TEST(Assign, CrossesDevicesWithAnyStrides) {
  const auto a = zeros<std::int64_t>({3, 2});
  const auto host = counting({2, 3}).to(Device::cpu());
  a.assign(host.transpose());
  EXPECT_EQ(a.to_vector(), (Integers{0, 3, 1, 4, 2, 5}));
  a(slice(), 0) = host(1, 2);
  host(slice(none, none, -1)) = a.transpose();
  EXPECT_EQ(host.to_vector(), (Integers{3, 4, 5, 5, 5, 5}));
}

TEST(Assign, RefusesAndLeavesTheTargetAlone) {
  const auto a = counting(3);
  EXPECT_ERROR(ShapeError, "(2,) to (3,)", a.assign(counting(2)));
  EXPECT_ERROR(ValueError, "broadcast view", a.broadcast_to({2, 3}).assign(0));
  EXPECT_ERROR(ValueError, "broadcast view", a.broadcast_to({2, 3}) = counting({2, 3}));
  EXPECT_EQ(a.to_vector(), count_to(3));
}

// Large, because small sizes hide a race.
TEST(Assign, ShiftsOntoItself) {
  const std::int64_t n = 1'000'003;
  const auto v = counting(n);
  v(slice(1, none)) = v(slice(-1));
  Integers expected = count_to(n - 1);
  expected.insert(expected.begin(), 0);
  EXPECT_EQ(v.to_vector(), expected);
}

TEST(Assign, ReversesMemoryThatWasBorrowedTwice) {
  const std::int64_t n = 1'000'003;
  const auto v = counting(n);
  v.assign(Array<std::int64_t>::borrow(v.data() + n - 1, {n}, v.device(), {-1}));
  const Integers forwards = count_to(n);
  EXPECT_EQ(v.to_vector(), Integers(forwards.rbegin(), forwards.rend()));
}

TEST(Assign, TransposesInPlace) {
  const std::int64_t n = 1500;
  const auto a = counting({n, n});
  a.assign(a.transpose());
  Integers expected = count_to(n * n);
  for (std::int64_t& value : expected) value = value % n * n + value / n;
  EXPECT_EQ(a.to_vector(), expected);
}

TEST(Assign, ToItselfNeedsNoTemporary) {
  const auto a = counting({4, 4});
  const std::size_t before = memory_stats().allocations;
  a.transpose().assign(a.transpose());
  EXPECT_EQ(memory_stats().allocations, before);
  EXPECT_EQ(a.to_vector(), count_to(16));
}

}  // namespace

TEST(Assign, TransposesInTilesOfAnySizeAndType) {
  const auto check = []<class T>(T /*tag*/) {
    constexpr int planes = 2;
    constexpr int rows = 67;
    constexpr int columns = 130;
    std::vector<T> values;
    std::vector<T> transposed;
    const auto value = [](int plane, int row, int column) {
      return static_cast<T>((plane * 31 + row * 7 + column) % 101);
    };
    for (int i = 0; i < planes * rows * columns; ++i) {
      values.push_back(value(i / (rows * columns), i / columns % rows, i % columns));
      transposed.push_back(value(i / (rows * columns), i % rows, columns - 1 - i / rows % columns));
    }
    const auto a = cusk::asarray(values).reshape({planes, rows, columns});
    const auto reversed = a(cusk::ellipsis, cusk::slice(cusk::none, cusk::none, -1));
    EXPECT_EQ(reversed.transpose({0, 2, 1}).to_vector(), transposed);
  };
  check(std::uint8_t{});
  check(float{});
  check(double{});
  check(std::complex<double>{});
}
