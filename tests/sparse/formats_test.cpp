#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
using sparse::Coo;
using sparse::Csr;

template <class T, class Index>
Coo<T, Index> coo_of(const Shape& shape, const std::vector<Triplet>& triplets) {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  Vector values;
  for (const Triplet& t : triplets) {
    rows.push_back(t.row);
    columns.push_back(t.column);
    values.push_back(t.value);
  }
  return {shape, indices_to_device<Index>(rows), indices_to_device<Index>(columns),
          to_device<T>(values)};
}

template <class T>
class Formats : public testing::Test {};
TYPED_TEST_SUITE(Formats, Scalars, );

TYPED_TEST(Formats, RepeatsAreSummed) {
  const auto a = coo_of<TypeParam, std::int32_t>(
                     {3, 3}, {{2, 1, 1.5}, {0, 0, 4}, {2, 1, 2.5}, {0, 0, -1}, {1, 2, 3}})
                     .to_csr();
  EXPECT_TRUE(same_matrix(to_reference(a), {3, 3, {0, 1, 2, 3}, {0, 2, 1}, {3, 3, 4}}));
  EXPECT_EQ(to_reference(a.diagonal()), (Vector{3, 0, 0}));
  EXPECT_NEAR(norm(a).item(), 5.830951894845, 1e-12 + 4 * epsilon<TypeParam>);
}

template <class T, class Index>
void expect_random_triplets_to_match(std::int64_t rows, std::int64_t columns, std::int64_t count) {
  Random random;
  std::vector<Triplet> triplets(count);
  for (Triplet& t : triplets) {
    t = {random.integer(0, rows - 1), random.integer(0, columns - 1), narrow<T>(random.value())};
  }
  const Matrix expected = reference::from_triplets(rows, columns, triplets);
  const auto a = coo_of<T, Index>({rows, columns}, triplets).to_csr();
  const Matrix actual = to_reference(a);
  EXPECT_TRUE(same_matrix(actual, expected, 4 * epsilon<T>));
  EXPECT_TRUE(
      same_matrix(to_reference(a.to_coo().to(Device::cpu()).to_csr().to(a.device())), actual));
  for (const std::int64_t k : {-rows - 1, -3L, 0L, 2L, columns}) {
    EXPECT_EQ(to_reference(a.diagonal(k)), reference::diagonal(actual, k)) << k;
  }
}

