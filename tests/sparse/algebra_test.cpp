#include <algorithm>
#include <numeric>

#include "sparse/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class M>
class Algebra : public testing::Test {};
TYPED_TEST_SUITE(Algebra, Matrices, );

TYPED_TEST(Algebra, SumsAndProductsOfEntries) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& random) {
    const M other = load<M>(scattered(host.rows, host.columns, 5000, random));
    for (const M& b : {other, a, a.copy(), M(a.shape())}) {
      EXPECT_MATRIX(a + b, reference::add(host, to_reference(b)));
      EXPECT_MATRIX(b - a, reference::add(to_reference(b), reference::scale(-1, host)));
      EXPECT_MATRIX(multiply(a, b), reference::multiply_entries(host, to_reference(b)));
    }
  });
}

TYPED_TEST(Algebra, Scaling) {
  using M = TypeParam;
  using T = typename M::value_type;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& random) {
    const T factor = narrow<T>({2, -4});
    const Matrix scaled = reference::scale(Complex(factor), host);
    EXPECT_MATRIX(factor * a, scaled);
    EXPECT_MATRIX(a * factor / factor, host, 2 * epsilon<T>);
    EXPECT_MATRIX(-a, reference::scale(-1, host));
    const auto left = to_device<T>(small_integers(host.rows, random));
    const auto right = to_device<T>(small_integers(2 * host.columns, random))(slice(0, none, 2));
    EXPECT_MATRIX(scale_rows(a, left),
                  reference::matmul(reference::diagonal_matrix(to_reference(left)), host));
    EXPECT_MATRIX(scale_columns(a, right),
                  reference::matmul(host, reference::diagonal_matrix(to_reference(right))));
    a *= factor;
    a /= 2;
    EXPECT_MATRIX(a, reference::scale(0.5, scaled));
  });
}

TYPED_TEST(Algebra, TrianglesAndZeros) {
  using M = TypeParam;
  for_each_sample<M>([](M a, const Matrix& host, Random& /*random*/) {
    for (const int64_t k : {-5000, -2, 0, 1, 20'000}) {
      EXPECT_MATRIX(tril(a, k), reference::triangle(host, k, true));
      EXPECT_MATRIX(triu(a, k), reference::triangle(host, k, false));
    }
    a.eliminate_zeros();
    EXPECT_MATRIX(a, reference::without_zeros(host));
  });
}

TYPED_TEST(Algebra, SetDiagonal) {
  using M = TypeParam;
  using T = typename M::value_type;
  for_each_sample<M>([](const M& given, const Matrix& host, Random& random) {
    for (const int64_t k : {-2, 0, 3}) {
      if (k < -host.rows || k > host.columns) continue;
      M a = given.copy();
      const Vector old = reference::diagonal(host, k);
      const auto values = to_device<T>(small_integers(std::ssize(old), random));
      const Vector wanted = to_reference(values);
      std::vector<Triplet> triplets = reference::triplets_of(host);
      for (int64_t i = 0; i < values.size(); ++i) {
        const int64_t row = i + std::max<int64_t>(-k, 0);
        triplets.push_back({row, row + k, wanted[i] - old[i]});
      }
      a.setdiag(values, k);
      EXPECT_MATRIX(a, reference::from_triplets(host.rows, host.columns, triplets));
      const M other_handle = a;
      a.setdiag(7, k);
      EXPECT_EQ(to_reference(other_handle.diagonal(k)), Vector(old.size(), 7));
    }
  });
}

Indices stepping(int64_t start, int64_t stop, int64_t step) {
  Indices indices;
  for (int64_t i = start; step > 0 ? i < stop : i > stop; i += step) indices.push_back(i);
  return indices;
}

TYPED_TEST(Algebra, Slices) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    const auto choices = [](int64_t n) {
      return std::vector<std::pair<Slice, Indices>>{
          {slice(), stepping(0, n, 1)},
          {slice(1, -1), stepping(1, n - 1, 1)},
          {slice(2, none, 3), stepping(2, n, 3)},
          {slice(none, none, -2), stepping(n - 1, -1, -2)},
          {slice(3, 3), {}}};
    };
    for (const auto& [rows, listed_rows] : choices(host.rows)) {
      for (const auto& [columns, listed_columns] : choices(host.columns)) {
        EXPECT_MATRIX(a(rows, columns), reference::submatrix(host, listed_rows, listed_columns));
      }
    }
    if (a.nnz() == 0) return;
    EXPECT_MATRIX(a(-1), reference::submatrix(host, {host.rows - 1}, stepping(0, host.columns, 1)));
    EXPECT_MATRIX(a(slice(), 0), reference::submatrix(host, stepping(0, host.rows, 1), {0}));
  });
}

