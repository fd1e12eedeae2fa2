#include <algorithm>
#include <cmath>

#include <reference/sparse_algebra.hpp>
#include <unsupported/Eigen/KroneckerProduct>

#include "eigen_types.hpp"

namespace reference {
namespace {

template <class Keeps>
Matrix pruned(const Matrix& a, const Keeps& keeps) {
  EigenSparse kept = as_eigen(a);
  kept.prune(keeps);
  return to_matrix(kept);
}

// Row i has a one in column chosen[i].
Matrix selection(const Indices& chosen, std::int64_t extent) {
  std::vector<Triplet> ones;
  ones.reserve(chosen.size());
  for (const std::int64_t index : chosen) ones.push_back({std::ssize(ones), index, 1});
  return from_triplets(std::ssize(chosen), extent, ones);
}

template <int Mode>
Vector substitute(const Matrix& a, const Vector& b) {
  Eigen::VectorXcd x = as_eigen(b);
  as_eigen(a).triangularView<Mode>().solveInPlace(x);
  return to_vector(x);
}

}  // namespace

std::vector<Triplet> triplets_of(const Matrix& a, std::int64_t row_shift,
                                 std::int64_t column_shift) {
  std::vector<Triplet> triplets;
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (auto k = a.indptr[row]; k < a.indptr[row + 1]; ++k) {
      triplets.push_back({row + row_shift, a.indices[k] + column_shift, a.data[k]});
    }
  }
  return triplets;
}

Matrix transpose(const Matrix& a) { return to_matrix(as_eigen(a).transpose()); }

Matrix conjugate(const Matrix& a) { return to_matrix(as_eigen(a).conjugate()); }

Matrix magnitudes(const Matrix& a) { return to_matrix(as_eigen(a).cwiseAbs().cast<Complex>()); }

Matrix scale(Complex factor, const Matrix& a) { return to_matrix(factor * as_eigen(a)); }

Matrix add(const Matrix& a, const Matrix& b) { return to_matrix(as_eigen(a) + as_eigen(b)); }

Matrix multiply_entries(const Matrix& a, const Matrix& b) {
  return to_matrix(as_eigen(a).cwiseProduct(as_eigen(b)));
}

Matrix matmul(const Matrix& a, const Matrix& b) { return to_matrix(as_eigen(a) * as_eigen(b)); }

Matrix kron(const Matrix& a, const Matrix& b) {
  if (a.data.empty() || b.data.empty()) {
    return from_triplets(a.rows * b.rows, a.columns * b.columns, {});
  }
  return to_matrix(Eigen::kroneckerProduct(EigenSparse(as_eigen(a)), EigenSparse(as_eigen(b))));
}

Matrix diagonal_matrix(const Vector& d) {
  std::vector<Triplet> triplets;
  triplets.reserve(d.size());
  for (std::int64_t i = 0; i < std::ssize(d); ++i) triplets.push_back({i, i, d[i]});
  return from_triplets(std::ssize(d), std::ssize(d), triplets);
}

Matrix triangle(const Matrix& a, std::int64_t k, bool lower) {
  return pruned(a, [&](std::int64_t row, std::int64_t column, Complex /*value*/) {
    return lower ? column <= row + k : column >= row + k;
  });
}

Matrix without_zeros(const Matrix& a) {
  return pruned(a, [](auto /*row*/, auto /*column*/, Complex value) { return value != 0.0; });
}

Matrix submatrix(const Matrix& a, const Indices& rows, const Indices& columns) {
  return matmul(matmul(selection(rows, a.rows), a), transpose(selection(columns, a.columns)));
}

std::vector<double> row_norms(const Matrix& a, double order) {
  std::vector<double> norms(a.rows);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const Eigen::VectorXd sizes =
        as_eigen(a.data).segment(a.indptr[row], a.indptr[row + 1] - a.indptr[row]).cwiseAbs();
    if (sizes.size() == 0) continue;
    norms[row] = std::isinf(order) ? sizes.maxCoeff() : sizes.sum();
    if (order == 2) norms[row] = sizes.stableNorm();
  }
  return norms;
}

Vector solve_triangular(const Matrix& a, const Vector& b, bool lower, bool unit_diagonal) {
  if (unit_diagonal) {
    return lower ? substitute<Eigen::UnitLower>(a, b) : substitute<Eigen::UnitUpper>(a, b);
  }
  return lower ? substitute<Eigen::Lower>(a, b) : substitute<Eigen::Upper>(a, b);
}

Indices components(const Matrix& a) {
  const Matrix graph = add(a, transpose(a));
  Indices labels(a.rows, -1);
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < a.rows; ++first) {
    if (labels[first] >= 0) continue;
    for (Indices open{first}; !open.empty();) {
      const std::int64_t vertex = open.back();
      open.pop_back();
      if (labels[vertex] >= 0) continue;
      labels[vertex] = count;
      open.insert(open.end(), graph.indices.begin() + graph.indptr[vertex],
                  graph.indices.begin() + graph.indptr[vertex + 1]);
    }
    ++count;
  }
  return labels;
}

std::int64_t bandwidth(const Matrix& a) {
  std::int64_t widest = 0;
  for (const Triplet& t : triplets_of(a)) widest = std::max(widest, std::abs(t.row - t.column));
  return widest;
}

}  // namespace reference
