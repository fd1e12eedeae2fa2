// The nodes of an expression, other than its operations.

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>

#include "cpu/loops.hpp"
#include "expression/compose.hpp"

namespace cusk::detail::dense {
namespace {

// Bounds a kernel's parameters and its time to compile. A larger expression is split.
constexpr int max_weight = 400;

Term make(Node&& node) { return Term(std::make_shared<const Node>(std::move(node))); }

int weight_of(const std::vector<Term>& operands) {
  int weight = 1;
  for (const Term& operand : operands) weight += operand.node().weight;
  return weight;
}

Term constant(DType dtype, const void* value, bool weak) {
  Node node{.dtype = dtype, .weak = weak};
  std::memcpy(node.value.data(), value, dtype.bytes);
  return make(std::move(node));
}

}  // namespace

Term::Term(const UntypedArray& array)
    : Term(make({.op = Op::array,
                 .dtype = array.dtype,
                 .shape = array.shape,
                 .device = array.buffer.device(),
                 .array = array})) {}

Term::Term(DType dtype, const void* value) : Term(constant(dtype, value, true)) {}

DType Term::dtype() const { return node_->dtype; }

const Shape& Term::shape() const { return node_->shape; }

int64_t Term::size() const { return checked_size(node_->shape, node_->dtype); }

Device Term::device() const { return node_->device ? *node_->device : Device::current(); }

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (b.empty() || a == b) return a;
  Shape shape = a.size() > b.size() ? a : b;
  for (int axis = -std::min(a.size(), b.size()); axis < 0; ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) {
      throw ShapeError(
          fmt::format("shapes {} and {} do not broadcast together", to_string(a), to_string(b)));
    }
    shape[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return shape;
}

Term join(Node node, std::vector<Term> operands) {
  node.shape = operands.empty() ? Shape() : operands.front().shape();
  for (const Term& operand : operands) {
    node.shape = broadcast_shapes(node.shape, operand.shape());
    if (const auto device = operand.node().device) {
      require_same_device("one operand", node.device.value_or(*device), "another", *device);
      node.device = device;
    }
  }
  while (weight_of(operands) > max_weight) {
    Term& heaviest = *std::ranges::max_element(
        operands, {}, [](const Term& operand) { return operand.node().weight; });
    heaviest = evaluate(heaviest, heaviest.dtype(), heaviest.shape(),
                        node.device.value_or(heaviest.device()));
  }
  node.weight = weight_of(operands);
  node.operands = std::move(operands);
  return make(std::move(node));
}

Term cast(const Term& x, DType dtype) {
  if (!is_constant(x)) {
    return x.dtype() == dtype ? x : join({.op = Op::cast, .dtype = dtype}, {x});
  }
  ScalarBytes converted{};
  convert_scalar(converted, dtype, x.node().value, x.dtype());
  return constant(dtype, converted.data(), false);
}

Term position(const Shape& shape, const Strides& strides) {
  return make({.op = Op::position,
               .dtype = int64,
               .shape = shape,
               .array = UntypedArray{Buffer(), 0, int64, shape, strides}});
}

Term index_along(int axis, int ndim, int64_t extent) {
  Shape shape(extent);
  Strides strides(1);
  while (shape.size() < ndim - axis) {
    shape.push_back(1);
    strides.push_back(0);
  }
  return position(shape, strides);
}

Term gather(const UntypedArray& table, const Term& offsets) {
  return join(
      {.op = Op::gather, .dtype = table.dtype, .device = table.buffer.device(), .array = table},
      {cast(offsets, int64)});
}

Term search(Op op, const Term& sorted, const Term& values) {
  const DType common = computed_in(promote(sorted.dtype(), values.dtype()));
  return join(
      {.op = op, .dtype = int64, .device = sorted.device(), .array = flat(cast(sorted, common))},
      {cast(values, common)});
}

}  // namespace cusk::detail::dense
