#include <utility>

#include <Eigen/LU>
#include <reference/linalg.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

using Dense = Eigen::MatrixXcd;

Matrix all_entries(const Dense& m) {
  std::vector<Triplet> triplets;
  for (std::int64_t i = 0; i < m.rows(); ++i) {
    for (std::int64_t j = 0; j < m.cols(); ++j) triplets.push_back({i, j, m(i, j)});
  }
  return from_triplets(m.rows(), m.cols(), triplets);
}

Dense inverse_of(const Dense& m) { return m.inverse(); }

Dense shifted(const Matrix& a, double shift) {
  Dense m = as_eigen(a);
  m.diagonal() *= 1 + shift;
  return m;
}

Eigen::MatrixXi pattern_of(const Matrix& a) {
  Eigen::MatrixXi stored = Eigen::MatrixXi::Zero(a.rows, a.columns);
  for (const Triplet& entry : triplets_of(a)) stored(entry.row, entry.column) = 1;
  return stored;
}

}  // namespace

Matrix block_jacobi(const Matrix& a, std::int64_t block_size) {
  Dense blocks = Dense::Zero(a.rows, a.rows);
  for (const auto& [i, j, value] : triplets_of(a)) {
    if (i / block_size == j / block_size) blocks(i, j) = value;
  }
  return all_entries(inverse_of(blocks));
}

// I - M A = T_k(X) / T_k(sigma), where X maps the interval to [-1, 1], and zero to sigma.
Matrix chebyshev(const Matrix& a, int degree, double low, double high) {
  const Dense matrix = as_eigen(a);
  const Dense identity = Dense::Identity(a.rows, a.rows);
  const Dense scaled = matrix.diagonal().cwiseInverse().asDiagonal() * matrix;
  const Dense x = ((high + low) * identity - 2 * scaled) / (high - low);
  Dense older = identity;
  Dense latest = x;
  for (int k = 1; k < degree; ++k) older = std::exchange(latest, Dense(2 * x * latest - older));
  const double at_zero = std::cosh(degree * std::acosh((high + low) / (high - low)));
  return all_entries((identity - latest / at_zero) * inverse_of(matrix));
}

Matrix symmetric_gauss_seidel(const Matrix& a, const Indices& rank) {
  Dense lower = Dense::Zero(a.rows, a.rows);
  Dense upper = lower;
  for (const auto& [i, j, value] : triplets_of(a)) {
    if (rank[j] <= rank[i]) lower(i, j) = value;
    if (rank[j] >= rank[i]) upper(i, j) = value;
  }
  return all_entries(inverse_of(upper) * lower.diagonal().asDiagonal() * inverse_of(lower));
}

Matrix ilu0(const Matrix& a, double shift) {
  const Eigen::MatrixXi stored = pattern_of(a);
  Dense m = shifted(a, shift);
  for (std::int64_t k = 0; k < a.rows; ++k) {
    for (std::int64_t i = k + 1; i < a.rows; ++i) {
      m(i, k) /= m(k, k);
      for (std::int64_t j = k + 1; j < a.rows; ++j) {
        if (stored(i, j) != 0) m(i, j) -= m(i, k) * m(k, j);
      }
    }
  }
  return all_entries(inverse_of(m.triangularView<Eigen::Upper>()) *
                     inverse_of(m.triangularView<Eigen::UnitLower>()));
}

Matrix ic0(const Matrix& a, double shift) {
  const Eigen::MatrixXi stored = pattern_of(a);
  const Dense m = shifted(a, shift);
  Dense root = Dense::Zero(a.rows, a.rows);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t j = 0; j <= i; ++j) {
      if (stored(i, j) == 0) continue;
      const Complex rest = m(i, j) - root.row(j).head(j).dot(root.row(i).head(j));
      root(i, j) = i == j ? std::sqrt(rest) : rest / root(j, j);
    }
  }
  return all_entries(inverse_of(root * root.adjoint()));
}

Matrix fsai(const Matrix& a) {
  const Matrix lower = triangle(a, 0, true);
  Dense g = Dense::Zero(a.rows, a.rows);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    const std::int64_t size = std::min<std::int64_t>(lower.indptr[i + 1] - lower.indptr[i], 32);
    const auto end = lower.indices.begin() + lower.indptr[i + 1];
    const Indices columns(end - size, end);
    const Matrix local = submatrix(a, columns, columns);
    const Dense inverse = inverse_of(as_eigen(local));
    for (std::int64_t c = 0; c < size; ++c) {
      g(i, columns[c]) = inverse(size - 1, c) / std::sqrt(inverse(size - 1, size - 1));
    }
  }
  return all_entries(g.adjoint() * g);
}

}  // namespace reference
