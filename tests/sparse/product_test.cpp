#include <functional>
#include <map>

#include <reference/sparse_algebra.hpp>

#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
using sparse::Packed;
using std::int64_t;

// Row i has up to `length(i)` entries within `reach` of its share of the diagonal.
Matrix random_matrix(int64_t rows, int64_t columns, int64_t reach,
                     const std::function<int64_t(int64_t)>& length) {
  Random random;
  std::vector<Triplet> triplets;
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t middle = i * columns / rows;
    for (int64_t k = length(i); k > 0; --k) {
      const int64_t j = random.integer(std::max<int64_t>(middle - reach, 0),
                                       std::min(middle + reach, columns - 1));
      triplets.push_back({i, j, random.value()});
    }
  }
  return reference::from_triplets(rows, columns, triplets);
}

Matrix in_blocks(const Matrix& a, int64_t size) {
  return reference::kron(a, from_dense(size, Random().vector(size * size)));
}

// Between them they take every path of both layouts.
const std::map<std::string, Matrix>& patterns() {
  const auto always = [](int64_t length) { return [length](int64_t) { return length; }; };
  static const std::map<std::string, Matrix> all{
      {"shared diagonals", reference::gallery("convdiff7", 13)},
      {"blocks", reference::gallery("elasticity", 5)},
      {"blocks of 2", in_blocks(random_matrix(333, 200'000, 200'000, always(3)), 2)},
      {"blocks of 5", in_blocks(random_matrix(301, 301, 40, always(11)), 5)},
      {"blocks of 8", in_blocks(tridiagonal(70), 8)},
      {"one-byte deltas", random_matrix(1001, 1001, 40, always(9))},
      {"two-byte deltas", random_matrix(1001, 30'000, 9000, [](int64_t i) { return 15 + i % 4; })},
      {"four-byte deltas", random_matrix(333, 200'000, 200'000, always(3))},
      {"power law", reference::gallery("powerlaw", 4000)},
      {"rows over many tiles",
       random_matrix(70, 50'000, 50'000, [](int64_t i) { return i % 23 == 0 ? 20'000 : 1; })},
      {"long among short rows",
       random_matrix(3000, 3000, 3000, [](int64_t i) { return i % 200 == 7 ? 400 : 2; })},
      {"mostly empty rows",
       random_matrix(20'000, 50, 50, [](int64_t i) { return i % 6000 == 5999 ? 30 : 0; })},
      {"rows that fill a tile", from_dense(2047, Vector(std::size_t{3} * 2047, 0.5))},
      {"no entries", random_matrix(5, 4, 0, always(0))},
      {"no rows", random_matrix(0, 4, 0, always(0))},
      {"no columns", random_matrix(4, 0, 0, always(0))}};
  return all;
}

// Holds y to alpha A x + beta `before`, within the rounding of each row's own sum.
template <class T, class Index>
testing::AssertionResult is_product(const Array<T>& y, const sparse::Csr<T, Index>& a,
                                    const Array<T>& x, SparseMatmulOptions<T> options = {},
                                    const Vector& before = {}) {
  const Matrix matrix = to_reference(a);
  const Vector product = reference::multiply(matrix, to_reference(x));
  const auto magnitudes = reference::multiply_magnitudes(matrix, to_reference(x));
  const Vector actual = to_reference(y);
  if (actual.size() != product.size()) {
    return testing::AssertionFailure() << "y has shape " << y.shape();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Complex addend = before.empty() ? 0 : Complex(options.beta.value) * before[i];
    const Complex expected = Complex(options.alpha.value) * product[i] + addend;
    const auto terms = static_cast<double>(matrix.indptr[i + 1] - matrix.indptr[i]);
    const double bound = (4 + std::sqrt(terms)) * epsilon<T> *
                         (std::abs(options.alpha.value) * magnitudes[i] + std::abs(addend));
    if (!(std::abs(actual[i] - expected) <= bound)) {
      return testing::AssertionFailure()
             << "row " << i << " is " << actual[i] << ", not " << expected;
    }
  }
  return testing::AssertionSuccess();
}

template <class T, class Index>
void expect_right_products(const Matrix& pattern) {
  Random random;
  const auto a = to_device<T, Index>(pattern);
  const auto x = to_device<T>(random.vector(pattern.columns));
  const auto start = to_device<T>(random.vector(pattern.rows));
  const SparseMatmulOptions<T> options{.alpha = narrow<T>({-1.5, 0.5}),
                                       .beta = narrow<T>({0.25, 2})};
  const auto check = [&](const auto& matrix) {
    const auto y = matmul(matrix, x);
    EXPECT_TRUE(is_product(y, a, x));
    EXPECT_EQ(matmul(matrix, x).to_vector(), y.to_vector());
    y.assign(start);
    matmul(matrix, x, y, options);
    EXPECT_TRUE(is_product(y, a, x, options, to_reference(start)));
  };
  Packed<T> packed(a);
  check(a);
  check(packed);
  a.data().assign(to_device<T>(random.vector(a.nnz())));
  packed.update(a);
  check(a);
  check(packed);
}

template <class T>
class Product : public testing::Test {};
TYPED_TEST_SUITE(Product, Scalars, );

TYPED_TEST(Product, MatchesTheReference) {
  for (const auto& [name, pattern] : patterns()) {
    SCOPED_TRACE(name);
    expect_right_products<TypeParam, std::int32_t>(pattern);
    expect_right_products<TypeParam, int64_t>(pattern);
  }
}

template <class T, class Index>
void expect_right_columns(const Matrix& pattern, int64_t columns) {
  Random random;
  const auto a = to_device<T, Index>(pattern);
  const auto x =
      to_device<T>(random.vector(pattern.columns * columns)).reshape({pattern.columns, columns});
  const auto start =
      to_device<T>(random.vector(pattern.rows * columns)).reshape({pattern.rows, columns});
  const SparseMatmulOptions<T> options{.alpha = narrow<T>({-1.5, 0.5}),
                                       .beta = narrow<T>({0.25, 2})};
  const auto by_columns = [](const Array<T>& m) { return m.transpose().copy().transpose(); };
  const auto plain = matmul(a, x);
  const auto packed = matmul(Packed(a), x);
  const auto added = start.copy();
  const auto turned = by_columns(start);
  matmul(a, x, added, options);
  matmul(a, by_columns(x), turned, options);
  EXPECT_EQ(plain.shape(), start.shape());
  EXPECT_EQ(matmul(a, x).to_vector(), plain.to_vector());
  for (int64_t j = 0; j < columns; ++j) {
    const Vector before = to_reference(start(slice(), j));
    EXPECT_TRUE(is_product(plain(slice(), j), a, x(slice(), j)));
    EXPECT_TRUE(is_product(packed(slice(), j), a, x(slice(), j)));
    EXPECT_TRUE(is_product(added(slice(), j), a, x(slice(), j), options, before));
    EXPECT_TRUE(is_product(turned(slice(), j), a, x(slice(), j), options, before));
  }
}

TYPED_TEST(Product, WithDenseColumns) {
  for (const auto& [name, pattern] : patterns()) {
    SCOPED_TRACE(name);
    expect_right_columns<TypeParam, std::int32_t>(pattern, 8);
    expect_right_columns<TypeParam, int64_t>(pattern, 3);
  }
  for (const int64_t columns : {0, 1, 2, 4, 6, 20, 37}) {
    expect_right_columns<TypeParam, int64_t>(patterns().at("long among short rows"), columns);
  }
}

TEST(Product, WithColumnsThatOverlapOrAreNotAligned) {
  const auto a = to_device<double>(from_dense(2, {1, 2, 3, 4}));
  const auto x = asarray<double>({0, 1, 2, 3, 4})(slice(1, none)).reshape({2, 2});
  const auto y = full(5, not_a_number)(slice(1, none)).reshape({2, 2});
  matmul(a, x, y);
  EXPECT_EQ(to_reference(y), (Vector{7, 10, 15, 22}));
  matmul(a, x, x.transpose(), {.beta = 1});
  EXPECT_EQ(to_reference(x), (Vector{8, 17, 13, 26}));
}

TEST(Product, FromTheLeftAndInOtherFormats) {
  const auto a = to_device<double>(from_dense(3, {1, 2, 0, 0, 5, 6}));
  EXPECT_EQ(to_reference(matmul(asarray<double>({1, 10}), a)), (Vector{1, 52, 60}));
  EXPECT_EQ(to_reference(matmul(asarray<double>({1, 10, 0, 1}).reshape({2, 2}), a)),
            (Vector{1, 52, 60, 0, 5, 6}));
  EXPECT_EQ(to_reference(matmul(a.to_coo(), ones<double>(3))), (Vector{3, 11}));
  EXPECT_EQ(to_reference(matmul(a.to_csc(), ones<double>(3))), (Vector{3, 11}));
  EXPECT_EQ(to_reference(matmul(Packed(a.to_bsr({2, 1})), ones<double>(3))), (Vector{3, 11}));
}

TYPED_TEST(Product, ZeroBetaDoesNotReadTheOutput) {
  using T = TypeParam;
  const auto a = to_device<T>(reference::from_triplets(5, 3, {{1, 0, 2}, {1, 2, -1}, {3, 1, 4}}));
  const auto check = [](const auto& matrix) {
    const auto y = to_device<T>(Vector(5, not_a_number));
    matmul(matrix, to_device<T>(Vector{1, 2, 5}), y, {.alpha = 3, .beta = 0});
    EXPECT_EQ(to_reference(y), (Vector{0, -9, 0, 24, 0}));
  };
  check(a);
  check(Packed<T>(a));
}

TEST(Product, TakesViewsAndOverlap) {
  const auto a = to_device<double>(patterns().at("one-byte deltas"));
  const auto pairs = to_device<double>(Random().vector(2 * a.shape(0))).reshape({-1, 2});
  const auto x = pairs(slice(none, none, -1), 0);
  const auto y = pairs(slice(), 1);
  const Vector before = to_reference(y);
  matmul(a, Array<const double>(x), y, {.beta = 2});
  EXPECT_TRUE(is_product(y, a, x, {.beta = 2}, before));
  const auto in_place = x.copy();
  matmul(Packed(a), in_place, in_place);
  EXPECT_TRUE(is_product(in_place, a, x));
}

TEST(Product, RefusesMismatchedOperands) {
  const auto a = to_device<double>(from_dense(3, {1, 2, 3, 4, 5, 6}));
  EXPECT_ERROR(ShapeError, "x has shape (2,), but a matrix of shape (2, 3) needs (3,)",
               matmul(a, ones<double>(2)));
  EXPECT_ERROR(ShapeError, "y has shape (3,)", matmul(Packed(a), ones<double>(3), ones<double>(3)));
  EXPECT_ERROR(ShapeError, "x has shape (2, 4)", matmul(a, ones<double>({2, 4})));
  EXPECT_ERROR(ValueError, "broadcast view",
               matmul(a, ones<double>(3), ones<double>(1).broadcast_to(2)));
}

TEST(Packed, PaddingNeverReadsX) {
  for (const char* name : {"shared diagonals", "two-byte deltas", "blocks of 5"}) {
    const auto a = to_device<double>(patterns().at(name));
    const auto x = ones<double>(a.shape(1));
    x(slice(0, none, 13)) = not_a_number;
    const auto plain = matmul(a, x).to_vector();
    const auto packed = matmul(Packed(a), x).to_vector();
    for (std::size_t i = 0; i < plain.size(); ++i) {
      ASSERT_EQ(std::isnan(packed[i]), std::isnan(plain[i])) << name << i;
    }
  }
}

TEST(Packed, SharesAndNarrowsColumns) {
  const auto bytes_per_entry = [](const sparse::Csr<double>& a) {
    return static_cast<double>(Packed(a).nbytes()) / static_cast<double>(a.nnz());
  };
  EXPECT_LT(bytes_per_entry(sparse::gallery::poisson7(40)), 8.6);
  EXPECT_LT(bytes_per_entry(sparse::gallery::elasticity(24)), 9.2);
  EXPECT_LT(bytes_per_entry(sparse::gallery::fem15(40)), 11);
  EXPECT_LT(bytes_per_entry(sparse::gallery::powerlaw(20'000)), 12.5);
}

TEST(Packed, IsASnapshotUntilUpdated) {
  const auto a = to_device<double>(tridiagonal(3));
  Packed packed(a);
  a.data().assign(1);
  EXPECT_EQ(matmul(packed, ones<double>(3)).to_vector(), (std::vector<double>{1, 0, 1}));
  packed.update(a);
  EXPECT_EQ(matmul(packed, ones<double>(3)).to_vector(), (std::vector<double>{2, 3, 2}));
}

TEST(Packed, UpdateNoticesOneValueOfALargeMatrix) {
  const int64_t n = 30'000;
  const auto a = to_device<double>(tridiagonal(n));
  const auto x = ones<double>(n);
  Packed packed(a);
  for (const int64_t k : {int64_t{0}, n / 3, n, n + 3, n + 6, a.nnz() - 1}) {
    a.data()(k) = 7;
    packed.update(a);
    EXPECT_EQ(matmul(packed, x).to_vector(), matmul(a, x).to_vector()) << k;
  }
}

TEST(Packed, UpdateNoticesAnotherPattern) {
  for (const char* name : {"four-byte deltas", "rows over many tiles"}) {
    Matrix pattern = patterns().at(name);
    Packed packed(to_device<double>(pattern));
    const auto x = to_device<double>(Random().vector(pattern.columns));
    const auto check = [&] {
      const auto a = to_device<double>(pattern);
      packed.update(a);
      EXPECT_TRUE(is_product(matmul(packed, x), a, x)) << name;
    };
    // Moves the second row's first entry: to another column, and then to the row above.
    const int64_t moved = pattern.indptr[1];
    --pattern.indices[moved];
    check();
    pattern.indices[moved] = pattern.indices[moved - 1] + 1;
    ++pattern.indptr[1];
    check();
  }
}

TEST(Packed, UpdateNoticesABrokenBlock) {
  Matrix pattern = patterns().at("blocks of 2");
  Packed packed(to_device<double>(pattern));
  ++pattern.indices[pattern.indptr[2] - 1];
  const auto a = to_device<double>(pattern);
  const auto x = to_device<double>(Random().vector(pattern.columns));
  packed.update(a);
  EXPECT_TRUE(is_product(matmul(packed, x), a, x));
}

TEST(Packed, SplitsRowsThatRangeOverALongVector) {
  const int64_t columns = 3'000'000;
  const Matrix pattern =
      random_matrix(500, columns, columns, [](int64_t i) { return i % 100 == 0 ? 3000 : i % 9; });
  const auto a = to_device<double>(pattern);
  EXPECT_EQ(Packed(a).nbytes(), 2 * a.indptr().nbytes() + a.indices().nbytes() + a.data().nbytes());
  expect_right_products<double, std::int32_t>(pattern);
}

}  // namespace
