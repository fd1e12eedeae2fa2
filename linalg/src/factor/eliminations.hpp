#pragma once

// LU, Cholesky and QR of a batch, as LAPACK's unblocked routines leave them. Every lane of a team
// works out the pivot for itself, so they all take the same branches.

#include "factor/pivoting.hpp"
#include "factor/routines.hpp"
#include "factor/teams.hpp"

namespace cusk::detail::factor {

template <class K>
struct LuOfEach {
  StackView<K> all;
  int *pivots, *info;

  CUSK_HOST_DEVICE static int pivot_row(MatrixView<K> a, int k) {
    int best = k;
    for (int i = k + 1; i < a.rows; ++i) {
      if (pivot_weight(a(i, k)) > pivot_weight(a(best, k))) best = i;
    }
    return best;
  }

  CUSK_HOST_DEVICE void operator()(int64_t item, Team team) const {
    const MatrixView<K> a = all[item];
    const int steps = lesser(a.rows, a.columns);
    for (int k = 0; k < steps; ++k) {
      team.sync();
      const int chosen = pivot_row(a, k);
      const K pivot = a(chosen, k);
      team.sync();
      if (team.leads()) pivots[item * steps + k] = chosen + 1;
      if (pivot == K{}) {
        if (team.leads() && info[item] == 0) info[item] = k + 1;
        continue;
      }
      for (int j = team.lane; j < a.columns; j += team.lanes) swap_values(a(k, j), a(chosen, j));
      team.sync();
      for (int i = k + 1 + team.lane; i < a.rows; i += team.lanes) {
        const K factor = a(i, k) = quotient(a(i, k), pivot);
        for (int j = k + 1; j < a.columns; ++j) a(i, j) = a(i, j) - factor * a(k, j);
      }
    }
  }
};

template <class K>
struct CholeskyOfEach {
  StackView<K> all;
  int* info;

  CUSK_HOST_DEVICE void operator()(int64_t item, Team team) const {
    const MatrixView<K> a = all[item];
    for (int k = 0; k < a.rows; ++k) {
      team.sync();
      const double pivot = real_part(a(k, k));
      team.sync();
      if (!(pivot > 0)) {
        if (team.leads()) info[item] = k + 1;
        return;
      }
      const K root = from_real<K>(std::sqrt(pivot));
      for (int i = k + team.lane; i < a.rows; i += team.lanes) {
        a(i, k) = i == k ? root : quotient(a(i, k), root);
      }
      team.sync();
      for (int i = k + 1 + team.lane; i < a.rows; i += team.lanes) {
        const K factor = a(i, k);
        for (int j = k + 1; j <= i; ++j) a(i, j) = a(i, j) - factor * conjugate_of(a(j, k));
      }
    }
  }
};

/// One thread for each column of b.
template <class K>
struct Substitute {
  StackView<const K> all;
  Triangle triangle;
  StackView<K> b;

  CUSK_HOST_DEVICE K entry(MatrixView<const K> a, int i, int j) const {
    if (triangle.trans == linalg::Trans::none) return a(i, j);
    return triangle.trans == linalg::Trans::adjoint ? conjugate_of(a(j, i)) : a(j, i);
  }

  CUSK_HOST_DEVICE void operator()(int64_t line) const {
    const MatrixView<const K> a = all[line / b.columns];
    K* x = b.elements + line * b.rows;
    const bool forwards = triangle.lower == (triangle.trans == linalg::Trans::none);
    for (int step = 0; step < b.rows; ++step) {
      const int i = forwards ? step : b.rows - 1 - step;
      const int first = forwards ? 0 : i + 1;
      K sum = x[i];
      for (int j = first; j < first + step; ++j) sum = sum - entry(a, i, j) * x[j];
      x[i] = triangle.unit_diagonal ? sum : quotient(sum, entry(a, i, i));
    }
  }
};

/// Column j of x times I - tau v v^H, where v is one at row k and a's column k below that.
template <class K>
CUSK_HOST_DEVICE void reflect(MatrixView<K> a, int k, K tau, MatrixView<K> x, int j) {
  K sum = x(k, j);
  for (int i = k + 1; i < a.rows; ++i) sum = sum + conjugate_of(a(i, k)) * x(i, j);
  sum = tau * sum;
  x(k, j) = x(k, j) - sum;
  for (int i = k + 1; i < a.rows; ++i) x(i, j) = x(i, j) - a(i, k) * sum;
}

/// The power of two that brings the largest of some elements near one.
template <class K>
CUSK_HOST_DEVICE double scale_for(const K* elements, int count) {
  double largest = 0;
  for (int i = 0; i < count; ++i) largest = greater(largest, pivot_weight(elements[i]));
  return largest == 0 ? 1 : std::ldexp(1.0, -lesser(greater(std::ilogb(largest), -1020), 1020));
}

template <class K>
CUSK_HOST_DEVICE Wide<K> scaled_dot(const K* x, const K* y, int count, double scale) {
  Wide<K> sum{};
  for (int i = 0; i < count; ++i) {
    sum = sum + dot_of(scale * convert<Wide<K>>(x[i]), scale * convert<Wide<K>>(y[i]));
  }
  return sum;
}

template <class K>
struct QrOfEach {
  StackView<K> all, all_q;
  K* all_tau;

  CUSK_HOST_DEVICE static K make_reflector(MatrixView<K> a, int k, Team team) {
    using W = Wide<K>;
    const K* x = &a(k, k);
    const int length = a.rows - k;
    const double scale = scale_for(x, length);
    const W alpha = scale * convert<W>(x[0]);
    const double tail = real_part(scaled_dot(x + 1, x + 1, length - 1, scale));
    team.sync();
    if (tail == 0 && imaginary_part(alpha) == 0) return K{};
    const double norm = std::sqrt(real_dot(alpha, alpha) + tail);
    const double beta = real_part(alpha) < 0 ? norm : -norm;
    const W divisor = alpha - from_real<W>(beta);
    for (int i = k + team.lane; i < a.rows; i += team.lanes) {
      a(i, k) = i == k ? from_real<K>(beta / scale)
                       : convert<K>(quotient(scale * convert<W>(a(i, k)), divisor));
    }
    return convert<K>((-1 / beta) * divisor);
  }

  CUSK_HOST_DEVICE void operator()(int64_t item, Team team) const {
    const MatrixView<K> a = all[item];
    const int steps = lesser(a.rows, a.columns);
    K* taus = all_tau + item * steps;
    for (int k = 0; k < steps; ++k) {
      const K tau = make_reflector(a, k, team);
      if (team.leads()) taus[k] = tau;
      team.sync();
      for (int j = k + 1 + team.lane; j < a.columns; j += team.lanes) {
        reflect(a, k, conjugate_of(tau), a, j);
      }
      team.sync();
    }
    const MatrixView<K> q = all_q[item];
    for (int j = team.lane; j < q.columns; j += team.lanes) {
      for (int i = 0; i < q.rows; ++i) q(i, j) = from_real<K>(i == j ? 1 : 0);
      for (int k = lesser(j, steps - 1); k >= 0; --k) reflect(a, k, taus[k], q, j);
    }
  }
};

}  // namespace cusk::detail::factor
