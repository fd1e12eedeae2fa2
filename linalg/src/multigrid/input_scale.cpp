#include "multigrid/input_scale.hpp"

#include "base/vector_reduce.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct SizeOf {
  Reals r;
  bool is_complex;
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t i) const {
    return {is_complex ? greater(std::fabs(r[2 * i]), std::fabs(r[2 * i + 1])) : std::fabs(r[i])};
  }
};

struct SetScales {
  double* scales;
  CUSK_HOST_DEVICE void operator()(Largest<double> size) const {
    const int exponent = size.value > 0 ? lesser(greater(ilogb(size.value), -1020), 1020) : 0;
    scales[0] = ldexp(1.0, -exponent);
    scales[1] = ldexp(scales[2], exponent);
  }
};

}  // namespace

void find_scales(const VectorScratch& scratch, const UntypedArray& r, const Array<double>& scales) {
  reduce_vector(scratch, r.size(), SizeOf{Reals(r), r.dtype.kind == DType::Kind::complex},
                SetScales{pointer(scales)}, reduction_tiling);
}

}  // namespace cusk::detail::amg
