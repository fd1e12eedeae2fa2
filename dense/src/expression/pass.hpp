#pragma once

// One pass over an expression's elements, in the form that both back ends run.

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "expression/node.hpp"

namespace cusk::detail::dense {

using AxisSet = std::bitset<max_ndim>;

struct Instruction {
  Op op = Op::constant;
  DType dtype{};
  std::uint8_t input_count = 0;
  /// An array's or a position's place among the operands, a constant's or a table's among the
  /// words, or a call's among the functions.
  std::uint16_t slot = 0;
  std::array<std::uint16_t, max_inputs> inputs{};  ///< Earlier instructions.

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

/// An array or a position, as a pass steps through it.
struct Stepped {
  std::byte* address = nullptr;  ///< Null for a position, which starts at zero.
  DType dtype{};
  Strides kept{};
  Strides reduced{};

  friend bool operator==(const Stepped&, const Stepped&) = default;
};

/// Each has a template of its name in portable/reducers.hpp.
// clang-format off
#define CUSK_REDUCERS(X)                                                                  \
  X(Sum) X(Mean) X(RootMean) X(Product) X(Length) X(Least) X(Greatest)                    \
  X(FirstLeast) X(FirstGreatest) X(PositionOfLeast) X(PositionOfGreatest)
// clang-format on

enum class Reducer : std::uint8_t {
#define CUSK_ENUMERATOR(name) name,
  CUSK_REDUCERS(CUSK_ENUMERATOR)
#undef CUSK_ENUMERATOR
};

constexpr bool needs_positions(Reducer reducer) { return reducer >= Reducer::FirstLeast; }

struct Reduction {
  Reducer reducer = Reducer::Sum;
  AxisSet axes{};
  double divisor = 1;
};

struct Pass {
  Device device = Device::cpu();
  std::optional<Reduction> reduction{};

  /// Merged, the fastest last. A map has no reduced axis, and a reduction at least one.
  Shape kept{};
  Shape reduced{};
  /// Whether a reduction's operands are faster along a kept axis than along a reduced one.
  bool by_columns = false;

  std::vector<Instruction> code{};  ///< The last gives the element.
  std::vector<Stepped> operands{};  ///< The target first.
  std::vector<int64_t> words{};
  std::vector<std::shared_ptr<const UserFunction>> functions{};
};

int64_t product_of(const Shape& extents);

/// Stores `x`, which has the target's type, broadcasts to its shape and overlaps it safely.
void run_map(const UntypedArray& target, const Term& x);

/// `target` has x's shape with ones for the reduced axes. Neither is empty.
void run_reduction(const UntypedArray& target, const Term& x, const Reduction& reduction);

}  // namespace cusk::detail::dense
