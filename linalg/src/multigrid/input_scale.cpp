#include "multigrid/input_scale.hpp"

#include "base/vector_reduce.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct SizeOf {
  Reals r;
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t i) const { return {std::fabs(r[i])}; }
};

struct SetFactors {
  double* factors;
  CUSK_HOST_DEVICE void operator()(Largest<double> size) const {
    const int exponent = size.value > 0 ? lesser(greater(ilogb(size.value), -1020), 1020) : 0;
    factors[0] = ldexp(1.0, -exponent);
    factors[1] = ldexp(factors[2], exponent);
  }
};

}  // namespace

void find_factors(const VectorScratch& scratch, const UntypedArray& r,
                  const Array<double>& factors) {
  reduce_vector(scratch, r.size(), SizeOf{Reals(r)}, SetFactors{pointer(factors)},
                reduction_tiling);
}

}  // namespace cusk::detail::amg
