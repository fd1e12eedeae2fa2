#pragma once

#include <optional>
#include <span>

#include "amg/packed_rows.hpp"
#include "operator/float_cycle.hpp"

namespace cusk::detail::amg {

/// What a cycle needs of one level. Vectors are in its precision.
struct Level {
  PackedRows a;  ///< Less M.
  UntypedArray m;
  UntypedArray b, x, other;

  /// One for each relaxation, before and again after the coarser levels.
  Array<double> weights;
  Array<double> radius;  ///< The top of the spectrum of A / M that they are for.

  PackedRows p{}, r{};                     ///< Unless it is the last.
  std::optional<Array<double>> inverse{};  ///< If it is solved densely.
};

/// With room for its vectors.
Level new_level(PackedRows a, DType precision, int degree, Device device);

/// A V-cycle: z = factors[1] B (factors[0] r). Neither waits nor allocates.
void run_cycle(std::span<const Level> levels, const UntypedArray& r, const UntypedArray& z,
               const Array<double>& factors);

/// The same cycle, if it is in single precision. The levels must outlive it.
std::optional<FloatCycle> open_cycle(std::span<const Level> levels, const Array<double>& factor);

}  // namespace cusk::detail::amg
