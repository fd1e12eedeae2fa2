// eigs and svds.

#include <cusk/dense.hpp>

#include "eigen/pairs.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Which;

// Far from symmetric, but with eigenvalues that are well conditioned.
Matrix noisy(int64_t rows, int64_t columns) {
  Random random;
  std::vector<Triplet> triplets;
  triplets.reserve(7 * std::max(rows, columns));
  for (int64_t k = 0; k < 6 * std::max(rows, columns); ++k) {
    triplets.push_back({k % rows, random.integer(0, columns - 1), random.value()});
  }
  for (int64_t i = 0; i < std::min(rows, columns); ++i) triplets.push_back({i, i, 0.25});
  return reference::from_triplets(rows, columns, triplets);
}

template <class T>
struct General : testing::Test {};
TYPED_TEST_SUITE(General, Scalars);

TYPED_TEST(General, EigsFindsEachPartOfTheSpectrum) {
  using T = TypeParam;
  constexpr int64_t n = 120;
  const auto a = to_device<T>(noisy(n, n));
  const Matrix host = to_reference(a);
  for (const bool has_mass : {false, true}) {
    const Matrix m = has_mass ? banded_mass(n) : unit_mass(n);
    const Vector all = eigenvalues(solve(densified(m), densified(host)));
    const auto expect = [&](linalg::EigsOptions options,
                            const std::function<double(Complex)>& score) {
      SCOPED_TRACE(testing::Message() << has_mass << ' ' << static_cast<int>(options.which)
                                      << options.sigma.value_or(0));
      if (has_mass) options.M = to_device<T>(m);
      const auto found = linalg::eigs(a, 4, options);
      Vector values = to_reference(found.eigenvalues);
      expect_pairs(host, m, values, batch_of(found.eigenvectors)[0], found.report, default_rtol<T>,
                   epsilon<T>);
      const double distance = 100 * default_rtol<T>;
      EXPECT_TRUE(are_among(values, all, distance));
      // Of two conjugates at the end, either will do.
      EXPECT_NEAR(score(best(values, 4, score).back()), score(best(all, 4, score).back()),
                  distance);
    };
    expect({}, [](Complex z) { return std::abs(z); });
    expect({.which = Which::smallest_magnitude}, [](Complex z) { return -std::abs(z); });
    expect({.which = Which::largest}, [](Complex z) { return z.real(); });
    expect({.which = Which::smallest}, [](Complex z) { return -z.real(); });
    expect({.which = Which::largest_imaginary},
           [](Complex z) { return detail::is_complex<T> ? z.imag() : std::abs(z.imag()); });
    if constexpr (detail::is_complex<T>) {
      expect({.which = Which::smallest_imaginary}, [](Complex z) { return -z.imag(); });
    }
    expect({.sigma = 0.7}, [](Complex z) { return -std::abs(z - 0.7); });
    expect({.sigma = 0.7, .which = Which::smallest_magnitude},
           [](Complex z) { return std::abs(z - 0.7); });
    expect({.sigma = Complex(0.2, 0.9)},
           [](Complex z) { return -std::abs(z - Complex(0.2, 0.9)); });
  }
}

TYPED_TEST(General, EigsOfATinyPencil) {
  using T = TypeParam;
  Random random;
  for (int trial = 0; trial < 10; ++trial) {
    const auto a = random_matrices<T>({1, 6, 6}, random);
    const auto m = definite_matrices<T>({1, 6, 6}, random);
    const Vector all = eigenvalues(solve(batch_of(m)[0], batch_of(a)[0]));
    for (const int64_t k : {2, 6}) {
      const auto found = linalg::eigs(a(0), k, {.M = m(0)});
      EXPECT_TRUE(found.report.converged()) << found.report;
      EXPECT_TRUE(are_among(to_reference(found.eigenvalues), all, 100 * epsilon<T>));
    }
  }
}

TEST(General, EigsFindsEveryCopyOfAnEigenvalue) {
  const auto block = to_device<double>(noisy(60, 60));
  const auto found = linalg::eigs(sparse::block_diag({block, block, block}), 6);
  EXPECT_TRUE(found.report.converged()) << found.report;
  const auto size = [](Complex z) { return std::abs(z); };
  const Vector expected = best(eigenvalues(densified(to_reference(block))), 2, size);
  const Vector values = best(to_reference(found.eigenvalues), 6, size);
  for (int i = 0; i < 6; ++i) EXPECT_NEAR(size(values[i]), size(expected[i / 3]), 1e-7);
  EXPECT_GT(singular_values(batch_of(found.eigenvectors)[0]).back().real(), 1e-3);
  EXPECT_TRUE(are_among(to_reference(linalg::eigs(3.0 * sparse::eye<double>(300), 4).eigenvalues),
                        Vector(4, 3), 1e-13));
}

