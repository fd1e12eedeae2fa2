#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>

#include "expression/compose.hpp"
#include "expression/pass.hpp"

namespace cusk::detail::dense {
namespace {

[[noreturn]] void throw_misfit(const Shape& source, const Shape& target) {
  throw ShapeError(
      fmt::format("cannot broadcast shape {} to {}", to_string(source), to_string(target)));
}

// As in NumPy, an assignment drops the source's surplus leading axes of length one.
Shape padded_for(const Shape& source, const Shape& target) {
  Shape padded;
  while (padded.size() + target.size() < source.size()) padded.push_back(1);
  for (const int64_t extent : target) padded.push_back(extent);
  for (int axis = -source.size(); axis < 0; ++axis) {
    if (source[axis] != 1 && source[axis] != padded[axis]) throw_misfit(source, target);
  }
  return padded;
}

// Whether a thread could read an element that another one writes.
bool races_with(const UntypedArray& target, const Node& node) {
  if (node.op != Op::position && may_overlap(target, node.array)) {
    if (node.op != Op::array) return true;
    if (!same_elements(target, broadcast_to(node.array, target.shape))) return true;
  }
  return std::ranges::any_of(
      node.operands, [&](const Term& operand) { return races_with(target, operand.node()); });
}

// Copies and fills are precompiled.
void store_apart(const UntypedArray& target, const Term& source) {
  const Term converted = fitted(source, target.dtype);
  const Node& node = converted.node();
  if (node.op == Op::array) return assign(target, node.array);
  if (node.op == Op::constant) return fill(target, node.value.data());
  run_map(target, converted);
}

}  // namespace

UntypedArray evaluate(const Term& x, DType dtype, const Shape& shape, Device device) {
  UntypedArray result = allocate(dtype, shape, device);
  store_apart(result, x);
  return result;
}

UntypedArray evaluate(const Term& x) { return evaluate(x, x.dtype(), x.shape(), x.device()); }

UntypedArray materialize(const Term& x) {
  return x.node().op == Op::array ? x.node().array : evaluate(x);
}

UntypedArray flat(const Term& x) { return reshape(contiguous(materialize(x)), x.size()); }

void store(const UntypedArray& target, const Term& source) {
  prepare_to_write(target);
  const Shape shape = padded_for(source.shape(), target.shape);
  const Device device = target.buffer.device();
  const Device source_device = source.node().device.value_or(device);
  if (source.node().op != Op::array) {
    require_same_device("the target", device, "the expression", source_device);
  }
  const UntypedArray padded = broadcast_to(target, shape);
  if (source_device != device || races_with(padded, source.node())) {
    assign(target, evaluate(cast(source, target.dtype)));
  } else {
    store_apart(padded, source);
  }
}

void update(Op op, const UntypedArray& target, const Term& source) {
  if (source.shape().size() > target.shape.size()) throw_misfit(source.shape(), target.shape);
  store(target, apply(op, target, source));
}

}  // namespace cusk::detail::dense
