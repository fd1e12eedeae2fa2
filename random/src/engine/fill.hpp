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
    if (i >= 0) out[i] = values.first;
    if (i + 1 < size) out[i + 1] = values.second;
  }
};

/// The same where no pair is cut. One store of both fills whole sectors of a GPU's memory.
template <class T, class Sampler>
struct FillWholePairs {
  Sampler sampler;
  uint64_t first;
  Pair<T>* out;

  CUSK_HOST_DEVICE void operator()(int64_t item) const { out[item] = sampler.pair(first + item); }
};

template <class T, class Sampler>
static void fill_pairs(Device device, const Sampler& sampler, uint64_t start, int64_t size,
                       T* out) {
  // A thread loads its constants once.
  constexpr Tiling tiling{.items_per_thread = 16};
  const auto skipped = static_cast<int64_t>(start % 2);
  int64_t done = 0;
  if (device.is_cuda() && skipped == 0 && reinterpret_cast<uintptr_t>(out) % sizeof(Pair<T>) == 0) {
    for_each(device, size / 2,
             FillWholePairs<T, Sampler>{sampler, start / 2, reinterpret_cast<Pair<T>*>(out)},
             tiling);
    done = size - size % 2;
  }
  for_each(device, divide_up(size - done + skipped, 2),
           FillPairs<T, Sampler>{sampler, start + done, size - done, out + done}, tiling);
}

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
    fill_pairs(device, sampler, state.position, size, first);
  } else {
    for_each(device, size, FillEach<T, Sampler>{sampler, Philox(state), state.position, first});
  }
  if (!out.is_contiguous()) assign(out, target);
  state.position = end;
}

}  // namespace cusk::detail::draws
