#include "solver/accuracy/columns.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/for_each.hpp>

#include "base/vector_kernels.hpp"
#include "solver/accuracy/vectors.hpp"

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

void divide_by_scales(const Vector& x, const Vector& d, const Vector& y) {
  with_kernel_type(x.dtype, [&]<class K>(K /*type*/) {
    for_each(x.device(), x.size(), Divide<K>{x.in<K>(), d.in<K>(), y.out<K>()});
  });
}

Array<double> sizes_of_unknowns(const FastOperator& a, const FastOperator& adjoint, const Vector& d,
                                const Vector& x, Shares shares, const Space& space) {
  const Device device = x.device();
  const Vector v = a.new_operand();
  const Vector product = a.new_product();
  const auto sizes = empty<double>(x.size(), device);
  divide_by_scales(x, d, v);
  take_magnitudes(v, sizes);
  const double largest_y = largest_of(sizes, space);
  take_magnitudes(x, sizes);

  // D^2 A^H A has a unit diagonal. Random signs keep the neighbours from cancelling.
  const auto neighbours = zeros<double>(x.size(), device);
  for (int seed = 1; seed <= 2; ++seed) {
    fill_at_random(v, seed);
    multiply_elements(x, v, v);
    a.apply(v, product);
    adjoint.apply(product, v);
    multiply_elements(d, v, v);
    multiply_elements(d, v, v);
    raise_errors(neighbours, 1, v);
  }
  const double largest_x = largest_of(sizes, space);
  with_kernel_type(d.dtype, [&]<class K>(K /*type*/) {
    for_each(device, x.size(),
             RaiseToFloor<K>{d.in<K>(), pointer(neighbours), shares, largest_x, largest_y,
                             pointer(sizes)});
  });
  return sizes;
}

}  // namespace cusk::detail::accuracy
