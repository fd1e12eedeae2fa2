#include <cusk/internal/surveys.hpp>

#include "operator/graph.hpp"

namespace cusk::detail {
namespace {

struct PartSizes {
  double real = 0, imaginary = 0;  // Of the couplings, each as a share of its row's diagonal entry.
  double imaginary_diagonal = 0;
  double products = 0, product_sizes = 0;  // Of each coupling's two parts.
  friend CUSK_HOST_DEVICE PartSizes operator+(PartSizes a, PartSizes b) {
    return {a.real + b.real, a.imaginary + b.imaginary, a.imaginary_diagonal + b.imaginary_diagonal,
            a.products + b.products, a.product_sizes + b.product_sizes};
  }
};

struct SplitRow {
  CsrGraph a;
  Reals values;
  double *real, *imaginary;

  CUSK_HOST_DEVICE PartSizes operator()(int64_t i, const Lanes& lanes) const {
    PartSizes own;
    double diagonal = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      const auto value = values.get<Complex<double>>(k);
      real[k] = value.re;
      imaginary[k] = value.im;
      const PartSizes parts{std::fabs(value.re), std::fabs(value.im), 0, value.re * value.im,
                            std::fabs(value.re * value.im)};
      own = own + (j == i ? PartSizes{0, 0, parts.imaginary} : parts);
      diagonal += j == i ? parts.real + parts.imaginary : 0;
    });
    diagonal = lanes.sum(diagonal);
    if (lanes.is_spare || !(diagonal > 0)) return {};
    return {own.real / diagonal, own.imaginary / diagonal, own.imaginary_diagonal / diagonal,
            own.products, own.product_sizes};
  }
};

struct Negate {
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { values[k] = -values[k]; }
};

}  // namespace

ComplexParts split_complex(const csr::Matrix& a, const Space& space) {
  const auto real = empty<double>(a.nnz(), a.device());
  const auto imaginary = empty<double>(a.nnz(), a.device());
  const PartSizes sizes = space.allreduce(sum_rows_on_host(
      teams_for(a, 4), SplitRow{CsrGraph(a), Reals(a.data), pointer(real), pointer(imaginary)}));
  const bool is_turned = sizes.imaginary > sizes.real && sizes.imaginary_diagonal > 0;
  if (is_turned) for_each(a.device(), a.nnz(), Negate{pointer(real)});
  // A link's phase is minus that of the way back, so the products cancel.
  const bool has_phases = sizes.imaginary > 0.1 * sizes.real && !is_turned &&
                          std::fabs(sizes.products) <= 0.01 * sizes.product_sizes;
  return {csr::Matrix{a, (is_turned ? imaginary : real).untyped()},
          (is_turned ? real : imaginary).untyped(), is_turned, has_phases,
          sizes.imaginary + sizes.imaginary_diagonal == 0};
}

}  // namespace cusk::detail
