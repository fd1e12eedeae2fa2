#include <cusk/internal/scalar_math.hpp>

#include "base/vector_kernels.hpp"
#include "eigen/filter.hpp"
#include "operator/fused_product.hpp"

namespace cusk::detail::eigen {
namespace {

// next = factor (A y - center y) - last. The first step has no last, and next may be last.
template <class K>
struct RaiseDegree {
  double factor, center;
  const K *y, *last;
  K* next;

  struct Operands {
    K y, last;
  };
  CUSK_HOST_DEVICE Operands load(int64_t i) const { return {y[i], last ? last[i] : K{}}; }
  CUSK_HOST_DEVICE void operator()(int64_t i, K product, Operands own) const {
    next[i] = times(factor, product - times(center, own.y)) - own.last;
  }
};

}  // namespace

// Each step moves A and 3 vectors. The odd degrees pass through the result.
template <class T>
FastOperator polynomial_of(const FastOperator& a, Filter filter) {
  const int64_t n = a.shape()[0];
  const auto even = empty<T>(n, a.device());
  const auto room = empty<T>(a.is_sliced() ? 0 : n, a.device());
  const auto apply = [=](const Array<const T>& x, const Array<T>& odd) {
    Array<T> last = even;
    Array<T> y(x.untyped());
    for (int degree = 1; degree <= Filter::degree; ++degree) {
      const Array<T>& next = degree % 2 == 1 ? odd : even;
      const RaiseDegree<Kernel<T>> step{(degree == 1 ? 1 : 2) / filter.radius, filter.center,
                                        pointer(y), degree == 1 ? nullptr : pointer(last),
                                        pointer(next)};
      with_product(a, y, room, step, [&](const auto& functor, Tiling tiling) {
        for_each(a.device(), n, functor, tiling.heading(degree % 2 == 0));
      });
      last = std::exchange(y, next);
    }
  };
  return FastOperator::of<T>(a.shape(), a.device(), apply);
}

#define CUSK_INSTANTIATE(T) template FastOperator polynomial_of<T>(const FastOperator&, Filter);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
