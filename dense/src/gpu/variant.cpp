#include "gpu/variant.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include <cusk/internal/portable.hpp>

namespace cusk::detail::dense {
namespace {

constexpr int pack_bytes = 16;
// What each thread should have in flight, to keep the memory busy.
constexpr int bytes_in_flight = 64;
// Unrolling stops at about this many operations, to bound the time to compile.
constexpr int max_unrolled_cost = 200;
// A reduction is split until it has about this many blocks, so that the last wave is a small part.
constexpr int64_t enough_blocks = 4096;
constexpr int64_t least_steps_per_thread = 16;

bool packs_along_reduced(const Pass& pass) { return pass.reduction && !pass.by_columns; }

// A reduction writes its few results one by one.
std::span<const Stepped> packed_operands(const Pass& pass) {
  return std::span(pass.operands).subspan(pass.reduction ? 1 : 0);
}

bool can_pack(const Pass& pass, int width) {
  const auto is_multiple = [width](int64_t number) { return number % width == 0; };
  if (!is_multiple(packs_along_reduced(pass) ? pass.reduced[-1] : pass.kept[-1])) return false;
  return std::ranges::all_of(packed_operands(pass), [&](const Stepped& operand) {
    if (operand.address == nullptr || lane_stride(pass, operand) == 0) return true;
    const auto uneven = [&](const Strides& strides, const Shape& shape) {
      int count = 0;
      for (int axis = 0; axis < shape.size(); ++axis) {
        count += shape[axis] > 1 && !is_multiple(strides[axis]) ? 1 : 0;
      }
      return count;
    };
    return lane_stride(pass, operand) == 1 &&
           std::bit_cast<int64_t>(operand.address) % (int64_t{width} * operand.dtype.bytes) == 0 &&
           uneven(operand.kept, pass.kept) + uneven(operand.reduced, pass.reduced) == 1;
  });
}

// Roughly the size of an instruction's code.
int cost_of(const Pass& pass, const Instruction& instruction) {
  if (instruction.input_count == 0) return 0;
  const DType dtype = pass.code[instruction.inputs[0]].dtype;
  const Op op = instruction.op;
  if (op == Op::call || op == Op::search_left || op == Op::search_right) return 40;
  const bool is_routine = op < Op::where && (operation(op).rule == Rule::inexact ||
                                             operation(op).rule == Rule::fractional ||
                                             (op >= Op::floor_divide && op <= Op::pow));
  return (is_routine ? 25 : 1) * (dtype.kind == Kind::complex ? 5 : 1);
}

int64_t power_of_two_above(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}

// Sets `along`, and returns the blocks that cover the outputs once.
int64_t share_threads(const Pass& pass, Variant variant, int64_t steps, Spread& spread) {
  const int64_t packs = spread.outputs / (pass.by_columns ? variant.width : 1);
  const int64_t useful = power_of_two_above(divide_up(steps, variant.depth));
  const int64_t least_across =
      pass.by_columns ? std::min<int64_t>(32, power_of_two_above(packs)) : 1;
  spread.along = std::min(useful, pass_threads / least_across);
  return divide_up(packs, pass_threads / spread.along);
}

Spread map_spread(const Pass& pass, Variant variant) {
  const int64_t packs = pass.kept[-1] / variant.width;
  if (pass.kept.size() == 1) {
    return {.blocks = divide_up(packs, int64_t{pass_threads} * variant.depth)};
  }
  const int64_t planes = product_of(pass.kept) / pass.kept[-1] / pass.kept[-2];
  const int64_t stacks = planes * divide_up(pass.kept[-2], variant.depth);
  return {.outputs = planes, .blocks = divide_up(stacks * packs, pass_threads)};
}

}  // namespace

int64_t lane_stride(const Pass& pass, const Stepped& operand) {
  return packs_along_reduced(pass) ? operand.reduced[-1] : operand.kept[-1];
}

Variant choose_variant(const Pass& pass) {
  int cost = pass.reduction && needs_positions(pass.reduction->reducer) ? 12 : 2;
  for (const Instruction& instruction : pass.code) cost += cost_of(pass, instruction);
  const int lanes =
      std::clamp(static_cast<int>(std::bit_floor(1U * max_unrolled_cost / cost)), 1, 16);

  int widest = 1;
  for (const Stepped& operand : packed_operands(pass)) {
    if (operand.address != nullptr) widest = std::max<int>(widest, operand.dtype.bytes);
  }
  int width = std::min({pack_bytes / widest, lanes, pass.by_columns ? 4 : 8});
  while (width > 1 && !can_pack(pass, width)) width /= 2;

  int loaded = 1;
  for (const Stepped& operand : std::span(pass.operands).subspan(1)) {
    if (operand.address != nullptr) loaded += operand.dtype.bytes * width;
  }
  // Rows of a stencil share most of their loads.
  const int wanted =
      pass.reduction || pass.kept.size() == 1 ? bytes_in_flight : 2 * bytes_in_flight;
  const auto depth = static_cast<int>(power_of_two_above(divide_up(wanted, loaded)));
  return {width, std::min({depth, 8, lanes / width})};
}

Spread spread_of(const Pass& pass, Variant variant) {
  if (!pass.reduction) return map_spread(pass, variant);
  Spread spread{.outputs = product_of(pass.kept),
                .steps = product_of(pass.reduced) / (pass.by_columns ? 1 : variant.width)};
  const int64_t groups = share_threads(pass, variant, spread.steps, spread);
  const int64_t round = spread.along * variant.depth;
  const int64_t splits = std::clamp(spread.steps / (spread.along * least_steps_per_thread),
                                    int64_t{1}, divide_up(enough_blocks, groups));
  spread.steps_per_split = divide_up(divide_up(spread.steps, splits), round) * round;
  spread.splits = divide_up(spread.steps, spread.steps_per_split);
  spread.blocks = groups * spread.splits;
  return spread;
}

Spread merging_spread(const Pass& pass, Variant variant, const Spread& first) {
  Spread spread = first;
  spread.blocks = share_threads(pass, variant, first.splits, spread);
  return spread;
}

}  // namespace cusk::detail::dense
