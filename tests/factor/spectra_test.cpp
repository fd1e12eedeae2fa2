// Eigenvalues and singular values of dense matrices.

#include <cusk/dense.hpp>

#include "factor/checks.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
struct Spectra : testing::Test {
  Random random;
};
TYPED_TEST_SUITE(Spectra, Scalars);

template <class T>
void expect_right_svd(const Array<T>& a) {
  const int64_t m = a.shape(-2);
  const int64_t n = a.shape(-1);
  const int64_t k = std::min(m, n);
  const double tolerance = rounding<T>(std::max(m, n));
  const Batch given = batch_of(a);
  for (const bool is_full : {true, false}) {
    const auto parts = linalg::svd(a, {.full_matrices = is_full});
    const Batch u = batch_of(parts.u);
    const Batch vh = batch_of(parts.vh);
    const Batch s = diagonals_of(parts.s, is_full ? m : k, is_full ? n : k);
    for (std::size_t i = 0; i < given.size(); ++i) {
      EXPECT_TRUE(is_near(u[i] * s[i] * vh[i], given[i], tolerance));
      EXPECT_TRUE(has_orthonormal_columns(u[i], tolerance));
      EXPECT_TRUE(has_orthonormal_columns(adjoint(vh[i]), tolerance));
    }
  }
  const Batch alone = split(to_reference(linalg::svdvals(a)), 1, k);
  for (std::size_t i = 0; i < given.size(); ++i) {
    EXPECT_TRUE(is_near(alone[i], {1, k, singular_values(given[i])}, tolerance));
  }
}

TYPED_TEST(Spectra, SvdOfAnyShapeAndRank) {
  using T = TypeParam;
  for (const Size size : any_sizes) {
    SCOPED_TRACE(to_string(size));
    const auto a = random_matrices<T>(size, this->random);
    if (size.count > 2) {
      a(1) = T(0);
      a(2) = T(3);
    }
    expect_right_svd(a);
  }
}

template <class T>
void expect_right_eigh(const Array<T>& a, const Batch& b, const linalg::Eigh<T>& found,
                       const Array<detail::Real<T>>& alone) {
  const int64_t n = a.shape(-1);
  const Batch given = batch_of(a);
  const Batch v = batch_of(found.eigenvectors);
  const Batch w = diagonals_of(found.eigenvalues, n, n);
  const Batch w_alone = diagonals_of(alone, n, n);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const DenseMatrix& mass = b[i % b.size()];
    // The mass's least eigenvalue is about one.
    const double tolerance = rounding<T>(n) * std::sqrt(one_norm(mass));
    const DenseMatrix expected =
        reference::on_diagonal(hermitian_eigenvalues(given[i], mass), n, n);
    EXPECT_TRUE(is_near(w[i], expected, tolerance));
    EXPECT_TRUE(is_near(w_alone[i], expected, tolerance));
    EXPECT_TRUE(solves(given[i], v[i], mass * v[i] * w[i], tolerance));
    EXPECT_TRUE(is_near(adjoint(v[i]) * mass * v[i], identity(n), tolerance));
  }
}

TYPED_TEST(Spectra, EighAlsoGeneralized) {
  using T = TypeParam;
  for (const Size size : square_sizes) {
    SCOPED_TRACE(to_string(size));
    Batch hermitian = batch_of(random_matrices<T>(size, this->random));
    for (DenseMatrix& one : hermitian) one = one + adjoint(one);
    if (size.count > 2) hermitian[1] = 3 * identity(size.rows);
    const auto a = to_device<T>(hermitian);
    const Array<T> upper = a.copy();
    if (size.rows > 1) upper(slice(), -1, 0) = T(not_a_number);
    expect_right_eigh(a, {identity(size.rows)}, linalg::eigh(a),
                      linalg::eigvalsh(upper, {.lower = false}));
    const auto b = definite_matrices<T>(size, this->random);
    expect_right_eigh(a, batch_of(b), linalg::eigh(a, b), linalg::eigvalsh(a, b));
    expect_right_eigh(a, batch_of(b(0)), linalg::eigh(a, b(0)), linalg::eigvalsh(a, b(0)));
  }
}

