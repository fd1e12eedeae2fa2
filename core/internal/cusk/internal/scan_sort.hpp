#pragma once

// Compiled once, in core, because CUB is slow to compile. Arrays are contiguous, on one device.

#include <cstdint>

#include <cusk/core/array.hpp>

namespace cusk::detail {

/// Replaces each value by the sum of those before it.
void exclusive_scan(const Array<std::int64_t>& values);

/// Turns n counts, followed by one spare element, into n + 1 offsets, and returns the last. Waits.
std::int64_t counts_to_offsets(const Array<std::int64_t>& counts);

/// Sorts both arrays by keys that are below 2^bits. Stable. Either handle may be rebound.
void sort_by_key(Array<std::uint64_t>& keys, Array<std::int64_t>& values, int bits);
void sort_by_key(Array<std::uint32_t>& keys, Array<std::int32_t>& values, int bits);

}  // namespace cusk::detail
