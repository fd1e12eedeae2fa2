#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cusk/dense/detail/term.hpp>

namespace cusk::detail::dense {

using std::int64_t;

/// Of a user's function; no operation has as many.
inline constexpr int max_inputs = 16;

struct UserFunction {
  std::string name;
  DType result;
  std::vector<DType> parameters;
  std::string source;  ///< Defines `function`.
};

/// A scalar of any type.
using ScalarBytes = std::array<int64_t, 2>;

/// Every node's operands already have the type that it works in, which is never float16.
struct Node {
  Op op = Op::constant;
  DType dtype{};
  bool weak = false;
  int weight = 1;  ///< The number of nodes in the tree.
  Shape shape{};
  std::optional<Device> device{};
  std::vector<Term> operands{};

  /// A leaf's elements, or the table of a gather or a search. A position has no buffer: its values
  /// are the offsets themselves.
  UntypedArray array{};
  ScalarBytes value{};
  std::shared_ptr<const UserFunction> function{};
};

/// Completes a node with its operands, whose shapes must broadcast and whose devices must agree.
Term join(Node node, std::vector<Term> operands);

/// The type that float16 computes in, or else `dtype`.
constexpr DType computed_in(DType dtype) { return dtype == half ? float32 : dtype; }

}  // namespace cusk::detail::dense
