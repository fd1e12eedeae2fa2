// Multigrid is the same as a solver's own, as M and as a child.

#include "amg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;

Matrix negated(const Matrix& a) { return reference::scale(-1, a); }

// The estimate of the spectrum misses the pair, whose largest eigenvalue is far above the rest.
Matrix diverging() {
  return side_by_side({gallery("poisson27", 24), tridiagonal(2, 0.99, 1, 0.99)});
}

TEST(MultigridAsM, TakesTheDefaultsMethodAndIterations) {
  for (const Matrix& a : {gallery("jumps7", 20), negated(gallery("poisson7", 20)),
                          gallery("convdiff7", 20), neumann(70, rough)}) {
    const System<double> system = consistent(a);
    const Report own = expect_converged(system, {});
    const Report given = expect_converged(system, {.M = Preconditioner(system.a, Precond::amg)});
    EXPECT_EQ(given.method, own.method);
    EXPECT_LE(std::abs(given.iterations - own.iterations), 1) << given << own;
    EXPECT_EQ(given.choice.ends_with("null vector"), own.choice.ends_with("null vector"));
    EXPECT_TRUE(given.attempts.empty()) << given;

    const linalg::SolverOptions as_child{.method = own.method,
                                         .precond = Precond::field_split,
                                         .precond_options = {.block_size = 1}};
    const Report named = expect_converged(system, {.method = own.method, .precond = Precond::amg});
    EXPECT_LE(std::abs(expect_converged(system, as_child).iterations - named.iterations), 1)
        << named;
  }
}

TEST(MultigridAsM, ServesMinresOnANegativeMatrix) {
  const System<double> system(negated(gallery("poisson7", 20)));
  const Report own = expect_converged(system, {.method = Method::minres, .precond = Precond::amg});
  EXPECT_LE(own.iterations, 16);
  EXPECT_EQ(expect_converged(
                system, {.method = Method::minres, .M = Preconditioner(system.a, Precond::amg)})
                .iterations,
            own.iterations);
}

TEST(MultigridAsM, RecoversFromItsOwnCopyOfTheMatrix) {
  const System<double> system(diverging());
  const auto copy = system.a.copy();
  const Preconditioner m(copy, Precond::amg);
  copy.data().assign(not_a_number);
  const Report own = expect_converged(system, {});
  const Report given = expect_converged(system, {.M = m});
  EXPECT_FALSE(own.adjustments.empty());
  EXPECT_EQ(given.adjustments, own.adjustments);
  EXPECT_TRUE(expect_converged(system, {.M = m}).adjustments.empty());
}

TEST(MultigridAsM, OfAnotherMatrixIsNeitherTrustedNorChanged) {
  const System<double> system(gallery("convdiff7", 20));
  const Preconditioner m(sparse::gallery::poisson7(20), Precond::amg);
  const Vector before = to_reference(m.matvec(system.b));
  EXPECT_EQ(expect_converged(system, {.M = m}).method, Method::gmres);
  const System<double> indefinite(changed(
      gallery("poisson7", 20), [](auto i, auto j, double value) { return i == j ? 3 : value; }));
  const Report report = indefinite.solve({.method = Method::gmres, .maxiter = 400, .M = m});
  EXPECT_FALSE(report.converged());
  EXPECT_TRUE(report.adjustments.empty()) << report;
  EXPECT_EQ(to_reference(m.matvec(system.b)), before);
}

TEST(MultigridAsM, IsSetUpAnewOnceItsIterationsHaveGrown) {
  const System<double> turned(
      diffusion(110, [](std::int64_t, int axis) { return axis == 0 ? 1 : 1e-3; }));
  Preconditioner m(to_device<double>(diffusion(110, nullptr)), Precond::amg);
  m.update(turned.a);
  const std::int64_t aged = expect_converged(turned, {.M = m}).iterations;
  m.update(turned.a);
  const Report report = expect_converged(turned, {.M = m});
  EXPECT_LT(3 * report.iterations, aged);
  EXPECT_TRUE(contains(to_string(report), "set up anew"));
}

}  // namespace
