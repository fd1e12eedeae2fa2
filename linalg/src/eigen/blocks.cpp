#include "eigen/blocks.hpp"

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/linalg/spectra.hpp>

#include "base/vector_kernels.hpp"
#include "factor/stack.hpp"

namespace cusk::detail::eigen {

template <class T>
Small<T> gram(const Array<T>& a, const Array<T>& b) {
  const Array<T> left = is_complex<T> ? Array<T>(conj(a)) : a;
  return astype<Double<T>>(matmul(left, b.transpose()).to(Device::cpu()));
}

template <class T>
Array<T> combine(const Array<T>& v, const Small<T>& weights) {
  return matmul(Array<T>(astype<T>(weights.transpose())).to(v.device()), v);
}

template <class T>
Array<T> apply_to_each(const FastOperator& a, const Array<T>& v) {
  auto products = empty<T>({v.shape(0), a.shape()[0]}, v.device());
  for (int64_t i = 0; i < v.shape(0); ++i) a.apply(v(i), products(i));
  return products;
}

template <class T>
Array<T> random_block(int64_t count, int64_t length, Device device, int64_t seed) {
  auto block = empty<T>({count, length}, device);
  fill_at_random(block, seed);
  return block;
}

template <class T>
Array<T> block_of(std::string_view name, const UntypedArray& columns, const Operator& a) {
  if (columns.dtype != dtype_of<T>()) {
    throw ValueError(fmt::format("{} holds {}, but the matrix holds {}", name,
                                 name_of(columns.dtype), name_of(dtype_of<T>())));
  }
  const Array<const T> given(columns);
  if (given.ndim() != 2 || given.shape(0) != a.shape()[1] || given.device() != a.device()) {
    require_vector_for(a.shape(), a.device(), name, columns, a.shape()[1]);
  }
  factor::require_finite_elements(name, given);
  return (given.ndim() == 1 ? given(newaxis) : given.transpose()).copy();
}

template <class W>
Array<W> adjoint_of(const Array<W>& small) {
  return conj(small.transpose());
}

template <class W>
Array<W> whitening(const Array<W>& g, const Array<double>& sizes, double least) {
  const Array<double> scales = where(sizes > 0, 1 / sqrt(sizes), 0.0);
  const auto [values, vectors] = linalg::eigh(g * scales * scales(slice(), newaxis));
  const Slice kept = slice(count_nonzero(values <= least).item(), none);
  return scales(slice(), newaxis) * vectors(slice(), kept) / sqrt(values(kept));
}

#define CUSK_INSTANTIATE(T)                                              \
  template Small<T> gram(const Array<T>&, const Array<T>&);              \
  template Array<T> combine(const Array<T>&, const Small<T>&);           \
  template Array<T> apply_to_each(const FastOperator&, const Array<T>&); \
  template Array<T> random_block(int64_t, int64_t, Device, int64_t);     \
  template Array<T> block_of<T>(std::string_view, const UntypedArray&, const Operator&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

#define CUSK_INSTANTIATE_SMALL(W)                \
  template Array<W> adjoint_of(const Array<W>&); \
  template Array<W> whitening(const Array<W>&, const Array<double>&, double);
CUSK_INSTANTIATE_SMALL(double)
CUSK_INSTANTIATE_SMALL(std::complex<double>)

}  // namespace cusk::detail::eigen
