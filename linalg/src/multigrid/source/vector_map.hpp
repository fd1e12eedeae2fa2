#pragma once

#include <optional>

#include <cusk/core/array.hpp>

namespace cusk::detail::amg {

/// Takes the caller's vectors to the numbering and scaling of the levels, and back.
struct VectorMap {
  const Array<std::int32_t>* unknowns = nullptr;  ///< The caller's for each row, or -1.
  const Array<double>* factors = nullptr;
  int turn = 0;  ///< If not zero, complex values are also multiplied by this times i.

  /// `inner` has double precision. Neither waits nor allocates.
  void enter(const UntypedArray& outer, const UntypedArray& inner) const;
  void leave(const UntypedArray& inner, const UntypedArray& outer) const;
};

}  // namespace cusk::detail::amg
