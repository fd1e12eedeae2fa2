// Random materials and units: what is called converged is right in each field and material.

#include "coupled/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

class Draws {
 public:
  double power_of_ten(int least, int most) {
    return std::pow(10, static_cast<double>(random_.integer(10L * least, 10L * most)) / 10);
  }

 private:
  Random random_;
};

// Without factors, as a large system must do. Returns 1 if it has converged.
int expect_no_lie(const Coupled& given, linalg::Hints hints = {}) {
  const System<double> system(given.a, given.b);
  const Report report =
      system.solve({.maxiter = 500, .direct_memory_limit = 0, .hints = std::move(hints)});
  if (!report.converged()) return 0;
  const Vector exact = reference::exact_solution(given.a, given.b).value();
  EXPECT_LE(error_by_part(to_reference(system.x), exact, given.parts), 1e-3) << report;
  return 1;
}

TEST(CoupledAccuracy, OfFlows) {
  Draws draw;
  int converged = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const double sand = draw.power_of_ten(-12, 3);
    const Coupled layers = darcy(28, sand, sand * draw.power_of_ten(-12, 0));
    const double of_equations = draw.power_of_ten(-6, 6);
    converged += expect_no_lie(layers.in_units(of_equations, draw.power_of_ten(-6, 6)));
  }
  EXPECT_GE(converged, 18);
}

TEST(CoupledAccuracy, OfReservoirs) {
  Draws draw;
  int converged = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Coupled cells = reservoir({.n = 33,
                                     .phases = 2 + trial % 2,
                                     .storage = draw.power_of_ten(-2, 3),
                                     .decades = trial / 2.0});
    const double of_equations = draw.power_of_ten(-4, 4);
    converged += expect_no_lie(cells.in_units(of_equations, draw.power_of_ten(-4, 4)));
  }
  EXPECT_GE(converged, 18);
}

TEST(CoupledAccuracy, OfEddyCurrents) {
  Draws draw;
  const Mesh mesh({16, 5, 5}, 1);
  int converged = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const EddyCurrents block = eddy_currents(mesh, {1, draw.power_of_ten(-8, 0)},
                                             {draw.power_of_ten(-5, 0), draw.power_of_ten(-8, 5)});
    converged += expect_no_lie(block, block.hints());
  }
  EXPECT_GE(converged, 9);
}

// Two flows that do not meet, of which one is a trillion times slower.
TEST(CoupledAccuracy, OfPartsThatDoNotMeet) {
  const Coupled one = darcy(20, 1, 0.1);
  const Coupled other = darcy(25, 1, 0.01);
  Coupled both{side_by_side({one.a, other.a}), one.b, one.fields, one.parts};
  for (std::int64_t i = 0; i < other.a.rows; ++i) {
    both.b.push_back(1e-12 * other.b[i]);
    both.parts.push_back(2 + other.parts[i]);
  }
  EXPECT_EQ(expect_no_lie(both), 1);
}

}  // namespace
