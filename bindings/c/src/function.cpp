// Matrices that the caller's functions multiply with.

#include "matrix.hpp"

namespace cusk::detail::c {
namespace {

// `home` is where the function wants its vectors.
template <class T>
Matvec<T> calling(cusk_function function, void* context, Device home) {
  if (function == nullptr) return nullptr;
  return [=](const Array<const T>& x, Array<T>& y) {
    const bool is_there = y.device() == home;
    const Array<const T> input = is_there ? x : Array<const T>(x.to(home));
    const Array<T> product = is_there ? y : empty<T>(y.shape(), home);
    void* const stream = home.is_cuda() ? Stream::current(home).native() : nullptr;
    if (const int status = function(input.data(), product.data(), stream, context); status != 0) {
      throw StatusError(CUSK_ERROR_OTHER, fmt::format("your function returned {}", status));
    }
    if (!is_there) y.assign(product.to(y.device()));
  };
}

}  // namespace
}  // namespace cusk::detail::c

using namespace cusk;
using namespace cusk::detail::c;

cusk_status cusk_matrix_create_function(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                        cusk_type type, cusk_memory memory, cusk_function multiply,
                                        cusk_function multiply_adjoint, void* context) {
  return guarded(__func__, [&] {
    *not_null(matrix, "matrix") = nullptr;
    const detail::DType dtype = dtype_from(type, "the function");
    require_scalars(dtype, "the function");
    const Device home = home_of("the function's vector", memory, Device::current());
    *matrix = matrices().add(detail::with_scalar_type(dtype, [&]<class T>(T /*type*/) {
      return std::make_shared<Matrix>(linalg::LinearOperator<T>(
          {rows, columns}, calling<T>(not_null(multiply, "multiply"), context, home),
          calling<T>(multiply_adjoint, context, home)));
    }));
  });
}
