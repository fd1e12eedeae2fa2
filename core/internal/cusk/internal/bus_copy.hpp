#pragma once

// Only a CUDA build defines this.

#include <cstddef>

#include <cusk/core/device.hpp>

namespace cusk::detail {

/// Copies between a GPU and pinned memory, or within a GPU, with a kernel, in the order of the
/// stream. A copy engine takes microseconds to start, and its turn between two kernels would hand
/// the GPU to any other process that shares it.
void copy_over_bus(Device device, std::byte* target, const std::byte* source, std::size_t bytes);

}  // namespace cusk::detail
