#pragma once

// Writes a sampler's values to an array, for files listed as KERNELS.

#include <cusk/internal/for_each.hpp>
#include <cusk/internal/operands.hpp>

#include "engine/variates.hpp"

namespace cusk::detail::draws {

/// For samplers that turn one block into the values at positions 2 b and 2 b + 1.
template <class T, class Sampler>
struct FillPairs {
  Sampler sampler;
  uint64_t start;
  int64_t size;
  T* out;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const Pair<T> values = sampler.pair(start / 2 + item);
    const int64_t i = 2 * item - static_cast<int64_t>(start % 2);
#ifdef __CUDA_ARCH__
    // One store of both fills whole sectors of memory.
    if (i >= 0 && i + 1 < size && reinterpret_cast<uintptr_t>(out + i) % sizeof values == 0) {
      *reinterpret_cast<Pair<T>*>(out + i) = values;
      return;
    }
#endif
    if (i >= 0) out[i] = values.first;
    if (i + 1 < size) out[i + 1] = values.second;
  }
};

/// For samplers that take as many blocks as they need.
template <class T, class Sampler>
struct FillEach {
  Sampler sampler;
  Philox philox;
  uint64_t start;
  T* out;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    PrivateBlocks blocks(philox, start + i);
    out[i] = static_cast<T>(sampler(blocks));
  }
};

/// Gives each element of `out`, whose items are T, the next position.
template <class T, class Sampler>
static void fill_with(random::State& state, const UntypedArray& out, const Sampler& sampler) {
  require_fresh_numbers();
  prepare_to_write(out);
  const int64_t size = out.size();
  if (size == 0) return;
  const uint64_t end = position_after(state, size);
  const Device device = out.buffer.device();
  const UntypedArray target = out.is_contiguous() ? out : allocate(out.dtype, out.shape, device);
  T* const first = reinterpret_cast<T*>(target.data());
  if constexpr (requires { sampler.pair(0); }) {
    const int64_t pairs = divide_up(size + static_cast<int64_t>(state.position % 2), 2);
    for_each(device, pairs, FillPairs<T, Sampler>{sampler, state.position, size, first});
  } else {
    for_each(device, size, FillEach<T, Sampler>{sampler, Philox(state), state.position, first});
  }
  if (!out.is_contiguous()) assign(out, target);
  state.position = end;
}

}  // namespace cusk::detail::draws
