#include "cpu/interpreter.hpp"

#include <algorithm>
#include <utility>

#include <cusk/core/error.hpp>

#include "user/cpu_refusal.hpp"

namespace cusk::detail::dense {
namespace {

// Along a shorter axis, stepping from tile to tile would cost more than the elements.
constexpr int64_t short_line = 16;

void swap_last_with_longest(Shape& shape, std::vector<Stepped>& operands, Strides Stepped::*which) {
  const auto longest = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  if (shape[-1] >= short_line || shape[longest] == shape[-1]) return;
  std::swap(shape[longest], shape[-1]);
  for (Stepped& operand : operands) std::swap((operand.*which)[longest], (operand.*which)[-1]);
}

void prefer_long_lines(Pass& pass) {
  swap_last_with_longest(pass.kept, pass.operands, &Stepped::kept);
  if (!pass.reduction) return;
  if (!needs_positions(pass.reduction->reducer)) {
    swap_last_with_longest(pass.reduced, pass.operands, &Stepped::reduced);
  }
  if (std::min(pass.kept[-1], pass.reduced[-1]) < short_line) {
    pass.by_columns = pass.kept[-1] > pass.reduced[-1];
  }
}

Loop loop_for(const Instruction& instruction, DType input_type) {
  switch (instruction.op) {
    case Op::array:
    case Op::constant:
    case Op::position: return nullptr;
    case Op::cast: return cast_loop(instruction.dtype, input_type);
    case Op::where:
    case Op::gather: return selection_loop(instruction.op, instruction.dtype);
    case Op::search_left:
    case Op::search_right: return selection_loop(instruction.op, input_type);
    case Op::call: refuse_on_cpu("an ElementwiseKernel");
    default: return operation_loop(instruction.op, input_type);
  }
}

void add_offsets(std::vector<int64_t>& offsets, const std::vector<Stepped>& operands,
                 const Shape& shape, Strides Stepped::*which, int64_t position) {
  for (int axis = shape.size() - 1; position != 0; --axis) {
    const int64_t rest = axis > 0 ? position / shape[axis] : 0;
    const int64_t index = position - rest * shape[axis];
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      offsets[i] += index * (operands[i].*which).begin()[axis];
    }
    position = rest;
  }
}

}  // namespace

TiledPass::TiledPass(Pass given) : pass(std::move(given)) {
  prefer_long_lines(pass);
  for (const Instruction& instruction : pass.code) {
    loops.push_back(loop_for(instruction, pass.code[instruction.inputs[0]].dtype));
  }
  for (const Stepped& operand : pass.operands) {
    moves.push_back(move_loop(operand.dtype));
    strides.push_back(along_reduced() ? operand.reduced[-1] : operand.kept[-1]);
  }
}

TiledPass::Tile TiledPass::tile(int64_t number) const {
  const int64_t length = line_length();
  const int64_t line = number / tiles_per_line();
  const int64_t start = (number - line * tiles_per_line()) * tile_length;
  return {line * length + start, static_cast<int>(std::min<int64_t>(tile_length, length - start))};
}

Interpreter::Interpreter(const TiledPass& tiled)
    : tiled_(tiled), values_(tiled.pass.code.size()), offsets_(tiled.pass.operands.size()) {
  const std::vector<Instruction>& code = tiled.pass.code;
  const auto length = static_cast<int>(std::min<int64_t>(tile_length, tiled.line_length()));
  for (const Instruction& instruction : code) {
    register_bytes_ = std::max<std::size_t>(register_bytes_, instruction.dtype.bytes);
  }
  register_bytes_ *= length;
  registers_ = std::make_unique_for_overwrite<std::byte[]>(register_bytes_ * code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (code[i].op != Op::constant) continue;
    move_loop(code[i].dtype)(register_of(i), 1, &tiled.pass.words[code[i].slot], 0, length);
  }
}

std::byte* Interpreter::register_of(std::size_t instruction) const {
  return &registers_[instruction * register_bytes_];
}

std::byte* Interpreter::address(std::size_t operand) const {
  const Stepped& stepped = tiled_.pass.operands[operand];
  return stepped.address + offsets_[operand] * stepped.dtype.bytes;
}

void Interpreter::move_to(int64_t kept, int64_t reduced) {
  const Pass& pass = tiled_.pass;
  std::ranges::fill(offsets_, 0);
  add_offsets(offsets_, pass.operands, pass.kept, &Stepped::kept, kept);
  add_offsets(offsets_, pass.operands, pass.reduced, &Stepped::reduced, reduced);
}

const void* Interpreter::load(std::size_t instruction, int count) const {
  const Op op = tiled_.pass.code[instruction].op;
  const std::size_t operand = tiled_.pass.code[instruction].slot;
  void* values = register_of(instruction);
  if (op == Op::constant) return values;
  const int64_t stride = tiled_.strides[operand];
  if (op == Op::position) {
    const int64_t first = offsets_[operand];
    for (int i = 0; i < count; ++i) static_cast<int64_t*>(values)[i] = first + i * stride;
  } else if (stride == 1) {
    return address(operand);
  } else {
    tiled_.moves[operand](values, 1, address(operand), stride, count);
  }
  return values;
}

const void* Interpreter::compute(int count, void* output) {
  const Pass& pass = tiled_.pass;
  for (std::size_t i = 0; i < pass.code.size(); ++i) {
    if (tiled_.loops[i] == nullptr) {
      values_[i] = load(i, count);
      continue;
    }
    const Instruction& instruction = pass.code[i];
    const void* inputs[] = {values_[instruction.inputs[0]], values_[instruction.inputs[1]],
                            values_[instruction.inputs[2]]};
    void* results = output != nullptr && i + 1 == pass.code.size() ? output : register_of(i);
    tiled_.loops[i](results, inputs, count, pass.words.data() + instruction.slot);
    values_[i] = results;
  }
  return values_.back();
}

void Interpreter::compute_into_target(int count) {
  void* direct = tiled_.strides[0] == 1 ? address(0) : nullptr;
  const void* elements = compute(count, direct);
  if (elements != direct) write(elements, count);
}

void Interpreter::write(const void* elements, int count) const {
  tiled_.moves[0](address(0), tiled_.strides[0], elements, 1, count);
}

}  // namespace cusk::detail::dense
