#include "factor/stack.hpp"

#include <vector>

#include <fmt/ranges.h>

#include <cusk/dense/shapes.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/linalg/error.hpp>

#include "base/vector_kernels.hpp"
#include "factor/parts.hpp"

namespace cusk::detail::factor {
namespace {

int64_t count_of(const Shape& batch) { return checked_size(batch, dtype_of<bool>()); }

}  // namespace

template <class T>
void require_finite_elements(std::string_view name, const Array<const T>& array) {
  if (const auto at = find_non_finite(ascontiguousarray(array))) {
    throw ValueError(name_item(name, array.shape(), *at) + " is NaN or infinite");
  }
}

void require_accepted(int info) {
  if (info >= 0) return;
  throw DeviceError(
      fmt::format("the dense library refused its argument {}, which is cusk's fault", -info));
}

void throw_singular(std::string_view name, const Shape& batch, Failure failure) {
  throw linalg::LinAlgError(fmt::format("{} is singular: pivot {} is zero",
                                        name_item(name, batch, failure.item), failure.position));
}

void throw_overflow(const Shape& batch, int64_t item) {
  throw linalg::LinAlgError(
      fmt::format("{} overflows: its matrix is singular to this precision, or b is too large",
                  name_item("x", batch, item)));
}

Shape batch_of(const Shape& shape, int trailing_axes) {
  Shape batch;
  for (int axis = 0; axis + trailing_axes < shape.size(); ++axis) batch.push_back(shape[axis]);
  return batch;
}

Shape joined(Shape first, const Shape& second) {
  for (const int64_t extent : second) first.push_back(extent);
  return first;
}

std::string name_item(std::string_view name, const Shape& batch, int64_t item) {
  std::vector<int64_t> index(batch.size());
  for (int axis = batch.size(); axis-- > 0; item /= batch[axis]) index[axis] = item % batch[axis];
  return batch.empty() ? std::string(name) : fmt::format("{}[{}]", name, fmt::join(index, ", "));
}

void require_matrices(std::string_view name, const Shape& shape) {
  forbid_in_recording("a dense factorization");
  if (shape.size() < 2) {
    throw ShapeError(fmt::format("{} has shape {}, but must be a matrix or a batch of them", name,
                                 to_string(shape)));
  }
  if (greater(shape[-1], shape[-2]) > INT32_MAX || shape[-1] * shape[-2] > INT32_MAX) {
    throw OverflowError(fmt::format("{} has shape {}, but one matrix may have at most {} elements",
                                    name, to_string(shape), INT32_MAX));
  }
}

void require_square(std::string_view name, const Shape& shape) {
  require_matrices(name, shape);
  if (shape[-1] != shape[-2]) {
    throw ShapeError(fmt::format("{} has shape {}, but must be square", name, to_string(shape)));
  }
}

Shape common_batch(const Shape& first, const Shape& second, int trailing_axes) {
  const bool is_longer = first.size() >= second.size();
  Shape common = batch_of(is_longer ? first : second, trailing_axes);
  const Shape other = batch_of(is_longer ? second : first, trailing_axes);
  for (int axis = -other.size(); axis < 0; ++axis) {
    if (common[axis] == 1) common[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != common[axis]) {
      throw ShapeError(fmt::format("the batches of shapes {} and {} do not broadcast",
                                   to_string(first), to_string(second)));
    }
  }
  return common;
}

template <class T>
Stack<T> Stack<T>::empty(const Shape& batch, int64_t rows, int64_t columns, Device device) {
  require_matrices("a result", {rows, columns});
  return {batch, cusk::empty<T>({count_of(batch), columns, rows}, device)};
}

template <class T>
Stack<T> Stack<T>::of(const Array<const T>& a) {
  Stack stack = empty(batch_of(a.shape()), a.shape(-2), a.shape(-1), a.device());
  stack.matrices().assign(a);
  return stack;
}

template <class T>
Stack<T> Stack<T>::of(const Input<T>& a, bool may_overwrite) {
  const Array<T> own(a.untyped());
  const Array<T> turned = swapaxes(own, -1, -2);
  // cuSOLVER loads a complex number at once, and borrowed memory need not be aligned for that.
  if (!may_overwrite || !a.is_writable || !(own.is_contiguous() || turned.is_contiguous()) ||
      reinterpret_cast<std::uintptr_t>(a.data()) % sizeof(T) != 0) {
    return of(a);
  }
  prepare_to_write(own.untyped());
  const Shape batch = batch_of(a.shape());
  const Shape shape(count_of(batch), a.shape(-1), a.shape(-1));
  if (turned.is_contiguous()) return {batch, turned.reshape(shape)};
  Stack stack{batch, own.reshape(shape)};
  transpose_in_place(stack);
  return stack;
}

template <class T>
Array<T> Stack<T>::matrices() const {
  return swapaxes(elements.reshape(joined(batch, {columns(), rows()})), -1, -2);
}

template <class T>
Stack<T> Stack<T>::adjoint() const {
  Stack turned{batch, elements.transpose({0, 2, 1}).copy()};
  conjugate_in_place(turned);
  return turned;
}

template <class T>
Stack<T> Stack<T>::corner(int64_t rows, int64_t columns) const {
  return {batch, elements(slice(), slice(columns), slice(rows)).copy()};
}

template <class T>
Stack<T> Stack<T>::broadcast_to(const Shape& wider) const {
  if (count_of(wider) == count()) return {wider, elements};
  return of(matrices().broadcast_to(joined(wider, {rows(), columns()})));
}

template <class T>
std::optional<int64_t> Stack<T>::find_non_finite_item() const {
  const auto at = find_non_finite(elements);
  return at ? std::optional(*at / rows() / columns()) : std::nullopt;
}

template <class T>
void Stack<T>::require_finite(std::string_view name) const {
  if (find_non_finite_item()) require_finite_elements<T>(name, matrices());
}

template <class T>
void Stack<T>::require_in_range(std::string_view what) const {
  if (const auto item = find_non_finite_item()) {
    throw OverflowError(fmt::format("{} {} overflow", what, name_item("a", batch, *item)));
  }
}

template <class T>
RightSides<T>::RightSides(const Shape& shape_of_a, Device device, const Array<const T>& b)
    : given_(b), is_vector_(b.ndim() == 1) {
  const Array<const T> own = is_vector_ ? b(slice(), newaxis) : b;
  if (own.ndim() < 2 || own.shape(-2) != shape_of_a[-2]) {
    throw ShapeError(fmt::format(
        "b has shape {}, but a has shape {}{}", to_string(b.shape()), to_string(shape_of_a),
        b.shape() == batch_of(shape_of_a, 1) ? "; give a batch of vectors a last axis of length 1"
                                             : ""));
  }
  require_matrices("b", own.shape());
  require_same_device("b", b.device(), "a", device);
  batch_ = common_batch(shape_of_a, own.shape());
  matrices_ = Array<const T>(own.broadcast_to(joined(batch_, {own.shape(-2), own.shape(-1)})));
}

template <class T>
Stack<T> RightSides<T>::stacked() const {
  Stack<T> stack = Stack<T>::of(matrices_);
  if (stack.find_non_finite_item()) require_finite_elements("b", given_);
  return stack;
}

template <class T>
Array<T> RightSides<T>::checked(const Stack<T>& x) const {
  if (const auto item = x.find_non_finite_item()) throw_overflow(x.batch, *item);
  return shaped(x.result());
}

#define CUSK_INSTANTIATE(T)                                                       \
  template struct Stack<T>;                                                       \
  template void require_finite_elements(std::string_view, const Array<const T>&); \
  template class RightSides<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::factor
