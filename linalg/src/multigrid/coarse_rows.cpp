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
      const double weight = is_orthonormal ? 4 * entry.value * entry.value : std::fabs(entry.value);
      size += weight * std::fabs(entry.of_column);
    });
    size = lanes.sum(size);
    if (lanes.leads()) sizes[i] = size;
  }
};

struct Settle {
  CsrGraph coarse;
  double *values, *sizes;
  const double* imaginary;
  double scale, tolerance, sign;
  int64_t* count;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    // A column of P may be zero, and then hides no mode.
    const bool is_used = sizes[i] > 0;
    const double size = sizes[i] = is_used ? sizes[i] : 1;
    const int64_t k = coarse.find(i, i);
    const double diagonal =
        std::fabs(values[k]) + (imaginary != nullptr ? std::fabs(imaginary[k]) : 0);
    if (scale * diagonal > tolerance * size) return;
    values[k] = sign * size / scale;
    // The error estimate only asks whether there are more null pivots than one.
    if (is_used && compare_and_swap(*count, int64_t{0}, int64_t{1}) != 0) {
      store_relaxed(*count, int64_t{2});
    }
  }
};

struct DenseCopy {
  CsrEntries a;
  Reals given_sizes;
  double scale;
  int64_t n;
  double *dense, *sizes;
};

struct Spread : DenseCopy {
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    a.each(i, lanes, [&](Position k, int32_t j) { dense[i * n + j] = scale * a.values[k]; });
    sizes[i] = std::fabs(given_sizes[i]);
  }
};

struct PhaseOfDiagonal {
  CsrEntries a;
  const double* imaginary;
  CUSK_HOST_DEVICE double operator()(int64_t i) const {
    const int64_t k = a.find(i, i);
    return std::atan(imaginary[k] / a.values[k]);
  }
};

// The real form of (1 + turn i) A, with two rows and columns for each of A's.
struct SpreadComplex : DenseCopy {
  const double* imaginary;
  double turn;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    a.each(i, lanes, [&](Position k, int32_t j) {
      const auto value =
          Complex<double>{scale, scale * turn} * Complex<double>{a.values[k], imaginary[k]};
      double* corner = dense + 2 * (i * n + j);
      corner[0] = corner[n + 1] = value.re;
      corner[n] = value.im;
      corner[1] = -value.im;
    });
    sizes[2 * i] = sizes[2 * i + 1] = std::fabs(given_sizes[i]);
  }
};

// Multiplies a real form from the right by that of 1 + turn i.
struct TurnBack {
  double turn;
  double* pairs;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    const double first = pairs[2 * k];
    pairs[2 * k] += turn * pairs[2 * k + 1];
    pairs[2 * k + 1] -= turn * first;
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

void settle_coarse_rows(const csr::Matrix& coarse, const std::optional<UntypedArray>& imaginary,
                        const Sizes& sizes, const NullPivots& null_pivots, bool is_negative) {
  for_each(coarse.device(), coarse.rows(),
           Settle{CsrGraph(coarse), csr::values_out<double>(coarse.data),
                  csr::values_out<double>(sizes.of_rows),
                  imaginary ? csr::values_in<double>(*imaginary) : nullptr, sizes.scale,
                  null_pivots.tolerance, is_negative ? -1.0 : 1.0, pointer(null_pivots.counts)});
}

void invert_densely(const csr::Matrix& a, const std::optional<UntypedArray>& imaginary,
                    const Sizes& sizes, const NullPivots& null_pivots,
                    const Array<double>& inverse) {
  const int64_t rows = inverse.shape(0);
  const auto magnitudes = empty<double>(rows, a.device());
  inverse.assign(0);
  const DenseCopy target{CsrEntries(a), Reals(sizes.of_rows), sizes.scale,
                         rows,          pointer(inverse),     pointer(magnitudes)};
  // Pivots come from the real part, so an eighth of a turn adds the imaginary part to it.
  double turn = 0;
  if (imaginary) {
    const auto* parts = csr::values_in<double>(*imaginary);
    turn = sum_on_host(a.device(), a.rows(), PhaseOfDiagonal{CsrEntries(a), parts}) > 0 ? -1 : 1;
    for_each_row(teams_for(a), SpreadComplex{target, parts, turn});
  } else {
    for_each_row(teams_for(a), Spread{target});
  }
  // The last pivot of a singular part gathers the rounding of all its rows.
  sweep_inverse(inverse, magnitudes, null_pivots.tolerance * static_cast<double>(rows));
  transform_reduce(ReductionScratch(a.device(), rows), rows, IsNullPivot{pointer(inverse), rows},
                   StoreSum<int64_t>{pointer(null_pivots.counts) + 1});
  if (imaginary) for_each(a.device(), inverse.size() / 2, TurnBack{turn, pointer(inverse)});
}

}  // namespace cusk::detail::amg
