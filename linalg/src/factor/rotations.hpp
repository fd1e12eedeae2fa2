#pragma once

// Eigenvalues and singular values of a batch, by cyclic Jacobi rotations: Golub and Van Loan,
// "Matrix Computations", sections 8.5 and 8.6.3.

#include "base/scalars.hpp"
#include "factor/eliminations.hpp"

namespace cusk::detail::factor {

inline constexpr int most_sweeps = 60;

/// Makes the Hermitian matrix [[first, off], [conj(off), second]] diagonal.
template <class K>
struct Rotation {
  double cosine;
  Wide<K> sine;
  double shift;  ///< What the second diagonal entry gains, and the first loses.

  CUSK_HOST_DEVICE static Rotation of(double first, double second, Wide<K> off) {
    const double size = magnitude(off);
    const double zeta = (second / 2 - first / 2) / size;
    const double tangent = (zeta < 0 ? -1 : 1) / (std::fabs(zeta) + std::hypot(1.0, zeta));
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    return {cosine, (tangent * cosine) * quotient(off, from_real<Wide<K>>(size)), tangent * size};
  }

  CUSK_HOST_DEVICE void turn(K& p, K& q) const {
    const auto x = convert<Wide<K>>(p);
    const auto y = convert<Wide<K>>(q);
    p = convert<K>(cosine * x - conjugate_of(sine) * y);
    q = convert<K>(sine * x + cosine * y);
  }

  CUSK_HOST_DEVICE void turn_columns(MatrixView<K> a, int p, int q, Team team) const {
    for (int i = team.lane; i < a.rows; i += team.lanes) turn(a(i, p), a(i, q));
  }
};

/// Calls `rotate(p, q)` until a whole sweep finds nothing to do, and returns whether one has.
template <class Rotate>
CUSK_HOST_DEVICE bool sweep(int n, const Rotate& rotate) {
  for (int number = 0; number < most_sweeps; ++number) {
    bool has_turned = false;
    for (int q = 1; q < n; ++q) {
      for (int p = 0; p < q; ++p) has_turned = rotate(p, q) || has_turned;
    }
    if (!has_turned) return true;
  }
  return false;
}

/// Orders the values, and with them the columns of two matrices, which may have no rows.
template <class K>
CUSK_HOST_DEVICE void sort_columns(Real<K>* values, bool rising, MatrixView<K> a, MatrixView<K> b,
                                   Team team) {
  for (int j = 0; j < a.columns; ++j) {
    team.sync();
    int next = j;
    for (int c = j + 1; c < a.columns; ++c) {
      if (rising ? values[c] < values[next] : values[c] > values[next]) next = c;
    }
    team.sync();
    if (team.leads()) swap_values(values[j], values[next]);
    for (int i = team.lane; i < a.rows; i += team.lanes) swap_values(a(i, j), a(i, next));
    for (int i = team.lane; i < b.rows; i += team.lanes) swap_values(b(i, j), b(i, next));
  }
}

template <class K>
struct RotateHermitian {
  MatrixView<K> a, v;
  double negligible;
  Team team;

  CUSK_HOST_DEVICE bool operator()(int p, int q) const {
    const double first = real_part(a(p, p));
    const double second = real_part(a(q, q));
    const auto off = convert<Wide<K>>(a(p, q));
    const double mean = std::sqrt(std::fabs(first)) * std::sqrt(std::fabs(second));
    team.sync();
    if (!(magnitude(off) > greater(epsilon_of<K> / 2 * mean, negligible))) return false;
    const auto rotation = Rotation<K>::of(first, second, off);
    for (int i = team.lane; i < a.rows; i += team.lanes) {
      if (i == p || i == q) continue;
      rotation.turn(a(i, p), a(i, q));
      a(p, i) = conjugate_of(a(i, p));
      a(q, i) = conjugate_of(a(i, q));
    }
    if (team.leads()) {
      a(p, p) = from_real<K>(first - rotation.shift);
      a(q, q) = from_real<K>(second + rotation.shift);
      a(p, q) = a(q, p) = K{};
    }
    rotation.turn_columns(v, p, q, team);
    team.sync();
    return true;
  }
};

/// The vectors start as the identity, or have no rows.
template <class K>
struct EighOfEach {
  StackView<K> all, vectors;
  Real<K>* all_values;
  int* info;

  CUSK_HOST_DEVICE void operator()(int64_t item, Team team) const {
    const MatrixView<K> a = all[item];
    const double negligible =
        epsilon_of<K> * epsilon_of<K> / scale_for(a.elements, a.rows * a.rows);
    const bool has_converged =
        sweep(a.rows, RotateHermitian<K>{a, vectors[item], negligible, team});
    if (!has_converged && team.leads()) info[item] = 1;
    Real<K>* values = all_values + item * a.rows;
    for (int j = team.lane; j < a.rows; j += team.lanes) {
      values[j] = static_cast<Real<K>>(real_part(a(j, j)));
    }
    sort_columns(values, true, vectors[item], MatrixView<K>{}, team);
  }
};

template <class K>
struct RotateColumns {
  MatrixView<K> a, v;
  Team team;

  CUSK_HOST_DEVICE bool operator()(int p, int q) const {
    constexpr double squared = epsilon_of<K> * epsilon_of<K>;
    const double first = real_part(scaled_dot(&a(0, p), &a(0, p), a.rows, 1));
    const double second = real_part(scaled_dot(&a(0, q), &a(0, q), a.rows, 1));
    const Wide<K> off = scaled_dot(&a(0, p), &a(0, q), a.rows, 1);
    team.sync();
    if (lesser(first, second) <= squared * squared ||
        real_dot(off, off) <= a.rows * squared * first * second) {
      return false;
    }
    const auto rotation = Rotation<K>::of(first, second, off);
    rotation.turn_columns(a, p, q, team);
    rotation.turn_columns(v, p, q, team);
    team.sync();
    return true;
  }
};

/// Leaves a multiple of A V, whose columns are orthogonal and fall in length. V is as above.
template <class K>
struct SvdOfEach {
  StackView<K> all, vectors;
  Real<K>* all_values;
  int* info;

  CUSK_HOST_DEVICE void operator()(int64_t item, Team team) const {
    const MatrixView<K> a = all[item];
    const int size = a.rows * a.columns;
    const double scale = scale_for(a.elements, size);
    team.sync();
    for (int at = team.lane; at < size; at += team.lanes) {
      a.elements[at] = convert<K>(scale * convert<Wide<K>>(a.elements[at]));
    }
    team.sync();
    const bool has_converged = sweep(a.columns, RotateColumns<K>{a, vectors[item], team});
    if (!has_converged && team.leads()) info[item] = 1;
    Real<K>* values = all_values + item * a.columns;
    for (int j = team.lane; j < a.columns; j += team.lanes) {
      const double own = scale_for(&a(0, j), a.rows);
      const double squared = real_part(scaled_dot(&a(0, j), &a(0, j), a.rows, own));
      values[j] = static_cast<Real<K>>(std::sqrt(squared) / own / scale);
    }
    sort_columns(values, false, a, vectors[item], team);
  }
};

/// A V = Q R, where R is diagonal. Its signs go into Q.
template <class K>
struct TakeSigns {
  StackView<const K> r;
  StackView<K> q;
  CUSK_HOST_DEVICE void operator()(int64_t line) const {
    const int64_t item = line / r.columns;
    const auto j = static_cast<int>(line % r.columns);
    if (real_part(r[item](j, j)) >= 0) return;
    for (int i = 0; i < q.rows; ++i) q[item](i, j) = K{} - q[item](i, j);
  }
};

}  // namespace cusk::detail::factor
