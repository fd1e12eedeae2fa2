#pragma once

// Systems on which a small residual does not mean a right answer.

#include <reference/exact.hpp>

#include "linalg/systems.hpp"

namespace support {

struct Equations {
  Matrix a;
  Vector b;
};

/// Finite volumes on a square, with two layers of clay. The top wall is at one and the bottom at
/// zero, so the layer between the two is at one half.
inline Equations clay_layers(double conductivity, int64_t side = 60) {
  const auto of_row = [&](int64_t row) { return row * 5 / side % 2 == 1 ? conductivity : 1; };
  std::vector<Triplet> triplets;
  Vector b(side * side);
  for (int64_t i = 0; i < side * side; ++i) {
    const int64_t row = i / side;
    const auto link = [&](int64_t j) {
      const double mean = 2 / (1 / of_row(row) + 1 / of_row(j / side));
      triplets.insert(triplets.end(), {{i, i, mean}, {j, j, mean}, {i, j, -mean}, {j, i, -mean}});
    };
    if (i % side > 0) link(i - 1);
    if (row > 0) link(i - side);
    if (row == 0 || row == side - 1) triplets.push_back({i, i, 2});
    if (row == 0) b[i] = 2;
  }
  return {reference::from_triplets(side * side, side * side, triplets), b};
}

/// Two blocks that are not coupled, with a solution of ones.
inline Equations two_blocks(const Matrix& first, const Matrix& second) {
  const Matrix a = reference::add(reference::kron(from_dense(2, {1, 0, 0, 0}), first),
                                  reference::kron(from_dense(2, {0, 0, 0, 1}), second));
  return {a, reference::multiply(a, Vector(a.columns, 1))};
}

inline Equations stiff_and_soft_blocks() {
  const Matrix grid = reference::gallery("poisson5", 40);
  const Matrix shifted = reference::add(grid, reference::diagonal_matrix(Vector(grid.rows, 40)));
  return two_blocks(reference::scale(1e9, shifted), grid);
}

/// A line through points at Unix times, whose coefficients are (-168, 1e-7).
inline Equations unix_times(int64_t points) {
  Vector entries;
  Vector b;
  for (int64_t i = 0; i < points; ++i) {
    entries.insert(entries.end(), {1, 1.7e9 + 1e7 * static_cast<double>(i)});
    b.emplace_back(2 + i);
  }
  return {from_dense(2, entries), b};
}

/// 10 m long with EI = 2e6, of cubic elements. Each node has a deflection and a rotation.
inline Matrix cantilever(int64_t elements) {
  const double h = 10 / static_cast<double>(elements);
  const double shape[4][4] = {{12, 6, -12, 6}, {6, 4, -6, 2}, {-12, -6, 12, -6}, {6, 2, -6, 4}};
  std::vector<Triplet> triplets;
  for (int64_t first = -2; first + 2 < 2 * elements; first += 2) {
    for (int64_t i = first < 0 ? 2 : 0; i < 4; ++i) {
      for (int64_t j = first < 0 ? 2 : 0; j < 4; ++j) {
        triplets.push_back(
            {first + i, first + j, 2e6 * shape[i][j] * std::pow(h, i % 2 + j % 2 - 3)});
      }
    }
  }
  return reference::from_triplets(2 * elements, 2 * elements, triplets);
}

/// The largest error of any element, as a share of that element.
inline double worst_share(const Vector& x, const Vector& expected) {
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double share = std::abs(x[i] / expected[i] - 1.0);
    if (!(share <= worst)) worst = std::isnan(share) ? INFINITY : share;
  }
  return worst;
}

}  // namespace support
