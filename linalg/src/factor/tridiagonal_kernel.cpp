#include "factor/tridiagonal_kernel.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/atomics.hpp>
#include <cusk/internal/for_each.hpp>

#include "factor/pivoting.hpp"

namespace cusk::detail::factor {
namespace {

// Gaussian elimination with row swaps, one system for each thread. The systems are interleaved, so
// that neighbouring threads read neighbouring elements. `below` takes the fill of U's second
// diagonal.
template <class K>
struct SolveTridiagonal {
  K *below, *diagonal, *above, *b;
  int64_t n, count;
  int* info;

  // The sums of |A|'s rows go through b's steps, as in tiny_systems.cpp. Null if they need not.
  Real<K>* bounds;
  int* has_large_bound;

  // A row of U: its entries from the diagonal on, and its right-hand side.
  struct Row {
    K first, second, third, b;
    Real<K> bound;
  };

  CUSK_HOST_DEVICE static Row given(K first, K second, K third, K side) {
    return {first, second, third, side, upper_size(first) + upper_size(second) + upper_size(third)};
  }

  // A larger entry below the pivot does no harm if the update stays below the entry that it
  // changes. Unlike their sizes, that does not depend on how the rows are scaled.
  CUSK_HOST_DEVICE static bool needs_swap(const Row& row, const Row& next) {
    const double pivot = pivot_weight(row.first);
    const double candidate = pivot_weight(next.first);
    return candidate > pivot &&
           !(candidate / pivot * pivot_weight(row.second) <= pivot_weight(next.second));
  }

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    Row row = given(diagonal[item], n > 1 ? above[item] : K{}, K{}, b[item]);
    for (int64_t i = 0, at = item; i + 1 < n; ++i, at += count) {
      Row next = given(below[at], diagonal[at + count], i + 2 < n ? above[at + count] : K{},
                       b[at + count]);
      if (needs_swap(row, next)) swap_values(row, next);
      if (row.first == K{}) return fail(item, i);
      diagonal[at] = row.first;
      above[at] = row.second;
      below[at] = row.third;
      b[at] = row.b;
      if (bounds != nullptr) bounds[at] = row.bound;
      const K factor = quotient(next.first, row.first);
      row = {next.second - factor * row.second, next.third - factor * row.third, K{},
             next.b - factor * row.b, next.bound + upper_size(factor) * row.bound};
    }
    if (row.first == K{}) return fail(item, n - 1);
    diagonal[(n - 1) * count + item] = row.first;
    substitute_back(item, row);
  }

  CUSK_HOST_DEVICE void substitute_back(int64_t item, const Row& last) const {
    K x = b[(n - 1) * count + item] = quotient(last.b, last.first);
    K after{};
    Real<K> bound = last.bound / lower_size(last.first);
    Real<K> bound_after = 0;
    bool is_small = bound < largest_condition<K>;
    for (int64_t at = (n - 2) * count + item; at >= 0; at -= count) {
      const Row row{diagonal[at], above[at], below[at], b[at], bounds != nullptr ? bounds[at] : 0};
      const K own = quotient(row.b - row.second * x - row.third * after, row.first);
      b[at] = own;
      after = x;
      x = own;
      const Real<K> sum =
          row.bound + upper_size(row.second) * bound + upper_size(row.third) * bound_after;
      bound_after = bound;
      bound = sum / lower_size(row.first);
      is_small = is_small && bound < largest_condition<K>;
    }
    if (bounds != nullptr && !is_small) store_relaxed(*has_large_bound, 1);
  }

  CUSK_HOST_DEVICE void fail(int64_t item, int64_t i) const {
    info[item] = static_cast<int>(i + 1);
  }
};

}  // namespace

template <class T>
bool eliminate_tridiagonal(const TridiagonalSystems<T>& systems, const Array<int>& info,
                           bool bounds_condition) {
  const Array<T>& b = systems.b;
  const auto bounds = empty<Real<T>>(bounds_condition ? b.size() : 0, b.device());
  const Buffer has_large_bound(sizeof(int), b.device());
  clear(has_large_bound);
  for_each(b.device(), b.shape(1),
           SolveTridiagonal<Kernel<T>>{pointer(systems.below), pointer(systems.diagonal),
                                       pointer(systems.above), pointer(b), b.shape(0), b.shape(1),
                                       info.data(), bounds_condition ? bounds.data() : nullptr,
                                       pointer_to<int>(has_large_bound)},
           {.threads = 64, .items_per_thread = 1});
  return bounds_condition && download<int>(has_large_bound) != 0;
}

#define CUSK_INSTANTIATE(T) \
  template bool eliminate_tridiagonal(const TridiagonalSystems<T>&, const Array<int>&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
