#include "accuracy/columns.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>

#include "accuracy/vectors.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::accuracy {
namespace {

template <class K>
struct Divide {
  const K *x, *d;
  K* y;
  CUSK_HOST_DEVICE void operator()(int64_t j) const {
    y[j] = real_part(d[j]) == 0 ? K{} : times(1 / real_part(d[j]), x[j]);
  }
};

template <class K>
struct RaiseToFloor {
  const K* d;
  const double* neighbours;
  Shares shares;
  double largest_x, largest_y;
  double* sizes;
  CUSK_HOST_DEVICE void operator()(int64_t j) const {
    const double near = shares.of_neighbours * lesser(neighbours[j], largest_x);
    const double far = shares.of_largest * lesser(real_part(d[j]) * largest_y, largest_x);
    sizes[j] = greater(sizes[j], greater(near, far));
  }
};

}  // namespace

template <class T>
void divide_by_scales(const Array<const T>& x, const Array<const T>& d, const Array<T>& y) {
  for_each(x.device(), x.size(), Divide<Kernel<T>>{pointer(x), pointer(d), pointer(y)});
}

template <class T>
Array<double> sizes_of_unknowns(const FastOperator<T>& a, const FastOperator<T>& adjoint,
                                const Array<const T>& d, const Array<const T>& x, Shares shares,
                                const Space& space) {
  const Device device = x.device();
  const auto v = empty<T>(x.size(), device);
  const auto product = empty<T>(a.shape()[0], device);
  const auto sizes = empty<double>(x.size(), device);
  divide_by_scales<T>(x, d, v);
  take_magnitudes<T>(v, sizes);
  const double largest_y = largest_of(sizes, space);
  take_magnitudes<T>(x, sizes);

  // D^2 A^H A has a unit diagonal. Random signs keep the neighbours from cancelling.
  const auto neighbours = zeros<double>(x.size(), device);
  for (int seed = 1; seed <= 2; ++seed) {
    fill_at_random(v, seed);
    multiply_elements<T>(x, v, v);
    a.apply(v, product);
    adjoint.apply(product, v);
    multiply_elements<T>(d, v, v);
    multiply_elements<T>(d, v, v);
    raise_errors<T>(neighbours, 1, v);
  }
  for_each(device, x.size(),
           RaiseToFloor<Kernel<T>>{pointer(d), pointer(neighbours), shares,
                                   largest_of(sizes, space), largest_y, pointer(sizes)});
  return sizes;
}

#define CUSK_INSTANTIATE(T)                                                                      \
  template void divide_by_scales(const Array<const T>&, const Array<const T>&, const Array<T>&); \
  template Array<double> sizes_of_unknowns(const FastOperator<T>&, const FastOperator<T>&,       \
                                           const Array<const T>&, const Array<const T>&, Shares, \
                                           const Space&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::accuracy
