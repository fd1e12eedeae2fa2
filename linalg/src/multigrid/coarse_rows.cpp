#include "multigrid/coarse_rows.hpp"

#include <cusk/internal/atomics.hpp>

#include "factor/sweep_inverse.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct AddUpSizes {
  CsrEntries r;
  Reals fine_sizes;
  double* sizes;
  bool is_orthonormal;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    double size = 0;
    const auto fetch = [&](Position k, int32_t j) {
      return Beside<double>{r.values[k], fine_sizes[j]};
    };
    r.each(i, lanes, fetch, [&](Position, int32_t, Beside<double> entry) {
      // Smoothing takes up to three quarters of a column's square.
      const double weight = is_orthonormal ? 4 * entry.value * entry.value : entry.value;
      size += weight * std::fabs(entry.of_column);
    });
    size = lanes.sum(size);
    if (lanes.leads()) sizes[i] = size;
  }
};

struct Settle {
  CsrGraph coarse;
  double *values, *sizes;
  double scale, tolerance, sign;
  int64_t* count;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    // A column of P may be zero.
    const double size = sizes[i] = sizes[i] > 0 ? sizes[i] : 1;
    double& diagonal = values[coarse.find(i, i)];
    if (std::fabs(scale * diagonal) <= tolerance * size) {
      diagonal = sign * size / scale;
      store_relaxed(*count, int64_t{2});
    }
  }
};

struct Spread {
  CsrEntries a;
  Reals given_sizes;
  double scale;
  int64_t n;
  double *dense, *sizes;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    a.each(i, lanes, [&](Position k, int32_t j) { dense[i * n + j] = scale * a.values[k]; });
    sizes[i] = std::fabs(given_sizes[i]);
  }
};

struct IsNullPivot {
  const double* inverse;
  int64_t n;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const { return inverse[i * n + i] == 0 ? 1 : 0; }
};

}  // namespace

int64_t NullPivots::count() const {
  const std::vector<int64_t> both = counts.to_vector();
  return both[0] + both[1];
}

Sizes coarse_sizes(const csr::Matrix& r, bool is_orthonormal, const Sizes& fine) {
  const auto sizes = empty<double>(r.rows(), r.device());
  for_each_row(teams_for(r),
               AddUpSizes{CsrEntries(r), Reals(fine.of_rows), pointer(sizes), is_orthonormal});
  return {sizes.untyped(), fine.scale};
}

void settle_coarse_rows(const csr::Matrix& coarse, const Sizes& sizes,
                        const NullPivots& null_pivots, bool is_negative) {
  for_each(coarse.device(), coarse.rows(),
           Settle{CsrGraph(coarse), csr::values_out<double>(coarse.data),
                  csr::values_out<double>(sizes.of_rows), sizes.scale, null_pivots.tolerance,
                  is_negative ? -1.0 : 1.0, pointer(null_pivots.counts)});
}

void invert_densely(const csr::Matrix& a, const Sizes& sizes, const NullPivots& null_pivots,
                    const Array<double>& inverse) {
  const auto magnitudes = empty<double>(a.rows(), a.device());
  inverse.assign(0);
  for_each_row(teams_for(a), Spread{CsrEntries(a), Reals(sizes.of_rows), sizes.scale, a.rows(),
                                    pointer(inverse), pointer(magnitudes)});
  // The last pivot of a singular part gathers the rounding of all its rows.
  sweep_inverse(inverse, magnitudes, null_pivots.tolerance * static_cast<double>(a.rows()));
  transform_reduce(ReductionScratch(a.device(), a.rows()), a.rows(),
                   IsNullPivot{pointer(inverse), a.rows()},
                   StoreSum<int64_t>{pointer(null_pivots.counts) + 1});
}

}  // namespace cusk::detail::amg
