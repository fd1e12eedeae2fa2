#pragma once

#include <cstdint>
#include <optional>

#include <cusk/core/array.hpp>

namespace cusk::detail {

/// The first rows whose diagonal entry is of each kind.
struct DiagonalFaults {
  std::optional<std::int64_t> not_invertible;
  std::optional<std::int64_t> not_positive;
};

/// Replaces each entry of a contiguous diagonal by its reciprocal. Waits.
template <class T>
DiagonalFaults invert_diagonal(const Array<T>& diagonal);

}  // namespace cusk::detail
