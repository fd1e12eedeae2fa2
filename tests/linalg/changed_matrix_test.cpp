// Operators and solvers whose matrix changes after they were made.

#include <functional>

#include <cusk/dense.hpp>

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

const std::vector<linalg::SolverOptions>& some_solvers() {
  static const std::vector<linalg::SolverOptions> all{
      {}, {.method = Method::cg}, {.precond = Precond::ilu0}, {.method = Method::lsmr}};
  return all;
}

template <class T>
void expect_solves(Solver<T>& solver, const Matrix& a) {
  const auto b = to_device<T>(Random().vector(a.rows));
  const auto x = zeros<T>(a.rows);
  const Report report = solver.solve(b, x);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(reference::relative_residual(a, to_reference(x), to_reference(b)), 10 * default_rtol<T>)
      << report;
}

template <class M>
struct ChangedMatrix : testing::Test {};
TYPED_TEST_SUITE(ChangedMatrix, Matrices);

TYPED_TEST(ChangedMatrix, ASolverFollowsEveryChangeOfItsCsr) {
  using T = typename TypeParam::value_type;
  constexpr int64_t n = 64;
  const auto mass = load<TypeParam>(tridiagonal(n, 1, 6, 1));
  const auto wider = load<TypeParam>(reference::gallery("poisson5", 8));
  const std::vector<std::function<void(TypeParam&)>> changes{[&](TypeParam& a) { a += mass; },
                                                             [&](TypeParam& a) { a += wider; },
                                                             [&](TypeParam& a) { a -= wider; },
                                                             [](TypeParam& a) {
                                                               a.eliminate_zeros();
                                                               a *= T(2);
                                                             },
                                                             [](TypeParam& a) {
                                                               a.setdiag(T(1), 5);
                                                               a.setdiag(T(1), -5);
                                                             }};
  for (const linalg::SolverOptions& options : some_solvers()) {
    auto a = load<TypeParam>(tridiagonal(n, -1, 4, -1));
    const LinearOperator<T> product(a);
    Solver<T> solver(a, options);
    for (const auto& change : changes) {
      change(a);
      expect_solves(solver, to_reference(a));
      EXPECT_EQ(product.matvec(ones<T>(n)).to_vector(), matmul(a, ones<T>(n)).to_vector());
    }
  }
}

TYPED_TEST(ChangedMatrix, ASolverFollowsTheValuesOfOtherFormats) {
  using T = typename TypeParam::value_type;
  const auto first = load<TypeParam>(rescaled<T>(tridiagonal(60, -1, 4, -1)));
  const auto next = load<TypeParam>(rescaled<T>(tridiagonal(60, 1, 9, 1)));
  const auto expect_follows = [&](const auto& convert) {
    for (const linalg::SolverOptions& options : some_solvers()) {
      const auto a = convert(first);
      Solver<T> solver(a, options);
      expect_solves(solver, to_reference(a.to_csr()));
      a.data().assign(convert(next).data());
      expect_solves(solver, to_reference(a.to_csr()));
    }
  };
  expect_follows([](const TypeParam& a) { return a.to_csc(); });
  expect_follows([](const TypeParam& a) { return a.to_bsr({3, 2}); });
  // Unsorted, with repeats.
  expect_follows([](const TypeParam& a) {
    const auto once = a.to_coo();
    return sparse::Coo(a.shape(), flip(tile(once.row(), {2})), flip(tile(once.col(), {2})),
                       flip(tile(once.data(), {2})));
  });
}

TEST(ChangedMatrix, ASolverFollowsADenseMatrix) {
  for (const linalg::SolverOptions& options : some_solvers()) {
    const Array<double> a = to_device<double>(tridiagonal(40, -1, 4, -1)).to_dense();
    Solver<double> solver(a, options);
    a += eye<double>(40);
    expect_solves(solver, tridiagonal(40, -1, 5, -1));
  }
}

TEST(ChangedMatrix, ASolverFollowsAHandleThatWasMovedFrom) {
  auto a = to_device<double>(tridiagonal(40, -1, 4, -1));
  const auto moved = std::move(a);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): it stays usable
  Solver solver(a);
  a += moved;
  expect_solves(solver, tridiagonal(40, -2, 8, -2));
}

TEST(ChangedMatrix, MultigridFollowsANewPattern) {
  auto a = sparse::gallery::poisson7(24);
  Solver solver(a, {.precond = Precond::amg});
  a += sparse::gallery::poisson27(24);
  expect_solves(solver, to_reference(a));
}

TEST(ChangedMatrix, OperandsThatWereHandedOverEarlierFollowToo) {
  auto a = to_device<double>(tridiagonal(50));
  auto m = sparse::eye<double>(50);
  const LinearOperator<double> operand(a);
  const linalg::EigsOptions options{.M = m};
  linalg::Preconditioner jacobi(operand, Precond::jacobi);
  a += 2.0 * m;
  m += m;
  EXPECT_NEAR(linalg::eigsh(operand, 1, options).eigenvalues.item(),
              2 + std::cos(std::numbers::pi / 51), 1e-7);
  jacobi.update(operand);
  EXPECT_EQ(jacobi.matvec(ones<double>(50)).to_vector(), std::vector(50, 0.25));
}

TEST(ChangedMatrix, OtherHandlesAndTheirSolversKeepTheOldMatrix) {
  const Matrix old = tridiagonal(30, -1, 4, -1);
  const auto stiffness = to_device<double>(old);
  Solver of_stiffness(stiffness);
  auto a = stiffness;
  Solver of_sum(a);
  a += sparse::eye<double>(30);
  EXPECT_MATRIX(stiffness, old);
  expect_solves(of_stiffness, old);

  a = to_device<double>(tridiagonal(30, 1, 9, 1));
  a += a;
  expect_solves(of_sum, tridiagonal(30, -1, 5, -1));
}

TEST(ChangedMatrix, ASolverFollowsThroughAParameterAndAMove) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  const auto solver_for = [](Csr<double> a) { return Solver(a); };
  std::vector all{to_device<double>(tridiagonal(30, -1, 4, -1))};
  Solver solver = solver_for(all[0]);
  all.insert(all.begin(), 100, Csr<double>());
  all.back() += sparse::eye<double>(30);
  expect_solves(solver, tridiagonal(30, -1, 5, -1));
}

}  // namespace
