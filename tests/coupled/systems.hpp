#pragma once

// Flows, reservoirs and eddy currents, as their codes assemble them.

#include <reference/exact.hpp>

#include "amg/elements.hpp"

namespace support {

struct Coupled {
  Matrix a;
  Vector b;
  std::vector<int> fields;
  std::vector<int> parts = fields;  ///< Each has its error judged on its own scale.
  Vector solution{};                ///< If it is known.

  /// With the reference's solution, which the next three calls keep.
  Coupled solved() const;

  /// With the unknowns and equations in this order.
  Coupled reordered(const reference::Indices& order) const;
  Coupled shuffled() const;

  /// With the last field's equations and unknowns in other units.
  Coupled in_units(double of_equations, double of_unknowns) const;
};

struct Fluid {
  double viscosity = 1;
  double inertia = 0;  ///< The density over the time step.
  double wind = 0;
  double compressibility = 0;
  bool has_stress_form = false;
  bool is_enclosed = false;  ///< Otherwise the far end is open.
};

/// By node, with the pressure last, and identity rows at the walls. Quadratic elements are Taylor
/// and Hood's, and linear ones are stabilized.
Coupled flow(const Mesh& mesh, const Fluid& fluid = {});

/// Fluxes and then pressures, on n^2 cells, across layers of two permeabilities.
Coupled darcy(std::int64_t n, double sand, double clay);

struct Reservoir {
  std::int64_t n = 40;  ///< It has n^2 cells.
  int phases = 2;
  double storage = 3;  ///< Over the time step.
  double decades = 4;  ///< Of the permeability.
  double capillarity = 0;
};

/// A Newton step in SI units, by cell: the pressure, and then the saturations.
Coupled reservoir(const Reservoir& given = {});

struct Material {
  double reluctance = 1;
  Complex conductivity = 1;
};

struct EddyCurrents : Coupled {
  Matrix gradient;
  cusk::Array<double> coordinates;

  template <class T = double>
  cusk::linalg::Hints hints() const {
    return {{"gradient", to_device<T>(gradient)}, {"coordinates", coordinates}};
  }
};

/// Edge elements on linear tetrahedra, with a block of another material. The edges on the walls are
/// removed, and b is a curl.
EddyCurrents eddy_currents(const Mesh& mesh, Material around = {}, Material inside = {});

/// The worst of max |x - expected| / max |expected| over the parts.
double error_by_part(const Vector& x, const Vector& expected, const std::vector<int>& parts);

/// Solves by default, and checks the kind, the iterations, and each part against the reference.
template <class T = double, class Index = std::int32_t>
Report expect_solved_by(Precond kind, const Coupled& given, std::int64_t most_iterations,
                        const cusk::linalg::SolverOptions& options = {}) {
  const System<T, Index> system(given.a, given.b);
  const Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, kind) << report;
  EXPECT_TRUE(report.attempts.empty()) << report;
  EXPECT_LE(report.iterations, most_iterations) << report;
  const Vector exact =
      !given.solution.empty()
          ? given.solution
          : reference::exact_solution(to_reference(system.a), to_reference(system.b)).value();
  EXPECT_LE(error_by_part(to_reference(system.x), exact, given.parts), std::sqrt(default_rtol<T>))
      << report;
  return report;
}

/// The adjoint's entries are those of M, conjugated and transposed.
template <class T>
void expect_exact_adjoint(const cusk::linalg::Preconditioner<T>& m, double tolerance) {
  const Matrix expected = reference::conjugate(reference::transpose(entries_of<T>(m)));
  EXPECT_LE(reference::relative_error(entries_of(m.adjoint()).data, expected.data), tolerance);
}

}  // namespace support
