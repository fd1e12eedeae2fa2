#include "operator/transposed_values.hpp"

#include <cusk/internal/halo/shipping.hpp>

#include "operator/graph.hpp"

namespace cusk::detail {
namespace {

struct FindTransposed {
  CsrEntries a;
  double* transposed;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Position first = a.indptr[i];
    // In a stencil, it lies as far from its row's end as this one from the start.
    struct Guess {
      int32_t column;
      double value;
    };
    const auto guess = [&](Position k, int32_t j) {
      if (a.indptr[j] == a.indptr[j + 1]) return Guess{-1, 0};
      const Position last = a.indptr[j + 1] - 1;
      const Position place = last - lesser(k - first, last - a.indptr[j]);
      return Guess{a.indices[place], a.values[place]};
    };
    a.each(i, lanes, guess, [&](Position k, int32_t j, Guess guessed) {
      if (guessed.column != i) {
        const int64_t other = a.find(j, i);
        guessed.value = other < 0 ? 0 : a.values[other];
      }
      transposed[k] = guessed.value;
    });
  }
};

}  // namespace

UntypedArray transposed_values(const csr::Matrix& a, const Halo* halo, int64_t least_room) {
  const csr::Matrix square = halo != nullptr ? with_ghost_rows(a, *halo) : a;
  const UntypedArray values = allocate(a.data.dtype, greater(square.nnz(), least_room), a.device());
  for_each_row(teams_for(square, 4),
               FindTransposed{CsrEntries(square), csr::values_out<double>(values)});
  return csr::part(values, 0, a.nnz());
}

}  // namespace cusk::detail
