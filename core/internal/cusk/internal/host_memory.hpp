#pragma once

#include <cstddef>

namespace cusk::detail {

/// The host memory that this process may fill: the machine's, or less if a control group caps it,
/// as Slurm and containers do. Every limit on host memory derives from this. It is read once.
std::size_t host_memory_bytes();

}  // namespace cusk::detail
