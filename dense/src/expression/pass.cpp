#include "expression/pass.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <functional>
#include <numeric>

#include <fmt/format.h>

#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/frozen_scalars.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/rehearsal.hpp>
#include <cusk/internal/step.hpp>

#include "cpu/run.hpp"
#include "gpu/run.hpp"

namespace cusk::detail::dense {
namespace {

// Lays a tree out as instructions. Equal arrays and equal subtrees are computed once. Equal
// constants are not: their values must not decide which kernel runs.
class Lowering {
 public:
  Lowering(Pass& pass, const Shape& shape, int weight) : pass_(pass), shape_(shape) {
    pass.code.reserve(weight);
    pass.operands.reserve(weight + 1);
    done_.reserve(weight);
  }

  std::uint16_t add(const Node& node) {
    const auto seen = std::ranges::find(done_, &node, &Done::node);
    if (seen != done_.end()) return seen->instruction;
    Instruction instruction{node.op, node.dtype};
    for (const Term& operand : node.operands) {
      instruction.inputs[instruction.input_count++] = add(operand.node());
    }
    instruction.slot = static_cast<std::uint16_t>(slot_for(node));
    done_.push_back({&node, static_cast<std::uint16_t>(place_in(pass_.code, instruction))});
    return done_.back().instruction;
  }

  Strides broadcast_strides(const UntypedArray& array) const {
    Strides strides = shape_;
    for (int axis = -shape_.size(); axis < 0; ++axis) {
      const bool steps = -axis <= array.shape.size() && array.shape[axis] != 1;
      strides[axis] = steps ? array.strides[axis] : 0;
    }
    return strides;
  }

 private:
  struct Done {
    const Node* node;
    std::uint16_t instruction;
  };

  template <class Item>
  static std::size_t place_in(std::vector<Item>& items, const Item& item, int first = 0) {
    const std::size_t place = std::find(items.begin() + first, items.end(), item) - items.begin();
    if (place == items.size()) items.push_back(item);
    return place;
  }

  std::size_t add_operand(const Node& node) {
    const Stepped operand{
        node.op == Op::array ? const_cast<std::byte*>(node.array.data_to_read()) : nullptr,
        node.dtype, broadcast_strides(node.array)};
    // The target is passed over, so that an update in place is no kernel of its own.
    return place_in(pass_.operands, operand, 1);
  }

  std::size_t add_words(std::initializer_list<int64_t> words) {
    pass_.words.insert(pass_.words.end(), words);
    return pass_.words.size() - words.size();
  }

  std::size_t slot_for(const Node& node) {
    switch (node.op) {
      case Op::array:
      case Op::position: return add_operand(node);
      case Op::constant:
        note_frozen_scalar(node.value.data(), node.dtype.bytes);
        return node.dtype.bytes > 8 ? add_words({node.value[0], node.value[1]})
                                    : add_words({node.value[0]});
      case Op::gather:
      case Op::search_left:
      case Op::search_right:
        return add_words({std::bit_cast<int64_t>(node.array.data_to_read()), node.array.size()});
      case Op::call: return place_in(pass_.functions, node.function);
      default: return 0;
    }
  }

  Pass& pass_;
  const Shape& shape_;
  std::vector<Done> done_;
};

// Leaves each operand's strides for all of `shape` in `kept`.
Pass lower(const UntypedArray& target, const Term& x, const Shape& shape) {
  Pass pass{.device = target.buffer.device()};
  Lowering lowering(pass, shape, x.node().weight);
  pass.operands.push_back({target.data(), target.dtype, lowering.broadcast_strides(target)});
  lowering.add(x.node());
  return pass;
}

Shape merge_axes(const Shape& shape, const Strides& pace, std::vector<Stepped>& operands,
                 Strides Stepped::*which) {
  std::vector<Strides> strides;
  strides.reserve(operands.size());
  for (const Stepped& operand : operands) strides.push_back(operand.*which);
  const Shape merged = plan_traversal(shape, pace, strides);
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i].*which = strides[i];
  return merged;
}

Shape only(const AxisSet& axes, const Shape& all) {
  Shape some;
  for (int axis = 0; axis < all.size(); ++axis) {
    if (axes[axis]) some.push_back(all[axis]);
  }
  return some;
}

// How far the inputs move through memory, together, along each axis.
Strides pace_of(const std::vector<Stepped>& operands, Strides Stepped::*which) {
  Strides pace = operands[0].*which;
  for (int axis = 0; axis < pace.size(); ++axis) {
    pace[axis] = 0;
    for (std::size_t i = 1; i < operands.size(); ++i) {
      if (operands[i].address != nullptr) pace[axis] += std::abs((operands[i].*which)[axis]);
    }
  }
  return pace;
}

void collect_names(const Node& node, std::vector<std::string>& names) {
  for (const Term& operand : node.operands) collect_names(operand.node(), names);
  std::string name;
  if (node.op < Op::where) name = operation(node.op).name;
  if (node.op == Op::where) name = "where";
  if (node.op == Op::gather) name = "gather";
  if (node.op == Op::call) name = node.function->name;
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

std::string describe(std::string_view kind, const Term& x, const Shape& shape) {
  std::vector<std::string> names;
  collect_names(x.node(), names);
  return fmt::format("{} {}{}{}", kind, to_string(shape), names.empty() ? "" : ": ",
                     fmt::join(names, ", "));
}

void run(Pass&& pass) {
  if constexpr (cuda_built) {
    if (pass.device.is_cuda()) return run_on_gpu(pass);
    if (const int architecture = rehearsed_architecture()) compile_for(architecture, pass);
  }
  run_on_cpu(std::move(pass));
}

}  // namespace

int64_t product_of(const Shape& extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, std::multiplies<>());
}

void run_map(const UntypedArray& target, const Term& x) {
  if (target.size() == 0) return;
  const Step step(target.buffer.device(), [&] { return describe("compute", x, target.shape); });
  Pass pass = lower(target, x, target.shape);
  pass.kept = merge_axes(target.shape, target.strides, pass.operands, &Stepped::kept);
  run(std::move(pass));
}

void run_reduction(const UntypedArray& target, const Term& x, const Reduction& reduction) {
  const Step step(target.buffer.device(), [&] { return describe("reduce", x, x.shape()); });
  Pass pass = lower(target, x, x.shape());
  pass.reduction = reduction;
  for (Stepped& operand : pass.operands) {
    operand.reduced = only(reduction.axes, operand.kept);
    operand.kept = only(~reduction.axes, operand.kept);
  }
  const Shape reduced = only(reduction.axes, x.shape());
  const Strides pace = needs_positions(reduction.reducer)
                           ? row_major_strides(reduced)
                           : pace_of(pass.operands, &Stepped::reduced);
  pass.reduced = merge_axes(reduced, pace, pass.operands, &Stepped::reduced);
  pass.kept = merge_axes(only(~reduction.axes, x.shape()), pace_of(pass.operands, &Stepped::kept),
                         pass.operands, &Stepped::kept);
  pass.by_columns = pass.kept[-1] > 1 &&
                    (pass.reduced[-1] == 1 || pace_of(pass.operands, &Stepped::kept)[-1] <
                                                  pace_of(pass.operands, &Stepped::reduced)[-1]);
  run(std::move(pass));
}

}  // namespace cusk::detail::dense
