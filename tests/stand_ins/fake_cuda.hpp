#pragma once

#include <cstddef>
#include <map>
#include <set>

/// A stand-in for CUDA's runtime, which takes its place in any program that links it. It has four
/// GPUs without memory pools. Their memory is the host's, copies work, and kernels do nothing. One
/// thread at a time may use it.
namespace fake_cuda {

struct State {
  std::set<int> contexts;                          ///< The GPUs that have one.
  std::map<const void*, std::size_t> allocations;  ///< On all GPUs, with their sizes.
  std::size_t capacity = std::size_t{1} << 30;     ///< In bytes, for all of those.
  const void* stream_of_last_launch = nullptr;
  int graph_nodes = 0;  ///< Those that were added one by one.
  int captures = 0;
};

State& state();

}  // namespace fake_cuda