TYPED_TEST(Formats, RandomTripletsMatchTheReference) {
  using T = TypeParam;
  expect_random_triplets_to_match<T, std::int32_t>(300, 200, 40'000);
  expect_random_triplets_to_match<T, std::int64_t>(70'000, 90'000, 20'000);
  expect_random_triplets_to_match<T, std::int32_t>(1, 1, 1000);
  expect_random_triplets_to_match<T, std::int32_t>(4, 5, 0);
  expect_random_triplets_to_match<T, std::int64_t>(0, 0, 0);
}

TEST(Coo, KeepsStoredAndCancelledZeros) {
  const auto a = coo_of<double, std::int32_t>({2, 2}, {{0, 0, 0}, {1, 1, 2}, {1, 1, -2}}).to_csr();
  EXPECT_EQ(a.data().to_vector(), (std::vector<double>{0, 0}));
}

TEST(Coo, SortsCoordinatesWiderThanOneKey) {
  const std::int64_t far = std::int64_t{1} << 60;
  const auto a = coo_of<double, std::int64_t>({1000, far + 1},
                                              {{999, 5, 1}, {17, far, 2}, {17, 3, 3}, {17, far, 4}})
                     .to_csr();
  EXPECT_EQ(a.to_coo().row().to_vector(), (std::vector<std::int64_t>{17, 17, 999}));
  EXPECT_EQ(a.indices().to_vector(), (std::vector<std::int64_t>{3, far, 5}));
  EXPECT_EQ(a.data().to_vector(), (std::vector<double>{3, 6, 1}));
}

TEST(Coo, TakesStridedViews) {
  const auto pairs = asarray({1, 0, 0, 1}).reshape({2, 2});
  const Coo<double> a({2, 2}, pairs(slice(), 0), pairs(slice(), 1), full({}, 3.0).broadcast_to(2));
  EXPECT_TRUE(same_matrix(to_reference(a.to_csr()), from_dense(2, {0, 3, 3, 0})));
}

TEST(Coo, NamesWhatIsWrong) {
  const auto values = ones<double>(3);
  const auto good = asarray({0, 1, 1});
  EXPECT_ERROR(IndexError, "row[1] = 2 is out of range for 2 rows",
               Coo<double>({2, 3}, asarray({0, 2, 5}), good, values));
  EXPECT_ERROR(IndexError, "col[2] = -1", Coo<double>({2, 3}, good, asarray({0, 2, -1}), values));
  EXPECT_ERROR(ShapeError, "col has 2 elements but data has 3",
               Coo<double>({2, 3}, good, asarray({0, 1}), values));
  EXPECT_ERROR(ShapeError, "one-dimensional",
               Coo<double>({2, 3}, good.reshape({3, 1}), good, values));
  EXPECT_ERROR(ShapeError, "(2,)", Coo<double>(2, good, good, values));
  EXPECT_ERROR(OverflowError, "int64_t", Coo<double>({2, 1L << 31}, good, good, values));
  const Coo<double> spoiled({2, 2}, good, good.copy(), values);
  good(0) = 7;
  EXPECT_ERROR(IndexError, "row[0] = 7", spoiled.to_csr());
}

TEST(Csr, BorrowSharesItsArrays) {
  const auto owner = asarray<double>({1, 2});
  const auto data = Array<double>::borrow(owner.data(), {2}, owner.device());
  auto a = Csr<double>::borrow({2, 2}, asarray({0, 1, 2}), asarray({0, 1}), data);
  const auto copy = a.copy();
  owner(0) = 5;
  EXPECT_EQ(a.diagonal().to_vector(), (std::vector<double>{5, 2}));
  a = copy;
  const auto moved = std::move(a);  // NOLINT(performance-move-const-arg)
  // NOLINTNEXTLINE(bugprone-use-after-move): a handle stays usable
  EXPECT_EQ(a.diagonal().to_vector(), (std::vector<double>{1, 2}));
}

TEST(Csr, BorrowNamesTheFirstOffendingPosition) {
  const auto borrow = [](std::initializer_list<int> indptr, std::initializer_list<int> indices) {
    return Csr<double>::borrow({3, 3}, asarray(indptr), asarray(indices), ones<double>(3));
  };
  EXPECT_EQ(borrow({0, 2, 2, 3}, {1, 2, 0}).nnz(), 3);
  EXPECT_ERROR(ValueError, "indptr[0] = 1", borrow({1, 2, 2, 3}, {1, 2, 0}));
  EXPECT_ERROR(ValueError, "indptr[2] = 1 follows 2", borrow({0, 2, 1, 3}, {1, 2, 0}));
  EXPECT_ERROR(ValueError, "must end at the number of entries, 3", borrow({0, 2, 2, 9}, {1, 2, 0}));
  EXPECT_ERROR(ShapeError, "3 rows need 4", borrow({0, 2, 3}, {1, 2, 0}));
  EXPECT_ERROR(IndexError, "indices[1] = 3", borrow({0, 2, 2, 3}, {1, 3, 0}));
  EXPECT_ERROR(ValueError, "indices[1] = 1 follows 2", borrow({0, 2, 2, 3}, {2, 1, 0}));
  EXPECT_ERROR(ValueError, "indices[1] = 1 follows 1", borrow({0, 2, 2, 3}, {1, 1, 0}));
  EXPECT_ERROR(ValueError, "contiguous",
               Csr<double>::borrow({1, 2}, asarray({0, 2}), asarray({0, 1}),
                                   ones<double>(4)(slice(0, 4, 2))));
}

}  // namespace
