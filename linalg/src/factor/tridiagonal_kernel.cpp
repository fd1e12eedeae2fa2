#include "factor/tridiagonal_kernel.hpp"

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

  // A row of U: its entries from the diagonal on, and its right-hand side.
  struct Row {
    K first, second, third, b;
  };

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    Row row{diagonal[item], n > 1 ? above[item] : K{}, K{}, b[item]};
    for (int64_t i = 0, at = item; i + 1 < n; ++i, at += count) {
      Row next{below[at], diagonal[at + count], i + 2 < n ? above[at + count] : K{}, b[at + count]};
      if (pivot_weight(next.first) > pivot_weight(row.first)) swap_values(row, next);
      if (row.first == K{}) return fail(item, i);
      diagonal[at] = row.first;
      above[at] = row.second;
      below[at] = row.third;
      b[at] = row.b;
      const K factor = quotient(next.first, row.first);
      row = {next.second - factor * row.second, next.third - factor * row.third, K{},
             next.b - factor * row.b};
    }
    if (row.first == K{}) return fail(item, n - 1);
    diagonal[(n - 1) * count + item] = row.first;
    K x = b[(n - 1) * count + item] = quotient(row.b, row.first);
    K after{};
    for (int64_t at = (n - 2) * count + item; at >= 0; at -= count) {
      b[at] = quotient(b[at] - above[at] * x - below[at] * after, diagonal[at]);
      after = x;
      x = b[at];
    }
  }

  CUSK_HOST_DEVICE void fail(int64_t item, int64_t i) const {
    info[item] = static_cast<int>(i + 1);
  }
};

}  // namespace

template <class T>
void eliminate_tridiagonal(const Array<T>& below, const Array<T>& diagonal, const Array<T>& above,
                           const Array<T>& b, const Array<int>& info) {
  for_each(b.device(), b.shape(1),
           SolveTridiagonal<Kernel<T>>{pointer(below), pointer(diagonal), pointer(above),
                                       pointer(b), b.shape(0), b.shape(1), info.data()},
           {.threads = 64, .items_per_thread = 1});
}

#define CUSK_INSTANTIATE(T)                                                              \
  template void eliminate_tridiagonal(const Array<T>&, const Array<T>&, const Array<T>&, \
                                      const Array<T>&, const Array<int>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