TYPED_TEST(Algebra, SelectionsAndPermutations) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& random) {
    const auto some = [&](int64_t n) { return random_indices(n == 0 ? 0 : 20, 0, n - 1, random); };
    const Indices rows = some(host.rows);
    const Indices columns = some(host.columns);
    Indices from_the_end = rows;
    for (int64_t& row : from_the_end) row -= host.rows;
    EXPECT_MATRIX(submatrix(a, asarray(from_the_end), indices_to_device<int32_t>(columns)),
                  reference::submatrix(host, rows, columns));
    EXPECT_MATRIX(a(asarray(rows)), reference::submatrix(host, rows, stepping(0, host.columns, 1)));
    EXPECT_MATRIX(a(slice(), asarray(columns)),
                  reference::submatrix(host, stepping(0, host.rows, 1), columns));

    const auto shuffled = [&](int64_t n) {
      Indices order = stepping(0, n, 1);
      for (int64_t i = 1; i < n; ++i) std::swap(order[i], order[random.integer(0, i)]);
      return order;
    };
    const Indices p = shuffled(host.rows);
    const Indices q = shuffled(host.columns);
    EXPECT_MATRIX(permute(a, asarray(p), asarray(q)), reference::submatrix(host, p, q));
  });
}

template <class R>
void expect_near(const Array<R>& actual, const std::vector<double>& expected) {
  const std::vector<R> values = actual.to_vector();
  ASSERT_EQ(values.size(), expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    ASSERT_NEAR(values[i], expected[i], (epsilon<R> + 1e-12) * expected[i]) << i;
  }
}

TYPED_TEST(Algebra, SumsAndNorms) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    const Matrix transposed = reference::transpose(host);
    EXPECT_EQ(to_reference(sum(a, 1)), reference::multiply(host, Vector(host.columns, 1)));
    EXPECT_EQ(to_reference(sum(a, 0)), reference::multiply(transposed, Vector(host.rows, 1)));
    EXPECT_EQ(Complex(sum(a).item()), std::reduce(host.data.begin(), host.data.end()));
    EXPECT_EQ(sum(a, {.axis = -1, .keepdims = true}).shape(), Shape(host.rows, 1));
    EXPECT_EQ(sum(a, {.keepdims = true}).shape(), Shape(1, 1));

    for (const double order : {1.0, 2.0, infinity}) {
      expect_near(norm(a, order, 1), reference::row_norms(host, order));
      expect_near(norm(a, order, 0), reference::row_norms(transposed, order));
    }
    const auto of_all = [](const std::vector<double>& norms, double order) {
      const Vector row(norms.begin(), norms.end());
      return row.empty() ? std::vector{0.0}
                         : reference::row_norms(from_dense(std::ssize(row), row), order);
    };
    expect_near(norm(a), of_all(reference::row_norms(host, 2), 2));
    expect_near(norm(a, infinity), of_all(reference::row_norms(host, 1), infinity));
    expect_near(norm(a, 1), of_all(reference::row_norms(transposed, 1), infinity));
  });
}

TEST(Algebra, NormsNeitherOverflowNorHideNaN) {
  for (const double size : {1e300, 1e-300}) {
    EXPECT_NEAR(norm(to_device<double>(from_dense(2, {3 * size, 0, 0, 4 * size}))).item() / size, 5,
                1e-14);
  }
  const auto spoiled = to_device<double>(from_dense(2, {1, not_a_number, 7, 2}));
  EXPECT_TRUE(std::isnan(norm(spoiled).item()));
  EXPECT_TRUE(std::isnan(norm(spoiled, infinity).item()));
  EXPECT_TRUE(std::isnan(norm(spoiled, infinity, 1)(0).item()));
  EXPECT_EQ(norm(to_device<double>(from_dense(3, {infinity, 1, infinity}))).item(), infinity);
}

TEST(Algebra, ASumKeepsZerosUntilTheyArePruned) {
  const auto a = to_device<double>({2, 2, {0, 2, 3}, {0, 1, 1}, {0, 6, -2}});
  auto sum = a + to_device<double>(from_dense(2, {0, -6, 0, 5}));
  EXPECT_MATRIX(sum, {2, 2, {0, 2, 3}, {0, 1, 1}, {0, 0, 3}});
  sum.eliminate_zeros();
  EXPECT_MATRIX(sum, from_dense(2, {0, 0, 0, 3}));
}

