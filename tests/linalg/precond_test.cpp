#include <bit>

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;
using linalg::Preconditioner;

template <class T>
class Preconds : public testing::Test {};
TYPED_TEST_SUITE(Preconds, Scalars, );

template <class T, class Index>
void expect_entries(const sparse::Csr<T, Index>& a, Precond kind,
                    const linalg::PrecondOptions& options, const Matrix& expected) {
  // It is first made from other values, so that this tests the update too.
  Preconditioner<T> m(a * 3, kind, options);
  m.update(a);
  EXPECT_TRUE(same_matrix(entries_of(m), expected, 500 * epsilon<T>)) << kind;
}

template <class T, class Index>
void expect_general_kinds(const Matrix& given) {
  const auto a = to_device<T, Index>(given);
  const Matrix host = to_reference(a);
  const auto colors = greedy_coloring(a).labels.to_vector();
  expect_entries(a, Precond::jacobi, {}, reference::block_jacobi(host, 1));
  for (const int64_t size : {2, 5, 32}) {
    expect_entries(a, Precond::block_jacobi, {.block_size = size},
                   reference::block_jacobi(host, size));
  }
  expect_entries(a, Precond::sgs, {},
                 reference::symmetric_gauss_seidel(host, {colors.begin(), colors.end()}));
  expect_entries(a, Precond::ilu0, {}, reference::ilu0(host));
  expect_entries(a, Precond::ilu0, {.shift = 0.25}, reference::ilu0(host, 0.25));
}

TYPED_TEST(Preconds, MatchTheReference) {
  using T = TypeParam;
  Random random;
  expect_general_kinds<T, int64_t>(rescaled<T>(
      reference::add(scattered(70, 70, 500, random), reference::diagonal_matrix(Vector(70, 25)))));
  for (const Matrix& given :
       {reference::gallery("fem15", 4), reference::gallery("elasticity", 3), arrow(45)}) {
    const auto a = to_device<T>(rescaled<T>(given));
    const Matrix host = to_reference(a);
    expect_general_kinds<T, int32_t>(host);
    expect_entries(a, Precond::ic0, {.shift = 0.125}, reference::ic0(host, 0.125));
    expect_entries(a, Precond::fsai, {}, reference::fsai(host));
  }
}

TYPED_TEST(Preconds, ChebyshevIsThePolynomialOfItsInterval) {
  using T = TypeParam;
  const auto a = to_device<T>(tridiagonal(40));
  const auto narrow_spectrum = to_device<T>(tridiagonal(40, -1, 8, -1));
  for (const int degree : {1, 2, 5}) {
    expect_entries(a, Precond::chebyshev, {.degree = degree},
                   reference::chebyshev(to_reference(a), degree, 2.0 / (1 + degree * degree), 2));
    expect_entries(narrow_spectrum, Precond::chebyshev, {.degree = degree},
                   reference::chebyshev(to_reference(narrow_spectrum), degree, 0.75, 1.25));
  }
}

TEST(Preconds, SaveIterationsOverJacobi) {
  const auto a = sparse::gallery::poisson7(32);
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto iterations = [&](Precond precond) {
    const Report report = linalg::cg(a, b, {.precond = precond}).report;
    EXPECT_TRUE(report.converged()) << report;
    return report.iterations;
  };
  const int64_t jacobi = iterations(Precond::jacobi);
  for (const Precond kind :
       {Precond::sgs, Precond::ilu0, Precond::ic0, Precond::fsai, Precond::chebyshev}) {
    EXPECT_LE(4 * iterations(kind), 3 * jacobi) << kind;
  }
}

// Gershgorin's bound is far too high here, and the power steps must find the top.
TEST(Preconds, ChebyshevEstimatesTheSpectrum) {
  const System<double> system(reference::gallery("elasticity", 5));
  const Report jacobi = system.solve({.precond = Precond::jacobi});
  system.x.assign(0);
  const Report report =
      system.solve({.precond = Precond::chebyshev, .precond_options = {.degree = 4}});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LT(report.condition_estimate.value_or(infinity),
            jacobi.condition_estimate.value_or(0) / 10);
}

TEST(Preconds, IncompleteFactorsAreExactWithoutFill) {
  const System<double> system(tridiagonal(3000, -1, 2.5, -1.25));
  EXPECT_EQ(system.solve({.precond = Precond::ilu0}).iterations, 1);
  const auto backwards = slice(none, none, -1);
  const auto dense_last = to_device<double>(arrow(3000))(backwards, backwards);
  EXPECT_EQ(linalg::cg(dense_last, system.b, {.precond = Precond::ic0}).report.iterations, 1);
}

