#include <cusk/dense.hpp>

#include "direct/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::LinAlgError;
using linalg::Trans;

template <class M>
struct SparseLu : testing::Test {
  Random random;
};
TYPED_TEST_SUITE(SparseLu, Matrices);

TYPED_TEST(SparseLu, MatchesTheReference) {
  using T = typename TypeParam::value_type;
  const Matrix flow = rescaled<T>(reference::gallery("convdiff7", 6));
  for (const Matrix& given :
       {rescaled<T>(reference::gallery("poisson5", 15)), flow, shuffled(flow)}) {
    const auto a = load<TypeParam>(given);
    const Matrix own = to_reference(a);
    const auto factors = linalg::splu(a);
    const auto b = random_matrices<T>({1, own.rows, 2}, this->random)(0);
    const auto expect = [&](const Array<T>& x, const Matrix& system) {
      EXPECT_LE(
          reference::relative_error(to_reference(x), solve(system, to_reference(b(slice(), 1)))),
          epsilon<T> + 1e-13);
    };
    expect(linalg::spsolve(a, b(slice(), 1)), own);
    expect(factors.solve(b)(slice(), 1), own);
    expect(factors.matvec(b(slice(), 1)), own);
    expect(factors.solve(b, Trans::transpose)(slice(), 1), transpose(own));
    expect(factors.solve(b, Trans::adjoint)(slice(), 1), conjugate(transpose(own)));
    EXPECT_GE(factors.nnz(), a.nnz());
  }
}

TEST(SparseLu, RefactorsNewValuesAndNewPatterns) {
  const auto a = sparse::gallery::poisson5(12);
  auto factors = linalg::splu(a);
  const auto shared = factors;
  for (const Matrix& next :
       {rescaled<double>(to_reference(a)), shuffled(to_reference(a)), tridiagonal(7)}) {
    const System<double> system(next);
    factors.update(system.a);
    system.x.assign(shared.solve(system.b));
    EXPECT_LE(system.true_residual(), 1e-14);
  }
  EXPECT_ERROR(LinAlgError, "singular", factors.update(to_device<double>(tridiagonal(7, 1, 0, 1))));
  EXPECT_ERROR(ValueError, "last update", shared.solve(ones<double>(7)));
}

TEST(SparseLu, RefinementMakesUpForSmallPivots) {
  const System<double> system(tridiagonal(2000, 1, 3e-3, 1));
  system.x.assign(linalg::spsolve(system.a, system.b));
  const auto sizes = reference::multiply_magnitudes(to_reference(system.a), to_reference(system.x));
  EXPECT_LE(system.true_residual() * norm(system.b).item(),
            2 * epsilon<double> * norm(asarray(sizes)).item());
}

TEST(SparseLu, ASymmetricMatrixKeepsItsFillLow) {
  // With partial pivoting on COLAMD's order, SciPy 1.10 takes 636,000.
  EXPECT_LE(linalg::splu(sparse::gallery::poisson5(100)).nnz(), 450'000);
}

TEST(SparseLu, ADenseRowDoesNotFillTheFactors) {
  constexpr int64_t n = 30'000;
  std::vector<Triplet> row(n);
  for (int64_t j = 0; j < n; ++j) row[j] = {n / 2, j, 1};
  const System<double> system(add(tridiagonal(n, -1, 3, -1), reference::from_triplets(n, n, row)));
  const auto factors = linalg::splu(system.a);
  EXPECT_LE(factors.nnz(), 10 * n);
  system.x.assign(factors.solve(system.b));
  EXPECT_LE(system.true_residual(), 1e-12);
}

TEST(SparseLu, ServesAsAPreconditioner) {
  const System<double> system(reference::gallery("poisson5", 20));
  const Report report = system.solve({.M = linalg::splu(system.a)});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.iterations, 1);
}

TEST(SparseLu, RandomPatternsAreSolvedOrRefused) {
  Random random;
  int solved = 0;
  for (int round = 0; round < 300; ++round) {
    const int64_t n = random.integer(1, 25);
    Matrix a = scattered(n, n, random.integer(0, 7 * n), random);
    if (round % 2 == 1) a = add(a, transpose(a));
    const System<double> system(a);
    // Its entries are integers.
    if (std::abs(determinant(densified(to_reference(system.a)))) > 0.5 &&
        singular_values(densified(to_reference(system.a))).back().real() > 1e-6) {
      system.x.assign(linalg::spsolve(system.a, system.b));
      EXPECT_LE(system.true_residual(), 1e-8) << round;
      ++solved;
    } else {
      EXPECT_ERROR(LinAlgError, "singular", linalg::spsolve(system.a, system.b)) << round;
    }
  }
  EXPECT_GT(solved, 50);
}

TEST(SparseLu, PastItsLimitItNamesTheBytesThatSuffice) {
  const auto needed_by = [](const auto& factor, const std::string& option) {
    std::string message;
    try {
      factor(1000);
    } catch (const OutOfMemoryError& error) {
      message = error.what();
    }
    EXPECT_TRUE(contains(message, "limit of 1000 bytes; raise " + option));
    const std::size_t bytes = std::stoul(message.substr(message.find("need ") + 5));
    EXPECT_NO_THROW(factor(bytes));
    EXPECT_THROW(factor(bytes - 1), OutOfMemoryError);
    return bytes;
  };
  const auto grid = sparse::gallery::poisson5(20);
  const auto in_splu = [&](const Csr<double>& a) {
    return needed_by([&](std::size_t limit) { linalg::splu(a, {.memory_limit = limit}); },
                     "memory_limit");
  };
  const auto in_solver = [&](const LinearOperator<double>& a) {
    return needed_by(
        [&](std::size_t limit) {
          Solver(a, {.method = Method::direct, .direct_memory_limit = limit});
        },
        "direct_memory_limit");
  };
  EXPECT_EQ(in_splu(grid), in_solver(grid));
  EXPECT_GT(in_splu(to_device<double>(shuffled(to_reference(grid)))), in_splu(grid));
  EXPECT_EQ(in_solver(grid.to_dense()), sizeof(double) * 400 * 400);
  EXPECT_ERROR(OutOfMemoryError, "need at least",
               linalg::splu(sparse::gallery::poisson5(700), {.memory_limit = 1000}));
}

TEST(SparseLu, NamesWhatItRefuses) {
  const auto a = sparse::gallery::poisson5(50);
  const auto of = [](const Vector& elements) { return to_device<double>(from_dense(2, elements)); };
  EXPECT_ERROR(LinAlgError, "column 1 has no pivot", linalg::splu(of({1, 0, 2, 0})));
  EXPECT_ERROR(ValueError, "A[1, 0] is NaN", linalg::splu(of({1, 0, not_a_number, 1})));
  EXPECT_ERROR(ShapeError, "square", linalg::splu(of({1, 2})));
  EXPECT_ERROR(ShapeError, "b has shape (3,)", linalg::spsolve(a, ones<double>(3)));
  EXPECT_ERROR(ValueError, "b[0] is NaN", linalg::spsolve(a, full<double>(2500, not_a_number)));
  EXPECT_ERROR(OutOfMemoryError, "limit of 1500000 bytes",
               linalg::splu(a, {.memory_limit = 1'500'000}));
  EXPECT_EQ(linalg::spsolve(sparse::eye<double>(0), zeros<double>({0, 5})).shape(), Shape(0, 5));
}

}  // namespace
