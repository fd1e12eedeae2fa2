#include <algorithm>
#include <numeric>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <reference/linalg.hpp>
#include <reference/multigrid.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

std::vector<Triplet> off_diagonal(const Matrix& a) {
  std::vector<Triplet> entries;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      if (a.indices[k] != i) entries.push_back({i, a.indices[k], a.data[k]});
    }
  }
  return entries;
}

// Zero for a row that takes no part.
Eigen::VectorXd largest_pulls(const Matrix& a) {
  Eigen::VectorXd pulls = Eigen::VectorXd::Zero(a.rows);
  Eigen::VectorXd rest = pulls;
  for (const Triplet& entry : off_diagonal(a)) {
    pulls[entry.row] = std::max(pulls[entry.row], -entry.value.real());
    rest[entry.row] += std::abs(entry.value);
  }
  const Vector d = diagonal(a, 0);
  return (5 * rest.array() > as_eigen(d).real().array()).select(pulls, 0);
}

// What a link must exceed, for the row's positive entries.
Eigen::VectorXd floors(const Matrix& a) {
  Eigen::VectorXd pushes = Eigen::VectorXd::Zero(a.rows);
  for (const Triplet& entry : off_diagonal(a)) {
    pushes[entry.row] = std::max(pushes[entry.row], entry.value.real());
  }
  return (0.6 * pushes).cwiseMin(largest_pulls(a) / 2);
}

}  // namespace

Matrix strong_links(const Matrix& a, double threshold) {
  const Eigen::VectorXd m = largest_pulls(a);
  const Eigen::VectorXd floor = floors(a);
  std::vector<Triplet> links = off_diagonal(a);
  std::erase_if(links, [&](const Triplet& entry) {
    const double both = m[entry.row] * m[entry.column];
    return both == 0 || -entry.value.real() <= floor[entry.row] ||
           -entry.value.real() < threshold * std::sqrt(both);
  });
  return from_triplets(a.rows, a.columns, links);
}

Matrix node_couplings(const Matrix& a, std::int64_t block) {
  const Vector d = diagonal(a, 0);
  std::vector<Triplet> squares = triplets_of(a);
  for (Triplet& entry : squares) {
    entry = {entry.row / block, entry.column / block,
             entry.value * entry.value / (d[entry.row] * d[entry.column])};
  }
  const std::int64_t nodes = a.rows / block;
  std::vector<Triplet> norms = triplets_of(from_triplets(nodes, nodes, squares));
  for (Triplet& entry : norms) {
    entry.value = entry.row == entry.column ? 1 : -std::sqrt(entry.value.real());
  }
  return from_triplets(nodes, nodes, norms);
}

Vector smooth_vector(const Matrix& a, double power, int steps, double damping) {
  const Eigen::VectorXd d = as_eigen(diagonal(a, 0)).real();
  Eigen::VectorXd v = d.array().pow(power);
  for (int step = 0; step < steps; ++step) {
    const Eigen::VectorXd change = (as_eigen(a).real() * v).cwiseQuotient(d);
    v -= damping * change.cwiseMin(v);
  }
  return to_vector(v.cast<Complex>());
}

Indices claim_neighbourhoods(const Matrix& links, const std::vector<double>& priorities) {
  Indices order(links.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](auto i, auto j) { return priorities[i] > priorities[j]; });
  Indices roots(links.rows, -1);
  for (const std::int64_t i : order) {
    Indices wanted(links.indices.begin() + links.indptr[i],
                   links.indices.begin() + links.indptr[i + 1]);
    if (wanted.empty()) continue;
    wanted.push_back(i);
    if (std::ranges::any_of(wanted, [&](auto j) { return roots[j] >= 0; })) continue;
    for (const std::int64_t j : wanted) roots[j] = i;
  }
  return roots;
}

