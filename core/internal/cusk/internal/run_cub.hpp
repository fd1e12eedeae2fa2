#pragma once

#include <algorithm>
#include <cstddef>

#include <cusk/core/buffer.hpp>
#include <cusk/internal/cuda_status.hpp>

namespace cusk::detail {

/// Makes `call(work, bytes)` twice: CUB asks for the size of its work memory with a null pointer.
template <class Call>
void run_cub(Device device, const char* doing, const Call& call) {
  const OnGpu on(device);
  std::size_t bytes = 0;
  check(call(nullptr, bytes), doing);
  const Buffer work(std::max<std::size_t>(bytes, 1), device);
  check(call(work.data(), bytes), doing);
}

}  // namespace cusk::detail
