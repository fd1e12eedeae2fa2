#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/linalg/factorizations.hpp>

#include "base/vector_kernels.hpp"
#include "factor/conditioning.hpp"
#include "factor/parts.hpp"
#include "factor/tridiagonal_kernel.hpp"

namespace cusk::detail::factor {
namespace {

template <class T>
Array<const T> for_each_of(const Shape& batch, const Array<const T>& lines) {
  return lines.broadcast_to(joined(batch, {lines.shape(-1)}));
}

// A copy with a column for each system.
template <class T>
Array<T> interleaved(const Array<const T>& lines, const Shape& batch) {
  const int64_t count = checked_size(batch, dtype_of<T>());
  return for_each_of(batch, lines).reshape({count, lines.shape(-1)}).transpose().copy();
}

template <class T>
void require_well_conditioned_systems(const Array<const T>& dl, const Array<const T>& d,
                                      const Array<const T>& du, const Shape& batch) {
  // A^H x = b is A^T conj(x) = conj(b).
  const auto solve = [&](const Stack<T>& x, linalg::Trans trans) {
    const bool is_adjoint = trans == linalg::Trans::adjoint;
    if (is_adjoint) conjugate_in_place(x);
    for (int j = 0; j < x.columns(); ++j) {
      const Array<T> sides = x.elements(slice(), j).transpose();
      const TridiagonalSystems<T> work{interleaved(d, batch),
                                       interleaved(is_adjoint ? du : dl, batch),
                                       interleaved(is_adjoint ? dl : du, batch), sides.copy()};
      eliminate_tridiagonal(work, zeros<int>(x.count(), x.device()), false);
      sides.assign(work.b);
    }
    if (is_adjoint) conjugate_in_place(x);
  };
  require_well_conditioned<T>(
      "the system",
      tridiagonal_magnitudes(for_each_of(batch, dl), for_each_of(batch, d), for_each_of(batch, du)),
      solve);
}

}  // namespace

template <class T>
Array<T> solve_tridiagonal(const Array<const T>& dl, const Array<const T>& d,
                           const Array<const T>& du, const Array<const T>& b,
                           const linalg::SolveTridiagonalOptions& options) {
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

  const auto copy_of = [&](const Operand& operand) {
    Array<T> work = interleaved(operand.array, batch);
    if (find_non_finite(work)) require_finite_elements(operand.name, operand.array);
    return work;
  };
  const TridiagonalSystems<T> work{copy_of(operands[0]), copy_of(operands[1]), copy_of(operands[2]),
                                   copy_of(operands[3])};
  const auto info = zeros<int>(count, d.device());
  const bool is_in_doubt = eliminate_tridiagonal(work, info, !options.allow_ill_conditioned);
  if (const auto failure = first_failure(info)) throw_singular("the system", batch, *failure);
  // An infinite pivot would leave a zero in x.
  for (const Array<T>& part : {work.diagonal, work.b}) {
    if (const auto at = find_non_finite(part)) throw_overflow(batch, *at % count);
  }
  if (is_in_doubt) require_well_conditioned_systems(dl, d, du, batch);
  return work.b.transpose().copy().reshape(shape);
}

#define CUSK_INSTANTIATE(T)                                                         \
  template Array<T> solve_tridiagonal(const Array<const T>&, const Array<const T>&, \
                                      const Array<const T>&, const Array<const T>&, \
                                      const linalg::SolveTridiagonalOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