Matrix smoothed_prolongator(const Matrix& a, const Matrix& couplings, const Indices& aggregates,
                            double filter, double damping) {
  const Matrix symmetric = scale(0.5, add(a, transpose(a)));
  const Eigen::VectorXd m = largest_pulls(symmetric);
  const Eigen::VectorXd least = floors(symmetric).cwiseMax(filter * m);
  Eigen::VectorXd d = (as_eigen(a) * Eigen::VectorXcd::Ones(a.rows)).real().cwiseMax(0);
  std::vector<Triplet> step;
  Eigen::VectorXd moved = Eigen::VectorXd::Zero(a.rows);
  for (const Triplet& entry : off_diagonal(symmetric)) {
    if (m[entry.row] == 0 || -entry.value.real() < least[entry.row]) continue;
    const double pull = std::max(0.0, -as_eigen(couplings).coeff(entry.row, entry.column).real());
    step.push_back({entry.row, entry.column, pull});
    d[entry.row] += pull;
    if (aggregates[entry.column] >= 0) moved[entry.row] += pull;
  }
  for (Triplet& entry : step) entry.value *= moved[entry.row] > 0 ? damping / d[entry.row] : 0;
  std::vector<Triplet> t;
  for (std::int64_t i = 0; i < a.rows; ++i) {
    step.push_back({i, i, moved[i] > 0 ? 1 - damping : 1});
    if (aggregates[i] >= 0) t.push_back({i, aggregates[i], 1});
  }
  return matmul(from_triplets(a.rows, a.rows, step),
                from_triplets(a.rows, std::ranges::max(aggregates) + 1, t));
}

Matrix tentative_prolongator(const Matrix& a, const Matrix& vectors,
                             const Indices& aggregate_of_row) {
  const Eigen::MatrixXd dense = as_eigen(a).real();
  const Eigen::MatrixXd all = as_eigen(vectors).real();
  const std::int64_t k = all.cols();
  const std::int64_t count = std::ranges::max(aggregate_of_row) + 1;
  std::vector<Triplet> t;
  for (std::int64_t aggregate = 0; aggregate < count; ++aggregate) {
    Indices rows;
    for (std::int64_t i = 0; i < all.rows(); ++i) {
      if (aggregate_of_row[i] == aggregate) rows.push_back(i);
    }
    const Eigen::MatrixXd own = all(rows, Eigen::all);
    const Eigen::MatrixXd gram = own.transpose() * dense(rows, rows) * own;
    const Eigen::MatrixXd q = gram.llt().matrixL().solve(own.transpose()).transpose();
    for (std::int64_t c = 0; c < k; ++c) {
      for (std::int64_t i = 0; i < q.rows(); ++i) {
        t.push_back({rows[i], aggregate * k + c, q(i, c)});
      }
    }
  }
  return from_triplets(all.rows(), count * k, t);
}

Vector smoother_diagonal(const Matrix& a, double share) {
  Vector m = diagonal(a, 0);
  const std::vector<double> norms = row_norms(a, 1);
  for (std::int64_t i = 0; i < a.rows; ++i) m[i] = std::max(m[i].real(), share * norms[i]);
  return m;
}

double largest_eigenvalue(const Matrix& a, const Vector& diagonal) {
  const Eigen::VectorXd roots = as_eigen(diagonal).real().cwiseSqrt().cwiseInverse();
  const Eigen::MatrixXd dense = as_eigen(a).real();
  const Eigen::MatrixXd scaled = roots.asDiagonal() * dense * roots.asDiagonal();
  return Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(scaled, Eigen::EigenvaluesOnly)
      .eigenvalues()
      .maxCoeff();
}

Vector v_cycle(const Matrix& a, const std::vector<MultigridLevel>& levels, double share,
               const Vector& b) {
  if (levels.empty()) return least_squares(a, b);
  const MultigridLevel& level = levels.front();
  const Vector m = smoother_diagonal(a, share);
  Eigen::VectorXcd x = Eigen::VectorXcd::Zero(a.rows);
  const auto residual = [&] { return to_vector(as_eigen(b) - as_eigen(a) * x); };
  const auto relax = [&] {
    for (const double weight : level.weights) {
      x += weight * as_eigen(residual()).cwiseQuotient(as_eigen(m));
    }
  };
  relax();
  const Vector correction =
      v_cycle(matmul(level.r, matmul(a, level.p)), {levels.begin() + 1, levels.end()}, share,
              multiply(level.r, residual()));
  x += as_eigen(level.p) * as_eigen(correction);
  relax();
  return to_vector(x);
}

}  // namespace reference