TEST(Algebra, Symmetry) {
  EXPECT_TRUE(is_symmetric(sparse::gallery::poisson7(5)));
  EXPECT_FALSE(is_symmetric(sparse::gallery::convdiff7(5)));
  EXPECT_FALSE(is_symmetric(sparse::eye(2, 3)));
  EXPECT_TRUE(is_symmetric(Csr<double>({0, 0})));
  EXPECT_TRUE(is_symmetric(to_device<double>({2, 2, {0, 1, 1}, {1}, {0}})));
  EXPECT_FALSE(is_symmetric(to_device<double>(from_dense(1, {not_a_number})), {.atol = 1}));

  const auto nearly = to_device<double>(from_dense(2, {1, 100, 101, 1}));
  EXPECT_FALSE(is_symmetric(nearly, {.rtol = 0.009}));
  EXPECT_TRUE(is_symmetric(nearly, {.rtol = 0.01}));
  EXPECT_TRUE(is_symmetric(nearly, {.atol = 1}));
  EXPECT_FALSE(is_symmetric(tril(nearly), {.atol = 100}));

  const auto hermitian = to_device<Complex>(from_dense(2, {1, {2, 3}, {2, -3}, 4}));
  EXPECT_TRUE(is_hermitian(hermitian));
  EXPECT_FALSE(is_symmetric(hermitian));
  EXPECT_FALSE(is_hermitian(hermitian * Complex(0, 1)));
}

TEST(Algebra, NamesWhatIsWrong) {
  auto a = sparse::eye(3, 4);
  EXPECT_ERROR(ShapeError, "(3, 4) and (3, 3)", a + sparse::eye(3));
  EXPECT_ERROR(ShapeError, "(3, 4) and (3, 3)", multiply(a, sparse::eye(3)));
  EXPECT_ERROR(ShapeError, "needs (4,)", scale_columns(a, ones<double>(3)));
  EXPECT_ERROR(ShapeError, "needs (2,)", a.setdiag(ones<double>(3), -1));
  EXPECT_ERROR(IndexError, "index 3", a(3));
  EXPECT_ERROR(ValueError, "diagonal 9 lies outside", a.setdiag(1, 9));
  EXPECT_ERROR(ShapeError, "(2, 5) and (3, 4)", matmul(ones<double>({2, 5}), a));
  EXPECT_ERROR(IndexError, "columns[1] = -5", a(slice(), asarray({0, -5, 9})));
  EXPECT_ERROR(IndexError, "rows[0] = 4294967296", a(asarray({int64_t{1} << 32})));
  EXPECT_ERROR(ValueError, "position 1 repeats the index 3",
               permute(sparse::eye(4), asarray({3, 3, 1, 1})));
  EXPECT_ERROR(ShapeError, "needs (4,)", permute(a, asarray({1, 0, 2})));
  EXPECT_ERROR(ValueError, "order 1 or infinity", norm(a, 2));
  EXPECT_ERROR(Error, "axis 2", sum(a, 2));
  EXPECT_ERROR(ValueError, "rtol", is_symmetric(a, {.rtol = -1}));
}

template <class M>
constexpr bool scales_in_place = requires {
  std::declval<M>() *= 2;
};
static_assert(scales_in_place<const Csr<double>&> && !scales_in_place<Csr<double>>);

TEST(Algebra, TakesTheSpellingsOfSciPyAndWeakScalars) {
  const double half = 0.5;
  const Array<const float> values = asarray<float>({1, 2});
  auto a = sparse::Coo({2, 2}, asarray({0, 0}), asarray({0, 1}), values).to_csr();
  a += transpose(conj(a)) + sparse::diags(values);
  a -= sparse::diags<float>({half}, {0}, {2, 2});
  EXPECT_MATRIX(a, from_dense(2, {2.5, 2, 2, 1.5}));
  EXPECT_EQ(to_reference(a.multiply(a).sum(1)), (Vector{10.25, 6.25}));
  const auto y = ones<float>(2);
  matmul(sparse::diags({y, y}, {0, 1}, {2, 3}), ones<float>(3), y,
         {.alpha = half, .beta = y.size()});
  EXPECT_EQ(to_reference(y), (Vector{3, 3}));
}

}  // namespace
