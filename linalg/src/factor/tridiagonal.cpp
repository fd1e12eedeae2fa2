#include <vector>

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/linalg/factorizations.hpp>

#include "factor/parts.hpp"
#include "factor/tridiagonal_kernel.hpp"
#include "operator/vector_kernels.hpp"

namespace cusk::detail::factor {
template <class T>
Array<T> solve_tridiagonal(const Array<const T>& dl, const Array<const T>& d,
                           const Array<const T>& du, const Array<const T>& b) {
  forbid_in_recording("a tridiagonal solve");
  const int64_t n = d.ndim() > 0 ? d.shape(-1) : 0;
  const auto beside = greater<int64_t>(n - 1, 0);
  struct Operand {
    const char* name;
    const Array<const T>& array;
    int64_t length;
  };
  const Operand operands[] = {{"d", d, n}, {"dl", dl, beside}, {"du", du, beside}, {"b", b, n}};
  Shape shape = d.shape();
  for (const auto& [name, array, length] : operands) {
    if (array.ndim() == 0 || array.shape(-1) != length) {
      throw ShapeError(fmt::format("{} has shape {}, but needs a last axis of length {}", name,
                                   to_string(array.shape()), length));
    }
    require_same_device(name, array.device(), "d", d.device());
    shape = joined(common_batch(shape, array.shape(), 1), {n});
  }
  if (n > INT32_MAX) throw OverflowError("a tridiagonal system has at most 2^31 - 1 unknowns");
  const Shape batch = batch_of(shape, 1);
  const int64_t count = checked_size(batch, dtype_of<T>());
  if (n == 0 || count == 0) return empty<T>(shape, d.device());

  std::vector<Array<T>> work;
  for (const auto& [name, array, length] : operands) {
    work.push_back(
        array.broadcast_to(joined(batch, {length})).reshape({count, length}).transpose().copy());
    if (find_non_finite<T>(work.back())) require_finite_elements(name, array);
  }
  const auto info = zeros<int>(count, d.device());
  eliminate_tridiagonal(work[1], work[0], work[2], work[3], info);
  if (const auto failure = first_failure(info)) throw_singular("the system", batch, *failure);
  // An infinite pivot would leave a zero in x.
  for (const Array<T>& part : {work[0], work[3]}) {
    if (const auto at = find_non_finite<T>(part)) throw_overflow(batch, *at % count);
  }
  return work[3].transpose().copy().reshape(shape);
}

#define CUSK_INSTANTIATE(T)                                                         \
  template Array<T> solve_tridiagonal(const Array<const T>&, const Array<const T>&, \
                                      const Array<const T>&, const Array<const T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
