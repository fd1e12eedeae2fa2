#include "amg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;

Matrix adjoint_of(const Matrix& a) { return reference::conjugate(reference::transpose(a)); }

// y^H M x against (M^H y)^H x, for matrices that are too large to write out.
void expect_adjoint_products(const Preconditioner<double>& m, double tolerance) {
  Random random;
  const auto x = to_device<double>(random.vector(m.shape(0)));
  const auto y = to_device<double>(random.vector(m.shape(0)));
  const Array<double> forwards = m.matvec(x);
  const double gap = sum(y * forwards).item() - sum(m.rmatvec(y) * x).item();
  EXPECT_LE(std::abs(gap), tolerance * norm(forwards).item());
  // Otherwise M itself would pass for its adjoint.
  EXPECT_GT(std::abs(sum(y * forwards).item() - sum(m.matvec(y) * x).item()),
            10 * tolerance * norm(forwards).item());
}

template <class T>
class PrecondAdjoints : public testing::Test {};
TYPED_TEST_SUITE(PrecondAdjoints, Scalars, );

TYPED_TEST(PrecondAdjoints, AreTheConjugateTransposesAlsoAfterAnUpdate) {
  using T = TypeParam;
  Random random;
  const Matrix general = reference::add(scattered(60, 60, 400, random),
                                        reference::diagonal_matrix(Vector(60, Complex(20, 3))));
  const Matrix blocks = reference::kron(tridiagonal(9, -1, 5, -2), from_dense(2, {3, 1, -1, 2}));
  const Matrix hermitian = rescaled<T>(reference::gallery("fem15", 3));
  for (const Matrix* given : {&general, &blocks, &hermitian}) {
    const auto a = to_device<T>(*given);
    for (const Precond kind : all_preconds) {
      const bool needs_hermitian = kind == Precond::ic0 || kind == Precond::fsai;
      if (kind == Precond::none || (needs_hermitian && given != &hermitian)) continue;
      Preconditioner<T> m(a * 3, kind);
      const LinearOperator<T> adjoint = m.adjoint();
      EXPECT_TRUE(same_matrix(entries_of(adjoint), adjoint_of(entries_of<T>(m)), 500 * epsilon<T>))
          << kind;
      m.update(a);
      EXPECT_TRUE(same_matrix(entries_of(adjoint), adjoint_of(entries_of<T>(m)), 500 * epsilon<T>))
          << kind;
    }
  }
}

TEST(PrecondAdjoints, DoNotSeeLaterWritesToTheMatrix) {
  const Matrix uneven = changed(
      arrow(600), [](auto i, auto j, double value) { return i < j ? -300 * value : value; });
  for (const Matrix& given : {uneven, gallery("convdiff7", 8)}) {
    const auto a = to_device<double>(given);
    const Preconditioner m(a, Precond::chebyshev);
    a.data().assign(not_a_number);
    expect_adjoint_products(m, 1e-12);
  }
}

TEST(PrecondAdjoints, OfMultigridTransposeEachFormOfItsLevels) {
  const auto skewed = [](const Matrix& a) {
    return to_device<double>(
        changed(a, [](auto i, auto j, double value) { return j < i ? 0.8 * value : value; }));
  };
  const auto small = to_device<double>(gallery("convdiff7", 5));
  const Preconditioner whole(small, Precond::amg, {.coarsest_rows = 20, .double_precision = true});
  EXPECT_TRUE(
      same_matrix(entries_of(whole.adjoint()), adjoint_of(entries_of<double>(whole)), 1e-12));
  // Narrow values on two levels; blocks with vectors; and rescaled rows.
  expect_adjoint_products(Preconditioner(sparse::gallery::make("convdiff7", 48), Precond::amg),
                          1e-4);
  expect_adjoint_products(Preconditioner(skewed(gallery("elasticity", 8)), Precond::amg, {},
                                         linalg::rigid_body_modes(grid_points(8))),
                          1e-4);
  const Matrix scaled = changed(diffusion(40, rough), [](auto i, auto, double value) {
    return value * std::pow(rough(i, 1), 2);
  });
  expect_adjoint_products(
      Preconditioner(to_device<double>(scaled), Precond::amg, {.double_precision = true}), 1e-10);
}

TEST(PrecondAdjoints, LetLeastSquaresTakeAPreconditioner) {
  const System<double> system(gallery("convdiff7", 10));
  const std::int64_t plain = system.solve({.method = Method::lsqr}).iterations;
  system.x.assign(0);
  const Report report =
      system.solve({.method = Method::lsqr, .M = Preconditioner(system.a, Precond::ilu0)});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LT(3 * report.iterations, plain);
  EXPECT_LE(system.true_residual(), 1e-7);
}

}  // namespace
