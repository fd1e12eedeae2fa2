#include "multigrid/source/waves.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

constexpr double damping = 0.5;

struct ComplexRows {
  CsrEntries a;
  const double* imaginary;

  struct Sums {
    double diagonal, real, imaginary;
  };
  CUSK_HOST_DEVICE Sums sums(int64_t i, const Lanes& lanes) const {
    Sums own{};
    a.each(i, lanes, [&](Position k, int32_t j) {
      own = {own.diagonal + (j == i ? a.values[k] : 0), own.real + a.values[k],
             own.imaginary + imaginary[k]};
    });
    return {lanes.sum(own.diagonal), lanes.sum(own.real), lanes.sum(own.imaginary)};
  }
};

struct AddUpRow : ComplexRows {
  CUSK_HOST_DEVICE RowSums operator()(int64_t i, const Lanes& lanes) const {
    // Above the rounding of floats.
    constexpr double least = 1e-6;
    const Sums row = sums(i, lanes);
    const double share = row.real / row.diagonal;
    if (!lanes.leads() || !std::isfinite(share) || share > 1 - least) return {};
    return {1, share < -least ? 1.0 : 0.0, share > least ? 1.0 : 0.0,
            lesser(greater(-share, 0.0), 1.0), row.imaginary / std::fabs(row.diagonal)};
  }
};

struct DampRow : ComplexRows {
  Reals mass;
  int64_t mass_step;
  double sign;
  double* damped;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Sums row = sums(i, lanes);
    const double own = mass.data != nullptr ? std::fabs(mass[i * mass_step])
                       : row.diagonal > 0   ? -row.real
                                            : row.real;
    const double lacking = greater(0.0, damping * own - greater(0.0, sign * row.imaginary));
    a.each(i, lanes, [&](Position k, int32_t j) {
      damped[k] = imaginary[k] + (j == i ? sign * lacking : 0);
    });
  }
};

}  // namespace

RowSums add_up_rows(const csr::Matrix& real, const UntypedArray& imaginary, const Space& space) {
  return space.allreduce(sum_rows_on_host(
      teams_for(real, 4), AddUpRow{{CsrEntries(real), csr::values_in<double>(imaginary)}}));
}

UntypedArray damped(const csr::Matrix& real, const UntypedArray& imaginary,
                    const std::optional<UntypedArray>& mass, const Space& space) {
  // Codes differ in the sign of time, and so in that of absorption.
  const double sign = add_up_rows(real, imaginary, space).imaginary > 0 ? 1 : -1;
  UntypedArray values = allocate(imaginary.dtype, imaginary.shape, real.device());
  for_each_row(teams_for(real, 4), DampRow{{CsrEntries(real), csr::values_in<double>(imaginary)},
                                           mass ? Reals(*mass) : Reals(),
                                           mass && mass->dtype.kind == DType::Kind::complex ? 2 : 1,
                                           sign,
                                           csr::values_out<double>(values)});
  return values;
}

}  // namespace cusk::detail::amg
