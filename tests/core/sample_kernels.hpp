#pragma once

// Small uses of the primitives, in a file that nvcc compiles.

#include <cstdint>
#include <optional>
#include <vector>

#include <cusk/core.hpp>
#include <cusk/internal/reduction_scratch.hpp>

void increment(const cusk::Array<std::int64_t>& values, cusk::detail::Tiling tiling = {});
double sum_of(const cusk::Array<double>& values, cusk::detail::Tiling tiling);
std::optional<std::int64_t> first_non_finite(const cusk::Array<double>& values);

/// The sums of i + w over the items i, for each w below `words`, which is 1, 2, 3 or 8.
std::vector<std::int64_t> sums_of_numbers(const cusk::detail::ReductionScratch& scratch,
                                          std::int64_t items, int words);

/// Subtracts one from the int at the buffer's start.
void count_down(const cusk::Buffer& counter);