TEST(Preconds, BlockJacobiPivotsAndFindsTheBlocks) {
  const Matrix block = from_dense(3, {1e-20, 1, 2, 1, 1e-20, 3, 4, 5, 1e-20});
  const auto a = to_device<double>(reference::kron(tridiagonal(5), block));
  EXPECT_TRUE(same_matrix(entries_of(Preconditioner(a, Precond::block_jacobi)),
                          reference::block_jacobi(to_reference(a), 3), 1e-14));
}

TEST(Preconds, NameTheRowOfABadPivot) {
  const Matrix absent = reference::without_zeros(from_dense(3, {0, 1, 2, 1, 4, 0, 2, 0, 5}));
  for (const Matrix& a : {absent, reference::add(absent, tridiagonal(3, 0, 0, 0))}) {
    const System<double> system(a, {8, 9, 17});
    for (const Precond kind : all_preconds) {
      if (kind == Precond::none) continue;
      EXPECT_ERROR(LinAlgError, "row 0",
                   system.solve({.precond = kind, .precond_options = {.block_size = 1}}));
    }
    EXPECT_TRUE(system.solve({.method = Method::gmres}).converged());
    EXPECT_LE(reference::relative_error(to_reference(system.x), {1, 2, 3}), 1e-14);
    system.x.assign(0);
    EXPECT_TRUE(
        system.solve({.precond = Precond::ilu0, .precond_options = {.shift = 0.1}}).converged());
  }
  const auto singular = to_device<float>(tridiagonal(6, 1, 1, 1));
  EXPECT_ERROR(LinAlgError, "row 1: it is zero", Preconditioner(singular, Precond::ilu0));
  EXPECT_ERROR(LinAlgError, "row 1: its block of 2",
               Preconditioner(singular, Precond::block_jacobi, {.block_size = 2}));
  const auto indefinite = to_device<double>(tridiagonal(6, 2, 1, 2));
  EXPECT_ERROR(LinAlgError, "row 1: it is not positive", Preconditioner(indefinite, Precond::ic0));
  EXPECT_ERROR(LinAlgError, "row 1", Preconditioner(indefinite, Precond::fsai));
  EXPECT_NO_THROW(Preconditioner(indefinite, Precond::ic0, {.shift = 4}));
  EXPECT_ERROR(LinAlgError, "not symmetric, as ic0 needs",
               Preconditioner(to_device<double>(tridiagonal(3, -1, 4, -2)), Precond::ic0));
}

TEST(Preconds, TakeEmptyMatricesAndAnyNan) {
  const auto all_bits = std::bit_cast<double>(~std::uint64_t{0});
  for (const Precond kind : all_preconds) {
    if (kind == Precond::none) continue;
    EXPECT_EQ(Preconditioner(sparse::eye(0), kind).matvec(zeros<double>(0)).size(), 0);
    const System<double> system(tridiagonal(40));
    const Preconditioner m(system.a, kind);
    EXPECT_TRUE(std::isnan(m.matvec(full(40, all_bits))(39).item()));
    system.a.data()(3) = all_bits;
    EXPECT_EQ(system.solve({.precond = kind}).status, Status::not_finite) << kind;
  }
}

TEST(Preconds, ServeBesideAFunctionAndFollowTheirOwnUpdates) {
  const System<double> system(reference::gallery("convdiff7", 6));
  const LinearOperator<double> jacobian(
      system.a.shape(), [&](const auto& x, const auto& y) { matmul(system.a, x, y); },
      {.recordable = true});
  for (const Precond kind : {Precond::jacobi, Precond::chebyshev, Precond::ilu0}) {
    Preconditioner m(sparse::eye(216), kind);
    Solver solver(jacobian, {.method = Method::gmres, .M = m});
    system.x.assign(0);
    EXPECT_TRUE(solver.solve(system.b, system.x).converged());
    EXPECT_ERROR(LinAlgError, "row 0", m.update(sparse::eye(216) * 0));
    EXPECT_ERROR(ValueError, "last update failed", solver.solve(system.b, system.x));
    m.update(system.a);
    system.x.assign(0);
    const Report report = solver.solve(system.b, system.x);
    system.x.assign(0);
    EXPECT_EQ(report.iterations,
              system.solve({.method = Method::gmres, .precond = kind}).iterations)
        << kind;
  }
}

}  // namespace
