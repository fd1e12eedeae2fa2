#pragma once

// Matrices that are symmetric but for rounding, and others that only look so.

#include "sparse/samples.hpp"

namespace support {

/// Entry (i, j) times rows(i) and columns(j).
template <class Rows, class Columns>
Matrix scaled(Matrix a, const Rows& rows, const Columns& columns) {
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      a.data[k] *= rows(i) * columns(a.indices[k]);
    }
  }
  return a;
}

/// Adds entries of this size without mirror images, and moves every entry by as much of itself.
inline Matrix with_noise(const Matrix& a, double size) {
  Random random;
  std::vector<Triplet> triplets = reference::triplets_of(a);
  for (Triplet& t : triplets) t.value *= 1 + size * random.value().real();
  for (std::int64_t i = 0; i < a.rows; i += 3) {
    triplets.push_back({i, (i + a.rows / 3) % a.rows, size});
  }
  return reference::from_triplets(a.rows, a.columns, triplets);
}

/// [[k, B^T], [B, corner I]], where each constraint ties two unknowns.
inline Matrix constrained(const Matrix& k, double corner = 0) {
  std::vector<Triplet> triplets = reference::triplets_of(k);
  for (std::int64_t c = 0; c < k.rows / 2; ++c) {
    const std::int64_t row = k.rows + c;
    triplets.insert(triplets.end(),
                    {{row, 2 * c, 1}, {2 * c, row, 1}, {row, 2 * c + 1, -1}, {2 * c + 1, row, -1}});
    if (corner != 0) triplets.push_back({row, row, corner});
  }
  const std::int64_t n = k.rows + k.rows / 2;
  return reference::from_triplets(n, n, triplets);
}

struct SymmetryCase {
  const char* name;
  Matrix matrix;
  bool is_symmetric;
};

/// On a grid with this edge, for a type with this epsilon.
inline std::vector<SymmetryCase> symmetry_cases(std::int64_t edge, double eps) {
  const Matrix grid = reference::gallery("poisson5", edge);
  const std::int64_t n = grid.rows;
  const auto one = [](std::int64_t /*i*/) { return 1.0; };
  // Beyond this, a diagonal entry is lost in the rounding of its row, as a constraint's is.
  const double base = eps > 1e-10 ? 2 : 10;
  const auto wild = [base](std::int64_t i) { return std::pow(base, i * 7 % 15 - 7); };
  const auto units = [n](std::int64_t i) { return i < n ? 1e7 : 1e-7; };
  const auto last_row = [n](double factor) {
    return [=](std::int64_t i) { return i == n - 1 ? factor : 1; };
  };
  const auto plus = [&](const Matrix& a, const std::vector<Triplet>& more) {
    return reference::add(a, reference::from_triplets(a.rows, a.rows, more));
  };
  const Matrix noisy = with_noise(grid, eps);
  const Matrix saddle = with_noise(constrained(grid), eps);
  const Matrix flow = tridiagonal(n, -1.5, 2, -0.5);
  return {{"noise", noisy, true},
          {"scaled noise", scaled(noisy, wild, wild), true},
          {"noise beside a diagonal", with_noise(tridiagonal(n, 0, 1, 0), eps), true},
          {"noise beside a penalty", plus(noisy, {{n - 1, n - 1, 1e30}}), true},
          {"a saddle point", saddle, true},
          {"a saddle point in other units", scaled(saddle, units, units), true},
          {"a regularized saddle point", with_noise(constrained(grid, -1e-30), eps), true},
          {"no diagonal", with_noise(tridiagonal(n, 1, 0, 1), eps), true},
          {"one unmatched entry", plus(noisy, {{n - 1, 0, 0.1}}), false},
          {"a penalty row without its couplings",
           plus(scaled(grid, last_row(0), one), {{n - 1, n - 1, 1e30}}), false},
          {"a penalty row with other couplings",
           plus(scaled(grid, last_row(2), one), {{n - 1, n - 1, 1e30}}), false},
          {"a large row", scaled(grid, last_row(1e20), one), false},
          {"a small row", scaled(grid, last_row(1e-20), one), false},
          {"a large column", scaled(grid, one, last_row(1e20)), false},
          {"scaled convection", scaled(flow, wild, wild), false},
          {"slow convection beside a mass",
           plus(reference::scale(1e4 * eps, flow), reference::triplets_of(tridiagonal(n, 0, 1, 0))),
           false},
          {"convection in small units, with constraints",
           constrained(reference::scale(1e-10, flow)), false},
          {"negated constraints",
           scaled(
               saddle, [n](std::int64_t i) { return i < n ? 1.0 : -1.0; }, one),
           false}};
}

}  // namespace support
