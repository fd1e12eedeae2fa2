// Operators that are made of others, and solvers and factors as operators.

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::block_operator;

// A random matrix, rounded to T so that the device and the reference hold the same entries.
template <class T>
Matrix dense_sample(Random& random, std::int64_t rows, std::int64_t columns) {
  return to_reference(to_device<T>(from_dense(columns, random.vector(rows * columns))));
}

Matrix adjoint_of(const Matrix& a) { return reference::conjugate(reference::transpose(a)); }

template <class T>
void expect_entries(const LinearOperator<T>& a, const Matrix& expected, double roundings = 20) {
  const auto in_full = [](const Matrix& m) {
    const auto zero = reference::scale(0, from_dense(m.columns, Vector(m.rows * m.columns, 1)));
    return reference::add(m, zero);
  };
  const double tolerance = roundings * epsilon<T>;
  EXPECT_TRUE(same_matrix(entries_of(a), in_full(expected), tolerance));
  EXPECT_TRUE(same_matrix(entries_of(a.adjoint()), in_full(adjoint_of(expected)), tolerance));
}

template <class T>
LinearOperator<T> as_function(const sparse::Csr<T>& a) {
  return {a.shape(), [a](const Array<const T>& x) { return matmul(a, x); }};
}

template <class T>
class Composites : public testing::Test {};
TYPED_TEST_SUITE(Composites, Scalars);

TYPED_TEST(Composites, SumsScalingsAndProductsMatchTheReference) {
  using T = TypeParam;
  using reference::add;
  using reference::scale;
  Random random;
  const Matrix a = dense_sample<T>(random, 5, 7);
  const Matrix b = dense_sample<T>(random, 5, 7);
  const Matrix c = dense_sample<T>(random, 7, 3);
  const LinearOperator<T> first = to_device<T>(a);
  const sparse::Csr<T> second = to_device<T>(b);
  const T factor = narrow<T>({0.5, -2});

  expect_entries(first + second, add(a, b));
  expect_entries(second.to_dense() - first, add(b, scale(-1, a)));
  expect_entries(factor * first + first * 2, scale(Complex(factor) + 2.0, a));
  expect_entries(-first / factor, scale(-1.0 / Complex(factor), a));
  expect_entries(matmul(first + second, to_device<T>(c)), reference::matmul(add(a, b), c));
  expect_entries(matmul(second, first.adjoint()) - factor * linalg::identity_operator<T>(5),
                 add(reference::matmul(b, adjoint_of(a)),
                     reference::diagonal_matrix(Vector(5, -Complex(factor)))));
}

