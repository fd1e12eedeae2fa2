#pragma once

// The kernels that write to places which are computed. All operands but a target are contiguous.

#include <cstdint>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::dense {

/// Which of a run of equal places is written.
enum class Keep : std::uint8_t { all, first, last };

/// Writes values(o, j, i) at offset others(o, i) + places(j) from the target's first element.
void scatter(const UntypedArray& target, const UntypedArray& others, const UntypedArray& places,
             const UntypedArray& values, Keep keep);

/// Leaves in values(o, j, i), where j begins a run of equal places, the sum over that run, added
/// in a fixed order. The values are 64-bit integers, float64 or complex128.
void sum_runs(const UntypedArray& places, const UntypedArray& values);

/// The positions at which `flags` is true. Waits.
UntypedArray true_positions(const UntypedArray& flags);

/// Adds one to counts(slot) for each slot.
void count_slots(const UntypedArray& slots, const UntypedArray& counts);

}  // namespace cusk::detail::dense
