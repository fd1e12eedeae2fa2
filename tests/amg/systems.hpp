#pragma once

#include <algorithm>
#include <functional>

#include "linalg/systems.hpp"

namespace support {

/// Calls `change(i, j, value)` on each entry.
template <class Change>
Matrix changed(Matrix a, const Change& change) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      a.data[k] = change(i, a.indices[k], a.data[k].real());
    }
  }
  return a;
}

inline Matrix side_by_side(const std::vector<Matrix>& parts) {
  std::vector<Triplet> all;
  std::int64_t rows = 0;
  for (const Matrix& part : parts) {
    for (const Triplet& entry : triplets_of(part)) {
      all.push_back({entry.row + rows, entry.column + rows, entry.value});
    }
    rows += part.rows;
  }
  return reference::from_triplets(rows, rows, all);
}

using Conductance = std::function<double(std::int64_t cell, int axis)>;

/// Diffusion on an n^2 grid with no boundary condition, and so singular. Each cell conducts to the
/// next along an axis.
inline Matrix neumann(std::int64_t n, const Conductance& conductance = nullptr,
                      bool is_periodic = false) {
  std::vector<Triplet> all;
  for (std::int64_t i = 0; i < n * n; ++i) {
    for (const int axis : {0, 1}) {
      if (!is_periodic && (axis == 0 ? i / n : i % n) == n - 1) continue;
      const std::int64_t j = axis == 0 ? (i + n) % (n * n) : i - i % n + (i + 1) % n;
      const double c = conductance ? conductance(i, axis) : 1;
      all.insert(all.end(), {{i, i, c}, {j, j, c}, {i, j, -c}, {j, i, -c}});
    }
  }
  return reference::from_triplets(n * n, n * n, all);
}

/// The same, held along one side.
inline Matrix diffusion(std::int64_t n, const Conductance& conductance) {
  return changed(neumann(n, conductance),
                 [n](auto i, auto j, double value) { return i == j && i < n ? 2 * value : value; });
}

/// Between 0.1 and 10, with no two alike.
inline double rough(std::int64_t cell, int axis) {
  return std::pow(10, std::sin(12.9898 * static_cast<double>(2 * cell + axis)));
}

inline Matrix gallery(const std::string& name, std::int64_t n) {
  return to_reference(cusk::sparse::gallery::make(name, n));
}

inline cusk::Array<double> grid_points(std::int64_t n) {
  std::vector<double> points;
  for (std::int64_t i = 0; i < n * n * n; ++i) {
    for (const auto step : {i / n / n, i / n % n, i % n}) {
      points.push_back(static_cast<double>(step));
    }
  }
  return cusk::asarray(points).reshape({n * n * n, 3});
}

/// Solves with multigrid, and checks the residual and that nothing had to be strengthened.
template <class T, class Index>
Report expect_solved(const System<T, Index>& system, std::int64_t most_iterations,
                     const cusk::linalg::SolverOptions& options = {}) {
  system.x.assign(0);
  const Report report = system.solve(options);
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_EQ(report.precond, Precond::amg) << report;
  EXPECT_TRUE(report.adjustments.empty()) << report;
  EXPECT_LE(report.iterations, most_iterations) << report;
  EXPECT_LE(system.true_residual(), options.rtol.value_or(default_rtol<T>) * 1.001);
  return report;
}

/// With a b in its range.
template <class T = double>
System<T> consistent(const Matrix& a) {
  return {a, reference::multiply(a, Random().vector(a.rows))};
}

}  // namespace support