TYPED_TEST(Composites, BlocksMatchTheReference) {
  using T = TypeParam;
  Random random;
  const Matrix a = dense_sample<T>(random, 3, 5);
  const Matrix b = dense_sample<T>(random, 3, 1);
  const Matrix c = dense_sample<T>(random, 2, 4);
  const Matrix d = dense_sample<T>(random, 2, 1);
  std::vector<Triplet> all = reference::triplets_of(a);
  for (const auto& more : {reference::triplets_of(b, 0, 9), reference::triplets_of(c, 3, 5),
                           reference::triplets_of(d, 3, 9)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  expect_entries(block_operator<T>({{to_device<T>(a), {}, to_device<T>(b)},
                                    {{}, to_device<T>(c).to_dense(), to_device<T>(d)}}),
                 reference::from_triplets(5, 10, all));
}

TYPED_TEST(Composites, SolversAndFactorsAreInverses) {
  using T = TypeParam;
  const Matrix identity = reference::diagonal_matrix(Vector(9, 1));
  const auto a = to_device<T>(rescaled<T>(tridiagonal(9, -1, 4, -2)));
  const auto definite = to_device<T>(rescaled<T>(tridiagonal(9, -1, 4, -1)));
  expect_entries(matmul(Solver(a), a), identity, 100);
  expect_entries(matmul(linalg::splu(a), a), identity, 100);
  expect_entries(matmul(a, linalg::lu_factor(a.to_dense())), identity, 100);
  expect_entries(matmul(linalg::cho_factor(definite.to_dense()), definite), identity, 100);
}

TEST(Composite, SolvesASaddlePointByItsSchurComplement) {
  const Matrix k = reference::gallery("poisson5", 8);
  const auto constraints = to_device<double>(tridiagonal(64, 0, 1, -1))(slice(0, 60, 3));
  const LinearOperator<double> b = constraints;
  const auto saddle = block_operator<double>({{to_device<double>(k), b.adjoint()}, {b, {}}});
  const auto inverse_of_k = linalg::splu(to_device<double>(k));
  const auto schur = matmul(b, matmul(inverse_of_k, b.adjoint()));
  const Solver inverse_of_schur(schur, {.method = Method::cg, .rtol = 1e-13});

  // With this M, the product has three eigenvalues.
  const auto m = block_operator<double>({{inverse_of_k, {}}, {{}, inverse_of_schur}});
  const Vector rhs = Random().vector(84);
  const auto [x, report] = linalg::minres(saddle, to_device<double>(rhs), {.M = m});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.iterations, 3);
  EXPECT_LE(reference::relative_residual(entries_of(saddle), to_reference(x),
                                         to_reference(to_device<double>(rhs))),
            1e-8);
}

TEST(Composite, ARecordedSolveFollowsItsOperands) {
  System<double> system(reference::gallery("poisson5", 10));
  const auto shifted = system.a + 0.5 * linalg::identity_operator<double>(100);
  linalg::Preconditioner jacobi(system.a, Precond::jacobi);
  Solver solver(shifted, {.method = Method::cg, .M = 2.0 * jacobi});
  for (int step = 0; step < 2; ++step) {
    system.x.assign(0.0);
    const Report report = solver.solve(system.b, system.x);
    EXPECT_TRUE(report.converged()) << report;
    const Matrix whole = add(to_reference(system.a), reference::diagonal_matrix(Vector(100, 0.5)));
    EXPECT_LE(reference::relative_residual(whole, to_reference(system.x), to_reference(system.b)),
              1e-8);
    // Another pattern, and so other arrays.
    system.a += matmul(system.a, system.a);
    jacobi.update(system.a);
  }
}

TEST(Composite, ASolverSharesItsSetUpAndOutlivesItsHandle) {
  const System<double> system(tridiagonal(20));
  std::optional<Solver<double>> solver(system.a);
  const LinearOperator<double> inverse = *solver;
  const Vector before = to_reference(inverse.matvec(system.b));
  solver->update(2.0 * system.a);
  solver.reset();
  const Array<double> after = 2.0 * inverse.matvec(system.b);
  EXPECT_LE(reference::relative_error(to_reference(after), before), 1e-12);
}

TEST(Composite, ASolverFailsLoudlyUnlessItsIterationsAreLimited) {
  const System<double> system(reference::gallery("poisson5", 20));
  const LinearOperator<double> failing = Solver(-system.a, {.method = Method::cg});
  EXPECT_ERROR(linalg::LinAlgError, "serves as an operator failed: cg", failing.matvec(system.b));

  const Report plain = system.solve({.method = Method::cg});
  system.x.assign(0.0);
  const Report nested = system.solve({.M = Solver(system.a, {.method = Method::cg, .maxiter = 8})});
  EXPECT_TRUE(nested.converged()) << nested;
  EXPECT_EQ(nested.method, Method::fcg);
  EXPECT_LT(nested.iterations, plain.iterations / 4);
}

TEST(Composite, ErrorsNameTheirCause) {
  const auto small = to_device<double>(tridiagonal(3));
  const LinearOperator<double> a = small;
  const LinearOperator<double> b = to_device<double>(tridiagonal(4));
  EXPECT_ERROR(ShapeError, "(3, 3) and (4, 4) cannot be added", a + b);
  EXPECT_ERROR(ShapeError, "(3, 3) and (4, 4) cannot be multiplied", matmul(a, b));
  EXPECT_ERROR(ShapeError, "row 0 have both 3 and 4 rows", block_operator<double>({{a, b}}));
  EXPECT_ERROR(ShapeError, "row 1 has 1 blocks", block_operator<double>({{a, a}, {a}}));
  EXPECT_ERROR(ValueError, "column 1 are empty", block_operator<double>({{a, {}}, {a, {}}}));
  EXPECT_ERROR(ValueError, "at least one block", block_operator<double>({}));
  EXPECT_ERROR(ShapeError, "-1 rows", linalg::identity_operator<double>(-1));
  EXPECT_ERROR(ValueError, "no rmatvec", (a + as_function(small)).adjoint());
  EXPECT_ERROR(ShapeError, "(1, 3, 3)", a + linalg::lu_factor(small.to_dense()(newaxis)));

  linalg::Preconditioner jacobi(a, Precond::jacobi);
  const auto sum = a + jacobi;
  jacobi.update(b);
  EXPECT_ERROR(ShapeError, "but now has (4, 4)", sum.matvec(ones<double>(3)));
}

}  // namespace
