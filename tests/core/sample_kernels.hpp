#pragma once

// Small uses of the primitives, in a file that nvcc compiles.

#include <cstdint>
#include <optional>

#include <cusk/core.hpp>
#include <cusk/internal/launch.hpp>

void increment(const cusk::Array<std::int64_t>& values, cusk::detail::Tiling tiling = {});
double sum_of(const cusk::Array<double>& values, cusk::detail::Tiling tiling);
std::optional<std::int64_t> first_non_finite(const cusk::Array<double>& values);

/// Subtracts one from the int at the buffer's start.
void count_down(const cusk::Buffer& counter);
