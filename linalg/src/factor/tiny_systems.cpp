#include "factor/tiny_systems.hpp"

#include <cusk/internal/atomics.hpp>

#include "factor/pivoting.hpp"
#include "factor/strided.hpp"
#include "factor/teams.hpp"

namespace cusk::detail::factor {
namespace {

constexpr int largest_tiny = 8;

// [A b] in one thread's registers, which only constant indices can address. So the pivot rises
// through conditional swaps.
template <class K, int N>
struct Augmented {
  K m[N][N + 1];

  // The sums of |A|'s rows. They go through b's steps with every term positive, and so end as a
  // bound on |inv(A)| |A| 1, whose largest element is the condition number with scaled rows.
  Real<K> bounds[N];

  CUSK_HOST_DEVICE void raise_pivot(int k) {
    CUSK_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i <= k) continue;
      const bool is_better = pivot_weight(m[i][k]) > pivot_weight(m[k][k]);
      CUSK_UNROLL
      for (int j = 0; j <= N; ++j) {
        if (j >= k && is_better) swap_values(m[k][j], m[i][j]);
      }
      if (is_better) swap_values(bounds[k], bounds[i]);
    }
  }

  CUSK_HOST_DEVICE void eliminate(int k) {
    CUSK_UNROLL
    for (int i = 1; i < N; ++i) {
      if (i <= k) continue;
      const K factor = quotient(m[i][k], m[k][k]);
      CUSK_UNROLL
      for (int j = 1; j <= N; ++j) {
        if (j > k) m[i][j] = m[i][j] - factor * m[k][j];
      }
      bounds[i] += upper_size(factor) * bounds[k];
    }
  }

  /// Leaves x in the last column.
  CUSK_HOST_DEVICE void solve() {
    CUSK_UNROLL
    for (int k = 0; k < N; ++k) {
      raise_pivot(k);
      eliminate(k);
    }
    CUSK_UNROLL
    for (int k = N - 1; k >= 0; --k) {
      m[k][N] = quotient(m[k][N], m[k][k]);
      bounds[k] /= lower_size(m[k][k]);
      CUSK_UNROLL
      for (int i = 0; i < N; ++i) {
        if (i >= k) continue;
        m[i][N] = m[i][N] - m[i][k] * m[k][N];
        bounds[i] += upper_size(m[i][k]) * bounds[k];
      }
    }
  }
};

// One thread for each column of b. A smaller matrix is filled up with the identity.
template <class K, int N>
struct SolveTiny {
  Strided<K> a, b;
  int n, columns;
  K* x;
  int* has_failed;
  bool allows_ill_conditioned;

  CUSK_HOST_DEVICE void operator()(int64_t line, Team /*alone*/) const {
    const int64_t item = line / columns;
    const auto column = static_cast<int>(line % columns);
    Augmented<K, N> system;
    Real<K> least_row = INFINITY;
    Real<K> largest_row = 0;
    CUSK_UNROLL
    for (int i = 0; i < N; ++i) {
      system.bounds[i] = 0;
      CUSK_UNROLL
      for (int j = 0; j < N; ++j) {
        system.m[i][j] = i < n && j < n ? a(item, i, j) : from_real<K>(i == j ? 1 : 0);
        system.bounds[i] += upper_size(system.m[i][j]);
      }
      system.m[i][N] = i < n ? b(item, i, column) : K{};
      if (i >= n) continue;
      least_row = lesser(least_row, system.bounds[i]);
      largest_row = greater(largest_row, system.bounds[i]);
    }
    // The general path refines its solution where the rows are uneven.
    const Real<K> limit =
        largest_row > uneven_rows * least_row ? Real<K>{64} : largest_condition<K>;
    system.solve();
    // A NaN, an infinity or a zero pivot ends up in x or on the diagonal.
    bool is_fine = true;
    CUSK_UNROLL
    for (int i = 0; i < N; ++i) {
      is_fine = is_fine && is_finite(system.m[i][i]) && is_finite(system.m[i][N]) &&
                (allows_ill_conditioned || system.bounds[i] < limit);
      if (i < n) x[(item * n + i) * columns + column] = system.m[i][N];
    }
    if (!is_fine) store_relaxed(*has_failed, 1);
  }
};

}  // namespace

template <class T>
std::optional<Array<T>> solve_tiny(const Array<const T>& a, const RightSides<T>& b,
                                   bool allows_ill_conditioned) {
  const Shape& shape = b.matrices().shape();
  if (greater(shape[-1], shape[-2]) > largest_tiny || b.matrices().size() == 0) return std::nullopt;
  const auto n = static_cast<int>(shape[-2]);
  const auto columns = static_cast<int>(shape[-1]);
  const Array<const T> matrices = a.broadcast_to(joined(b.batch(), {n, n})).reshape({-1, n, n});
  const Array<const T> sides = b.matrices().reshape({-1, n, columns});
  const auto x = empty<T>(shape, a.device());
  const Buffer has_failed(sizeof(int), a.device());
  clear(has_failed);
  const auto run = [&]<int N>() {
    for_each_team(a.device(), sides.shape(0) * columns, 1,
                  SolveTiny<Kernel<T>, N>{strided(matrices), strided(sides), n, columns, pointer(x),
                                          pointer_to<int>(has_failed), allows_ill_conditioned});
  };
  if (n <= 4) {
    run.template operator()<4>();
  } else {
    run.template operator()<largest_tiny>();
  }
  if (download<int>(has_failed) != 0) return std::nullopt;
  return b.shaped(x);
}

#define CUSK_INSTANTIATE(T) \
  template std::optional<Array<T>> solve_tiny(const Array<const T>&, const RightSides<T>&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
