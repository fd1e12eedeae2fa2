// Mass matrices that are only semidefinite, or nearly so, as lumped masses are.

#include <numbers>

#include <cusk/dense.hpp>

#include "accuracy/systems.hpp"
#include "eigen/pairs.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Which;

// 40 kg for each metre.
Matrix lumped_masses(int64_t elements, double on_rotations) {
  Vector masses(2 * elements, on_rotations);
  for (int64_t i = 0; i < elements; ++i) masses[2 * i] = 400 / static_cast<double>(elements);
  masses[2 * elements - 2] /= 2;
  return reference::diagonal_matrix(masses);
}

template <class Pairs>
void expect_values(const Pairs& found, const Vector& expected) {
  ASSERT_TRUE(found.report.converged()) << found.report;
  const Vector values = to_reference(found.eigenvalues);
  ASSERT_EQ(values.size(), expected.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    EXPECT_LE(std::abs(values[i] / expected[i] - 1.0), 1e-5) << values[i] << ' ' << found.report;
  }
}

template <class T>
struct Massless : testing::Test {};
TYPED_TEST_SUITE(Massless, Scalars);

TYPED_TEST(Massless, ABeamWithoutRotaryInertia) {
  using T = TypeParam;
  const Vector expected{61.776, 2422.77, 18970.6, 72752.3};
  const auto k = to_device<T>(cantilever(40));
  for (const double on_rotations : {0.0, 1e-30, 1e-12}) {
    SCOPED_TRACE(on_rotations);
    const auto m = to_device<T>(lumped_masses(40, on_rotations));
    const auto modes = linalg::eigsh(k, 4, {.M = m, .sigma = 0});
    expect_values(modes, expected);
    expect_values(linalg::eigsh(k, 4, {.M = m, .which = Which::smallest}), expected);
    expect_values(linalg::eigsh(k, 2, {.M = m, .sigma = 5e4}), {expected[2], expected[3]});
    expect_values(linalg::eigs(k, 4, {.M = m, .sigma = 0}), expected);

    // The rotations of the first mode are the slopes of its deflections.
    const Vector x = to_reference(modes.eigenvectors(slice(), 0).copy());
    EXPECT_NEAR(std::abs((x[78] - x[76]) / (0.25 * x[79])), 1, 1e-3);
  }
}

// Seen from a far shift the values are crowded, and each step magnifies what lies outside them.
TEST(Massless, AStartMayFillTheRowsWithoutMass) {
  constexpr int64_t masses = 300;
  constexpr int64_t n = 2 * masses + 1;
  Vector diagonal(n, 0);
  for (int64_t i = 1; i < n; i += 2) diagonal[i] = 1;
  const auto k = to_device<double>(tridiagonal(n));
  const auto m = to_device<double>(reference::diagonal_matrix(diagonal));
  expect_values(linalg::eigsh(k, 1, {.M = m, .sigma = 1000, .v0 = arange<double>(n)}),
                {1 + std::cos(std::numbers::pi / (masses + 1))});
}

TEST(Massless, ASmallPencilHasOneValueForEachMass) {
  const auto k = to_device<double>(cantilever(1));
  const auto m = to_device<double>(lumped_masses(1, 0));
  // The tip's stiffness is 3 EI over the length cubed.
  expect_values(linalg::eigsh(k, 1, {.M = m, .sigma = 0}), {6e3 / 200});
  EXPECT_ERROR(ValueError, "only 1 finite", linalg::eigsh(k, 2, {.M = m, .sigma = 0}));
}

// Each mass hangs between two nodes, so M is singular though its diagonal has no zero.
TEST(Massless, TheNullSpaceNeedNotBeRowsOfZeros) {
  const Matrix k = tridiagonal(200);
  const Matrix m = kron(unit_mass(100), from_dense(2, {1, 1, 1, 1}));
  Vector expected = best(hermitian_eigenvalues(densified(m), densified(k)), 4,
                         [](Complex value) { return value.real(); });
  for (Complex& value : expected) value = 1.0 / value;
  const linalg::EigsOptions options{.M = to_device<double>(m), .sigma = 0};
  expect_values(linalg::eigsh(to_device<double>(k), 4, options), expected);
  expect_values(linalg::eigs(to_device<double>(k), 4, options), expected);
}

TEST(Massless, DenseEighRefusesWhatItWouldLose) {
  const auto k = to_device<double>(cantilever(40)).to_dense();
  const auto masses = [](double on_rotations) {
    return to_device<double>(lumped_masses(40, on_rotations)).to_dense();
  };
  EXPECT_ERROR(linalg::LinAlgError, "use eigsh with sigma", linalg::eigh(k, masses(1e-30)));
  EXPECT_NEAR(linalg::eigh(k, masses(1e-4)).eigenvalues(0).item(), 61.776, 0.01);
}

TEST(Massless, TheLargestValuesAreInfinite) {
  EXPECT_ERROR(linalg::LinAlgError, "M is not positive definite",
               linalg::eigsh(to_device<double>(cantilever(40)), 2,
                             {.M = to_device<double>(lumped_masses(40, 0))}));
}

}  // namespace
