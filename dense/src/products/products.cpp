// The products that follow from matmul and from broadcasting.

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/products.hpp>

#include "arrays/remap.hpp"
#include "reduce/reduce.hpp"

namespace cusk::detail::dense {

UntypedArray dot(const Term& a, const Term& b) {
  if (a.shape().empty() || b.shape().empty()) return evaluate(a * b);
  return b.shape().size() <= 2 ? matmul(a, b, {}) : tensordot(a, b, Axes(-1), Axes(-2));
}

UntypedArray vdot(const Term& a, const Term& b) {
  if (a.size() != b.size()) {
    throw ShapeError(fmt::format("vdot needs as many elements in shape {} as in {}",
                                 to_string(a.shape()), to_string(b.shape())));
  }
  if (a.shape() != b.shape()) return vdot(flat(a), flat(b));
  const DType dtype = promote(a.dtype(), b.dtype());
  return reduce(Reducer::Sum, apply(Op::conj, widened(cast(a, dtype))) * widened(cast(b, dtype)),
                dtype, {});
}

UntypedArray outer(const Term& a, const Term& b) {
  return evaluate(Term(with_trailing_axes(flat(a), 1)) * flat(b));
}

UntypedArray kron(const Term& a, const Term& b) {
  const UntypedArray blocks = with_ndim(materialize(a), b.shape().size());
  const UntypedArray block = with_ndim(materialize(b), a.shape().size());
  const Shape shape = scaled(blocks.shape, block.shape);
  return evaluate(
      remapped(blocks, shape, [&](int k, const Term& i) { return quotient(i, block.shape[k]); }) *
      remapped(block, shape, [&](int k, const Term& i) { return i % block.shape[k]; }));
}

UntypedArray cross(const Term& a, const Term& b, int64_t axis) {
  const UntypedArray u = moveaxis(materialize(a), axis, -1);
  const UntypedArray v = moveaxis(materialize(b), axis, -1);
  if (u.shape[-1] != 3 || v.shape[-1] != 3) {
    throw ShapeError(fmt::format("cross needs three components along axis {} of shapes {} and {}",
                                 axis, to_string(a.shape()), to_string(b.shape())));
  }
  const auto turned = [](const UntypedArray& w, int by) {
    return remapped(w, w.shape, [&](int k, const Term& i) {
      return k + 1 < w.shape.size() ? i : where(i < 3 - by, i + by, i + (by - 3));
    });
  };
  const Term product = turned(u, 1) * turned(v, 2) - turned(u, 2) * turned(v, 1);
  return contiguous(moveaxis(evaluate(product), -1, axis));
}

UntypedArray tensordot(const Term& a, const Term& b, int64_t axes) {
  const int ndim = a.shape().size();
  if (axes < 0 || axes > std::min(ndim, b.shape().size())) {
    throw ShapeError(fmt::format("cannot sum over {} axes of shapes {} and {}", axes,
                                 to_string(a.shape()), to_string(b.shape())));
  }
  const auto count = static_cast<int>(axes);
  return tensordot(a, b, part(other_axes({}, ndim), ndim - count, ndim), other_axes({}, count));
}

UntypedArray tensordot(const Term& a, const Term& b, const Axes& a_axes, const Axes& b_axes) {
  const Axes a_summed = normalize_axes(a_axes, a.shape().size());
  const Axes b_summed = normalize_axes(b_axes, b.shape().size());
  if (picked(a.shape(), a_summed) != picked(b.shape(), b_summed)) {
    throw ShapeError(fmt::format("axes {} of shape {} do not match axes {} of shape {}",
                                 to_string(a_axes), to_string(a.shape()), to_string(b_axes),
                                 to_string(b.shape())));
  }
  const Axes a_free = other_axes(a_summed, a.shape().size());
  const Axes b_free = other_axes(b_summed, b.shape().size());
  const Shape shape = joined(picked(a.shape(), a_free), picked(b.shape(), b_free));
  const auto as_matrix = [](const Term& x, const Axes& rows, const Axes& columns) {
    return reshape(transpose(materialize(x), joined(rows, columns)),
                   {product_of(picked(x.shape(), rows)), product_of(picked(x.shape(), columns))});
  };
  return reshape(matmul(as_matrix(a, a_free, a_summed), as_matrix(b, b_summed, b_free), {}), shape);
}

}  // namespace cusk::detail::dense
