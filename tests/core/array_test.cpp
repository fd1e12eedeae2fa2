#include <algorithm>
#include <array>
#include <cmath>

#include "core/counting.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

template <class T>
class ElementTypes : public testing::Test {};
using Elements = testing::Types<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                                std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float16,
                                float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(ElementTypes, Elements, );

TYPED_TEST(ElementTypes, SurviveCreationViewsAndCopies) {
  using T = TypeParam;
  const T zero(0);
  const T one(1);
  const Array<T> a = asarray<T>({one, zero, zero, one, one, zero}).reshape({2, 3});
  a(1, slice(none, none, 2)) = zero;
  EXPECT_EQ(a.transpose().to_vector(), (std::vector<T>{one, zero, zero, one, zero, zero}));
  EXPECT_EQ(a(-1, 1).item(), one);
  EXPECT_EQ(ones<T>(3).to(Device::cpu()).to_vector(), std::vector<T>(3, one));
  EXPECT_EQ(zeros<T>({2, 2}).to_vector(), std::vector<T>(4, zero));
  EXPECT_EQ(asarray(std::vector<T>{zero, one})(1).item(), one);
}

TEST(Array, DescribesItself) {
  const auto a = zeros<float>({std::size_t{2}, short{3}, 4U});
  EXPECT_EQ(a.shape(), Shape(2, 3, 4));
  EXPECT_EQ(a.strides(), Strides(12, 4, 1));
  EXPECT_EQ(a.shape(-1), 4);
  EXPECT_EQ(a.ndim(), 3);
  EXPECT_EQ(a.nbytes(), 96U);
  EXPECT_EQ(a.device(), Device::current());
  EXPECT_EQ(full<double>({}, 2.5).item(), 2.5);
  EXPECT_EQ(Array<int>().shape(), Shape(0));
  EXPECT_TRUE(zeros<int>({4, 0}).transpose().copy().to_vector().empty());
}

TEST(Array, RefusesImpossibleShapes) {
  EXPECT_ERROR(ShapeError, "(2, -3) has a negative", zeros<int>({2, -3}));
  EXPECT_ERROR(ShapeError, "at most 8", zeros<int>({1, 1, 1, 1, 1, 1, 1, 1, 1}));
  EXPECT_ERROR(OverflowError, "too large", zeros<int>({1L << 40, 1L << 40}));
  EXPECT_ERROR(OverflowError, "too large", zeros<int>(SIZE_MAX));
  EXPECT_ERROR(ShapeError, "(2,)", zeros<int>(2).item());
  EXPECT_ERROR(IndexError, "axis 1", zeros<int>(2).shape(1));
}

TEST(Array, HandlesShareAndCopiesDoNot) {
  const auto a = counting(3);
  Array<std::int64_t> shared;
  shared = a;
  const Array<const std::int64_t> read_only = a;
  const auto copied = a.copy();
  const auto moved = a.to(a.device());
  shared(0) = 7;
  EXPECT_EQ(read_only.to_vector(), (Integers{7, 1, 2}));
  EXPECT_EQ(copied.to_vector(), count_to(3));
  EXPECT_EQ(moved.to_vector(), count_to(3));
  shared = counting(2);
  EXPECT_EQ(a.size(), 3);
}

TEST(Array, HostDataIsCopied) {
  std::array<double, 2> host{1, 2};
  const auto a = asarray(std::span(host));
  host[0] = 9;
  EXPECT_EQ(a.to_vector(), (std::vector<double>{1, 2}));
}

TEST(Array, TransfersLargerThanThePinnedRingArrive) {
  const Integers values = count_to(5'000'003);
  EXPECT_EQ(asarray(values).to_vector(), values);
}

TEST(Borrow, SharesTheCallersMemory) {
  const auto owner = counting(6);
  const auto mine = Array<std::int64_t>::borrow(owner.data(), {2, 3}, owner.device());
  EXPECT_EQ(mine.data(), owner.data());
  mine(1) = -1;
  EXPECT_EQ(owner.to_vector(), (Integers{0, 1, 2, -1, -1, -1}));
  const auto backwards =
      Array<const std::int64_t>::borrow(owner.data() + 4, {3}, owner.device(), {-2});
  EXPECT_EQ(backwards.to_vector(), (Integers{-1, 2, 0}));
}

TEST(Borrow, RefusesWhatCannotBeRead) {
  const auto owner = zeros<double>(4);
  const Device device = owner.device();
  auto* odd = reinterpret_cast<double*>(reinterpret_cast<char*>(owner.data()) + 1);
  EXPECT_ERROR(ValueError, "null", Array<double>::borrow(nullptr, {2}, device));
  EXPECT_ERROR(ValueError, "aligned", Array<double>::borrow(odd, {2}, device));
  EXPECT_ERROR(ShapeError, "strides (1,)",
               Array<double>::borrow(owner.data(), {2, 2}, device, {1}));
  EXPECT_ERROR(OverflowError, "too large",
               Array<double>::borrow(owner.data(), {3}, device, {INT64_MAX}));
  EXPECT_EQ(Array<double>::borrow(nullptr, {0}, device).size(), 0);
}

