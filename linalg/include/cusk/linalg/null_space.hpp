#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <cusk/core/array.hpp>

namespace cusk::linalg {

/// Vectors that A maps to zero. By default there are none.
class NullSpace {
 public:
  NullSpace() = default;

  /// One vector, or one in each column. They need only be independent.
  template <ArrayLike Vectors>
  requires detail::Scalar<typename std::remove_cvref_t<Vectors>::value_type> NullSpace(
      Vectors&& vectors)  // NOLINT(bugprone-forwarding-reference-overload): never a NullSpace
      : vectors_(std::forward<Vectors>(vectors).eval().untyped()) {}

  /// That of a pure Neumann or periodic problem.
  static NullSpace constant() {
    NullSpace space;
    space.is_constant_ = true;
    return space;
  }

  bool empty() const { return !is_constant_ && !vectors_; }

  // For cusk's own modules.
  explicit NullSpace(detail::UntypedArray vectors) : vectors_(std::move(vectors)) {}
  const std::optional<detail::UntypedArray>& untyped() const { return vectors_; }

 private:
  std::optional<detail::UntypedArray> vectors_;
  bool is_constant_ = false;
};

}  // namespace cusk::linalg
