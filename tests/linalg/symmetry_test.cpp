// One test of symmetry serves is_hermitian, the solvers, the eigensolvers and LU.

#include "linalg/systems.hpp"
#include "sparse/noisy.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class M>
struct Symmetry : testing::Test {};
TYPED_TEST_SUITE(Symmetry, Matrices);

TYPED_TEST(Symmetry, TellsRoundingFromBadScaling) {
  using T = typename TypeParam::value_type;
  // The larger grid is past the entries that are looked at first.
  for (const int64_t edge : {6, 120}) {
    for (const auto& [name, matrix, is_symmetric] : symmetry_cases(edge, epsilon<T>)) {
      SCOPED_TRACE(name);
      const auto a = load<TypeParam>(matrix);
      EXPECT_EQ(sparse::is_symmetric(a, {.up_to_rounding = true}), is_symmetric);
      const auto turned = load<TypeParam>(rescaled<T>(matrix));
      EXPECT_EQ(sparse::is_hermitian(turned, {.up_to_rounding = true}), is_symmetric);
      const Report report = Solver<T>(turned, {.precond = Precond::none, .maxiter = 1})
                                .solve(ones<T>(matrix.rows), zeros<T>(matrix.rows));
      EXPECT_EQ(report.method != Method::gmres, is_symmetric) << report;
    }
  }
}

TEST(Symmetry, ANaNIsNotRounding) {
  EXPECT_FALSE(is_symmetric(to_device<double>(from_dense(2, {1, not_a_number, 1, 1})),
                            {.up_to_rounding = true}));
}

TEST(Symmetry, ANoisySaddlePointGetsMinresAndLanczos) {
  const System<double> system(with_noise(constrained(reference::gallery("poisson5", 10)), 1e-16));
  const Report report = system.solve({.precond = Precond::none});
  EXPECT_EQ(report.method, Method::minres);
  EXPECT_LE(system.true_residual(), 1e-8);
  EXPECT_TRUE(linalg::eigsh(system.a, 2).report.converged());
}

TEST(Symmetry, NoiseDoesNotCostLuItsSymmetricOrdering) {
  const Matrix grid = reference::gallery("poisson5", 110);
  for (const Matrix& clean : {grid, constrained(grid)}) {
    for (const double size : {1e-16, 1e-10}) {
      const Matrix noise =
          reference::from_triplets(clean.rows, clean.rows, {{7, 9, size}, {500, 502, size}});
      const System<double> system(reference::add(clean, noise));
      const auto factors = linalg::splu(system.a);
      const auto of_clean = linalg::splu(to_device<double>(clean));
      EXPECT_LE(factors.nnz(), of_clean.nnz() * 6 / 5);
      EXPECT_EQ(factors.factored_on(), of_clean.factored_on());
      system.x.assign(factors.matvec(system.b));
      EXPECT_LE(system.true_residual(), 1e-11);
    }
  }
}

}  // namespace