TYPED_TEST(Spectra, EigOfGeneralMatrices) {
  using T = TypeParam;
  for (const Size size : {Size{1, 1, 1}, Size{4, 2, 2}, Size{3, 9, 9}, Size{1, 50, 50}}) {
    SCOPED_TRACE(to_string(size));
    const int64_t n = size.rows;
    const auto a = random_matrices<T>(size, this->random);
    const auto found = linalg::eig(a);
    const Batch given = batch_of(a);
    const Batch v = batch_of(found.eigenvectors);
    const Batch w = diagonals_of(found.eigenvalues, n, n);
    const Batch alone = split(to_reference(linalg::eigvals(a)), 1, n);
    for (int64_t i = 0; i < size.count; ++i) {
      EXPECT_TRUE(solves(given[i], v[i], v[i] * w[i], rounding<T>(n)));
      const DenseMatrix overlaps = adjoint(v[i]) * v[i];
      for (int64_t j = 0; j < n; ++j) EXPECT_NEAR(overlaps(j, j).real(), 1, rounding<T>(n));
      // By Bauer and Fike's bound.
      EXPECT_TRUE(
          are_among(alone[i].elements, eigenvalues(given[i]),
                    rounding<T>(n) * frobenius(given[i]) * frobenius(solve(v[i], identity(n)))));
    }
  }
}

TYPED_TEST(Spectra, LeastSquaresTakeTheLeastNorm) {
  using T = TypeParam;
  for (const Size size : any_sizes) {
    SCOPED_TRACE(to_string(size));
    const int64_t shorter = std::min(size.rows, size.columns);
    const int64_t rank = (shorter + 1) / 2;
    // Repeated lines keep the rank exact in any precision.
    const auto a = random_matrices<T>(size, this->random);
    const Array<T> tall = size.rows < size.columns ? swapaxes(a, 1, 2) : a;
    tall(ellipsis, slice(rank, none)) = tall(ellipsis, slice(shorter - rank));
    const auto b = random_matrices<T>({size.count, size.rows, 2}, this->random);

    const auto found = linalg::lstsq(a, b);
    EXPECT_EQ(found.rank.to_vector(), std::vector(size.count, rank));
    EXPECT_EQ(linalg::matrix_rank(a).to_vector(), std::vector(size.count, rank));
    const Batch given = batch_of(a);
    const Batch sides = batch_of(b);
    const Batch x = batch_of(found.x);
    const Batch inverses = batch_of(linalg::pinv(a));
    const Vector residuals = to_reference(found.residuals);
    for (int64_t i = 0; i < size.count; ++i) {
      const DenseMatrix inverse = pseudo_inverse(given[i], 1e-10);
      const double tolerance = rounding<T>(size.rows) * frobenius(given[i]) * frobenius(inverse);
      EXPECT_TRUE(is_near(inverses[i], inverse, tolerance));
      EXPECT_LE(frobenius(x[i] - inverse * sides[i]),
                tolerance * frobenius(inverse) * frobenius(sides[i]));
      EXPECT_NEAR(std::sqrt((residuals[2 * i] + residuals[2 * i + 1]).real()),
                  frobenius(given[i] * inverse * sides[i] - sides[i]),
                  tolerance * frobenius(sides[i]));
    }
  }
}

TEST(Spectra, TolerancesSetTheRank) {
  const auto a = diag(asarray<double>({10, 1e-3, 1e-9}));
  EXPECT_EQ(linalg::matrix_rank(a).item(), 3);
  EXPECT_EQ(linalg::matrix_rank(a, {.atol = 2e-4}).item(), 2);
  EXPECT_EQ(linalg::matrix_rank(a, {.rtol = 2e-4}).item(), 1);
  EXPECT_EQ(linalg::svd(a).solve(ones<double>(3), {.rtol = 2e-4}).to_vector(),
            (std::vector<double>{0.1, 0, 0}));
}

TEST(Spectra, ExtremeScalesDoNotOverflow) {
  Random random;
  for (const Size size : {Size{4, 6, 6}, Size{1, 40, 40}}) {
    const auto a = definite_matrices<double>(size, random);
    const Batch expected = split(to_reference(linalg::svdvals(a)), 1, size.rows);
    for (const double scale : {1e-290, 1e290}) {
      SCOPED_TRACE(to_string(size) + std::to_string(std::log10(scale)));
      const Array<double> scaled = a * scale;
      for (const Array<double>& values :
           {linalg::svdvals(scaled), linalg::eigvalsh(scaled)(ellipsis, slice(none, none, -1)),
            linalg::svdvals(linalg::qr(scaled).r)}) {
        const Batch found = split(to_reference(values), 1, size.rows);
        EXPECT_TRUE(
            is_near((1 / scale) * found.back(), expected.back(), rounding<double>(size.rows)));
      }
    }
  }
}

}  // namespace