template <class T>
void expect_triplets(const Csr<T>& a, const linalg::SingularTriplets<T>& found, bool largest) {
  ASSERT_TRUE(found.report.converged()) << found.report;
  const DenseMatrix host = densified(to_reference(a));
  const int64_t k = found.s.size();
  const Vector all = singular_values(host);
  const auto first = largest ? all.begin() : all.end() - k;
  const double floor = 100 * epsilon<T> * all[0].real();
  const Vector s = to_reference(found.s);
  for (int64_t i = 0; i < k; ++i) {
    EXPECT_NEAR(s[i].real(), first[i].real(), default_rtol<T> * first[i].real() + floor);
  }
  const DenseMatrix u = batch_of(found.u)[0];
  const DenseMatrix v = adjoint(batch_of(found.vh)[0]);
  const DenseMatrix values = reference::on_diagonal(s, k, k);
  const double allowed = default_rtol<T> * frobenius(values) + static_cast<double>(k) * floor;
  EXPECT_LE(frobenius(host * v - u * values), allowed);
  EXPECT_LE(frobenius(adjoint(host) * u - v * values), allowed);
  EXPECT_TRUE(has_orthonormal_columns(u, 100 * epsilon<T>));
  EXPECT_TRUE(has_orthonormal_columns(v, 100 * epsilon<T>));
}

TYPED_TEST(General, SvdsOfTallAndWideMatrices) {
  using T = TypeParam;
  for (const Matrix& given : {noisy(150, 70), noisy(70, 150), noisy(80, 80), noisy(9, 4)}) {
    SCOPED_TRACE(given.rows);
    const auto a = to_device<T>(given);
    expect_triplets(a, linalg::svds(a, 4), true);
    expect_triplets(a, linalg::svds(as_function(a), 4), true);
    expect_triplets(a, linalg::svds(a, 3, {.which = Which::smallest}), false);
  }
}

// Differences along the edges of a square grid. Constants have none.
template <class T>
Csr<T> gradient(int64_t n) {
  std::vector<Triplet> triplets;
  int64_t edge = 0;
  for (int64_t i = 0; i < n * n; ++i) {
    for (const int64_t j : {(i + 1) % n == 0 ? n * n : i + 1, i + n}) {
      if (j >= n * n) continue;
      triplets.insert(triplets.end(), {{edge, i, -1}, {edge, j, 1}});
      ++edge;
    }
  }
  return to_device<T>(reference::from_triplets(edge, n * n, triplets));
}

TYPED_TEST(General, SvdsFindsNullVectors) {
  using T = TypeParam;
  const linalg::SvdsOptions smallest{.which = Which::smallest};
  const auto tall = gradient<T>(10);
  const Csr<T> wide = tall.adjoint();
  const Csr<T> square = matmul(wide, tall);
  const Csr<T> two_parts = sparse::block_diag({gradient<T>(5), gradient<T>(6)});
  for (const Csr<T>& a : {tall, wide, square, two_parts}) {
    for (const int64_t k : {1, 4}) {
      SCOPED_TRACE(testing::Message() << a.shape(0) << " rows, k = " << k);
      expect_triplets(a, linalg::svds(a, k, smallest), false);
    }
  }
  expect_triplets(tall, linalg::svds(as_function(tall), 3, smallest), false);
}

TYPED_TEST(General, SvdsBeyondTheRank) {
  using T = TypeParam;
  Random random;
  for (const int64_t columns : {100, 150}) {
    const Csr<T> full = matmul(to_device<T>(from_dense(40, random.vector(8000))),
                               to_device<T>(from_dense(columns, random.vector(40 * columns))));
    const Csr<T> thin = matmul(to_device<T>(noisy(200, 40)), to_device<T>(noisy(40, columns)));
    for (const Csr<T>& a : {full, thin}) expect_triplets(a, linalg::svds(a, 45), true);
  }
}

TEST(General, SvdsReachesValuesWhoseSquaresAreLost) {
  Vector diagonal(90);
  for (int i = 0; i < 90; ++i) diagonal[i] = i < 3 ? std::pow(1e-5, i) : 1e-12 / i;
  const auto a = to_device<double>(matmul(reference::diagonal_matrix(diagonal), banded_mass(90)));
  expect_triplets(a, linalg::svds(a, 3), true);
  const auto flat = to_device<double>(from_dense(60, Vector(3600, 1)));
  expect_triplets(flat, linalg::svds(flat, 3), true);
  Vector scales(70, 1);
  scales[0] = 1e-5;
  const auto tall = to_device<double>(
      matmul(matmul(noisy(150, 70), reference::diagonal_matrix(scales)), banded_mass(70)));
  expect_triplets(tall, linalg::svds(tall, 2, {.which = Which::smallest}), false);
  EXPECT_ERROR(ValueError, "k must be", linalg::svds(a, 91));
}

}  // namespace
