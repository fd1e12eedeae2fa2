// Across ranks there are no factors to turn to, but the same error must be met.

#include "accuracy/systems.hpp"
#include "distributed/ranks.hpp"

namespace {

using namespace support;

template <class T>
void expect_accurate(const Equations& equations, const cusk::linalg::SolverOptions& options = {}) {
  const System<T> serial(equations.a, equations.b);
  const Matrix a = to_reference(serial.a);
  const Vector b = to_reference(serial.b);
  const auto exact =
      a.rows == a.columns ? reference::exact_solution(a, b) : reference::exact_least_squares(a, b);
  const auto test = [&](const Group& group) {
    const DistributedSystem<T> system(group, serial);
    const Report report = system.solve(options);
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(worst_share(group.whole(system.x), exact.value()), 1e-2) << report;
  };
  on_groups(test, 3);
}

TEST(Accuracy, FlowCrossesLayersOfClay) {
  expect_accurate<double>(clay_layers(1e-7));
  expect_accurate<double>(clay_layers(1e-12), {.precond = Precond::amg});
  expect_accurate<float>(clay_layers(1e-4));
  expect_accurate<std::complex<double>>(clay_layers(1e-7, 20));
}

TEST(Accuracy, EachBlockIsJudgedOnItsOwnScale) { expect_accurate<double>(stiff_and_soft_blocks()); }

TEST(Accuracy, ALineThroughUnixTimes) {
  expect_accurate<double>(unix_times(40), {.method = Method::least_squares});
  expect_accurate<double>(unix_times(40), {.method = Method::lsmr});
}

}  // namespace
