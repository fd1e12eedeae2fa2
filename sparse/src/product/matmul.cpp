#include <cusk/internal/column_operands.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/products.hpp>
#include <cusk/internal/step.hpp>

namespace cusk::detail {
namespace {

template <class T, class Index>
bool overlaps(const sparse::Csr<T, Index>& a, const Array<T>& y) {
  return may_overlap(a.data().untyped(), y.untyped());
}

template <class T>
bool overlaps(const sparse::Packed<T>& /*a*/, const Array<T>& /*y*/) {
  return false;
}

}  // namespace

template <class M, class T>
void sparse_matmul(const M& a, const Array<const T>& x, const Array<T>& y,
                   const SparseMatmulOptions<T>& options) {
  if (x.ndim() == 2) {
    require_columns_for(a.shape(), a.device(), {"x", x.untyped(), a.shape(1)},
                        {"y", y.untyped(), a.shape(0)});
    if (x.shape(1) == 1) return sparse_matmul(a, x(slice(), 0), y(slice(), 0), options);
  } else {
    require_vector_for(a.shape(), a.device(), "x", x.untyped(), a.shape(1));
    require_vector_for(a.shape(), a.device(), "y", y.untyped(), a.shape(0));
  }
  prepare_to_write(y.untyped());
  const Step step(a.device(), [&] { return "sparse matmul " + to_string(a.shape()); });
  const auto multiply_into = [&](const Array<T>& result) {
    if (x.ndim() == 2) return multiply_columns(a, ascontiguousarray(x), result, options);
    multiply(a, ascontiguousarray(x), result, options);
  };
  if ((y.ndim() == 2 || y.is_contiguous()) && !may_overlap(x.untyped(), y.untyped()) &&
      !overlaps(a, y)) {
    return multiply_into(y);
  }
  const Array<T> result = options.beta.value == T(0) ? empty<T>(y.shape(), y.device()) : y.copy();
  multiply_into(result);
  y.assign(result);
}

#define CUSK_INSTANTIATE_CSR(T, Index)                                             \
  template void sparse_matmul(const sparse::Csr<T, Index>&, const Array<const T>&, \
                              const Array<T>&, const SparseMatmulOptions<T>&);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE_CSR)

#define CUSK_INSTANTIATE_PACKED(T)                                                              \
  template void sparse_matmul(const sparse::Packed<T>&, const Array<const T>&, const Array<T>&, \
                              const SparseMatmulOptions<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_PACKED)

}  // namespace cusk::detail
