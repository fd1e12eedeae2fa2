#pragma once

#include <cstddef>

#include <cusk/core/device.hpp>

namespace cusk::detail::spread {

/// Copies between a GPU and pinned memory with a kernel, in the order of the stream. A copy
/// engine's turn between two kernels would hand the GPU to any other rank that shares it.
void copy_over_bus(Device device, std::byte* target, const std::byte* source, std::size_t bytes);

}  // namespace cusk::detail::spread