TEST(Borrow, RebindingThrowsAndPointsToAssign) {
  const auto owner = counting(3);
  auto mine = Array<std::int64_t>::borrow(owner.data(), {3}, owner.device());
  auto handle = mine;
  const auto other = zeros<std::int64_t>(3);
  EXPECT_ERROR(ValueError, "assign", mine = other);
  EXPECT_ERROR(ValueError, "assign", mine = other.copy());
  EXPECT_ERROR(ValueError, "assign", handle = other.copy());
  Array<std::int64_t> member;
  member = Array<std::int64_t>::borrow(owner.data(), {3}, owner.device());
  EXPECT_ERROR(ValueError, "assign", member = handle);
  EXPECT_EQ(mine.data(), owner.data());
  mine.reset();
  mine = other;
  EXPECT_EQ(mine.data(), other.data());
}

TEST(Borrow, RebindingThrowsBetweenParametersToo) {
  using Handle = Array<std::int64_t>;
  const auto owner = counting(6);
  const auto mine = Handle::borrow(owner.data(), {2, 3}, owner.device());
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  const auto set = [](Handle a, Handle b) { a = b; };
  for (const Shape& shape : {Shape(2, 3), Shape(1, 3), Shape(3), Shape()}) {
    const Handle other = zeros<std::int64_t>(shape);
    EXPECT_ERROR(ValueError, "assign", set(mine, other));
  }
  EXPECT_NO_THROW(set(mine, mine));
  std::vector<Handle> fields{mine};
  const std::vector<Handle> results{zeros<std::int64_t>({2, 3})};
  EXPECT_ERROR(ValueError, "assign", fields = results);
  fields.insert(fields.begin(), results[0]);
  fields.erase(fields.begin());
  EXPECT_EQ(fields[0].data(), owner.data());
}

TEST(Borrow, ContainersAndSwapStillWork) {
  const auto owner = counting(6);
  const auto borrow = [&](int n) {
    return Array<std::int64_t>::borrow(owner.data(), n, owner.device());
  };
  std::vector<Array<std::int64_t>> arrays{borrow(5), counting(2), borrow(4)};
  arrays.insert(arrays.begin(), borrow(3));
  arrays.push_back(borrow(1));
  arrays[1].reset();
  arrays[1] = borrow(5);
  arrays.erase(arrays.begin() + 1);
  std::sort(arrays.begin(), arrays.end(),
            [](const auto& a, const auto& b) { return a.size() < b.size(); });
  std::vector<Array<std::int64_t>> copies(4, borrow(6));
  copies = arrays;
  for (int i = 0; i < 4; ++i) EXPECT_EQ(copies[i].size(), i + 1);

  auto first = borrow(1);
  auto second = borrow(2);
  std::swap(first, second);
  EXPECT_EQ(first.size(), 2);
  swap(first, second);
  EXPECT_EQ(first.size(), 1);
}

TEST(Float16, EveryValueConvertsBothWays) {
  for (int bits = 0; bits <= UINT16_MAX; ++bits) {
    const float value = float16::from_bits(static_cast<std::uint16_t>(bits));
    ASSERT_EQ(std::isnan(value), (bits & 0x7FFF) > 0x7C00);
    ASSERT_TRUE(std::isnan(value) || float16(value).bits() == bits) << bits;
  }
}

TEST(Float16, RoundsToNearestEven) {
  EXPECT_EQ(float16(1.0).bits(), 0x3C00);
  EXPECT_EQ(float16(0.1).bits(), 0x2E66);
  EXPECT_EQ(float16(2049), 2048.0F);
  EXPECT_EQ(float16(2051), 2052.0F);
  EXPECT_EQ(float16(65519), 65504.0F);
  EXPECT_EQ(float16(-65520), -INFINITY);
  EXPECT_EQ(float16(0x1p-25).bits(), 0);
  EXPECT_EQ(float16(0x1.01p-25).bits(), 1);
}

TEST(Array, IsMadeFromNestedLists) {
  using cusk::asarray;
  using cusk::Shape;
  using Complex = std::complex<double>;
  EXPECT_EQ(asarray<double>({{1, 2, 3}, {4, 5, 6}}).shape(), Shape(2, 3));
  EXPECT_EQ(asarray({{1, 2}, {3, 4}}).to_vector(), (std::vector{1, 2, 3, 4}));
  EXPECT_EQ(asarray<int>({{1}, {2}}).shape(), Shape(2, 1));
  EXPECT_EQ(asarray<int>({{{1, 2}}, {{3, 4}}}).shape(), Shape(2, 1, 2));
  EXPECT_EQ(asarray<float>({}).shape(), Shape(0));
  EXPECT_EQ(asarray<float>({{}, {}}).shape(), Shape(2, 0));
  EXPECT_EQ(asarray(std::vector<std::vector<bool>>{{true}, {false}}).shape(), Shape(2, 1));
  EXPECT_EQ(asarray(2.5).shape(), Shape());
  EXPECT_EQ(asarray<Complex>({{1, 2}, {3, 4}}).to_vector(), (std::vector<Complex>{{1, 2}, {3, 4}}));
  EXPECT_EQ(asarray<Complex>({{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}})(1, 0).item(), Complex(5, 6));
  EXPECT_ERROR(cusk::ShapeError, "lengths are 2 and 3", asarray<int>({{1, 2}, {3, 4, 5}}));
}

}  // namespace
