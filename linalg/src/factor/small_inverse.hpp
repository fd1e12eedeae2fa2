#pragma once

// Inverts many small dense matrices, by Gauss-Jordan elimination with partial pivoting. On a GPU a
// few lanes share each one, in shared memory. For files listed as KERNELS. A `Batch` has
//
//     size(item)                 at most the bound that is given
//     element(item, row, column)
//     store(item, row, inverse)  for each row, with a SmallMatrix
//     singular(item, column)     for a pivot that is zero or too small to divide by

#include <algorithm>
#include <array>
#include <bit>

#include <cusk/internal/for_each.hpp>

#include "factor/pivoting.hpp"

namespace cusk::detail {

inline constexpr int largest_small_matrix = 32;

template <class K>
struct SmallMatrix {
  K* elements;
  int size;

  /// The odd stride spreads a column over the memory's banks.
  CUSK_HOST_DEVICE K& operator()(int row, int column) const {
    return elements[row * (size | 1) + column];
  }

  CUSK_HOST_DEVICE int pivot_row(int column) const {
    int best = column;
    double largest = 0;
    for (int row = column; row < size; ++row) {
      const double weight = pivot_weight((*this)(row, column));
      if (weight > largest) best = row;
      largest = greater(largest, weight);
    }
    return best;
  }
};

CUSK_HOST_DEVICE void sync_warp() {
#ifdef __CUDA_ARCH__
  __syncwarp();
#endif
}

/// The lanes of one matrix. All of a warp's take `bound` steps, whatever their matrix's size.
template <class K>
struct Elimination {
  SmallMatrix<K> a;
  std::uint8_t* swaps;
  int lane, lanes;

  template <class Batch>
  CUSK_HOST_DEVICE void run(const Batch& batch, int64_t item, int bound) const {
    for (int row = lane; row < a.size; row += lanes) {
      for (int c = 0; c < a.size; ++c) a(row, c) = batch.element(item, row, c);
    }
    for (int k = 0; k < bound; ++k) {
      const bool is_active = k < a.size;
      sync_warp();
      const int chosen = is_active ? a.pivot_row(k) : k;
      const K pivot = is_active ? a(chosen, k) : from_real<K>(1);
      const K inverse = reciprocal(pivot);
      if (lane == 0 && is_finite(pivot) && !is_finite(inverse)) batch.singular(item, k);
      sync_warp();
      if (is_active) swap_and_scale(k, chosen, inverse);
      sync_warp();
      if (is_active) eliminate(k);
    }
    sync_warp();
    undo_swaps();
    sync_warp();
    for (int row = lane; row < a.size; row += lanes) batch.store(item, row, a);
  }

 private:
  CUSK_HOST_DEVICE void swap_and_scale(int k, int chosen, K inverse) const {
    if (lane == 0) swaps[k] = static_cast<std::uint8_t>(chosen);
    for (int c = lane; c < a.size; c += lanes) {
      const K value = c == k ? inverse : inverse * a(chosen, c);
      a(chosen, c) = a(k, c);
      a(k, c) = value;
    }
  }

  CUSK_HOST_DEVICE void eliminate(int k) const {
    for (int row = lane; row < a.size; row += lanes) {
      if (row == k) continue;
      const K factor = a(row, k);
      a(row, k) = K{};
      for (int c = 0; c < a.size; ++c) a(row, c) = a(row, c) - factor * a(k, c);
    }
  }

  CUSK_HOST_DEVICE void undo_swaps() const {
    for (int row = lane; row < a.size; row += lanes) {
      for (int k = a.size - 1; k >= 0; --k) swap_values(a(row, k), a(row, swaps[k]));
    }
  }
};

#ifdef __CUDACC__

template <class K, class Batch>
static __global__ void __launch_bounds__(128)
    invert_kernel(int64_t count, int bound, int lanes, Batch batch) {
  extern __shared__ uint64_t matrices[];
  __shared__ std::uint8_t swaps[128];
  const int team = static_cast<int>(threadIdx.x) / lanes;
  const int64_t item = int64_t{blockIdx.x} * (blockDim.x / lanes) + team;
  await_previous_kernel();
  const SmallMatrix<K> a{reinterpret_cast<K*>(matrices) + team * bound * (bound | 1),
                         item < count ? batch.size(item) : 0};
  Elimination<K>{a, swaps + team * lanes, static_cast<int>(threadIdx.x) % lanes, lanes}.run(
      batch, item, bound);
}

#endif

template <class K, class Batch>
static void invert_each(Device device, int64_t count, [[maybe_unused]] int bound,
                        const Batch& batch) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (device.is_cuda()) {
    const auto lanes = static_cast<int>(std::bit_ceil<unsigned>(bound));
    const auto warp_bytes = static_cast<int>(sizeof(K)) * bound * (bound | 1) * (32 / lanes);
    const int warps = std::clamp((40 << 10) / warp_bytes, 1, 4);
    const Grid grid{.blocks = divide_up(count, warps * 32 / lanes),
                    .threads = warps * 32,
                    .shared_bytes = static_cast<std::uint16_t>(warps * warp_bytes)};
    return launch(device, invert_kernel<K, Batch>, grid, count, bound, lanes, batch);
  }
#endif
  const Grid grid = plan_grid(device, count, {}, INT32_MAX);
  launch_on_cpu(grid.blocks, [=](int64_t block) {
    std::array<K, std::size_t{largest_small_matrix} * (largest_small_matrix + 1)> elements{};
    std::array<std::uint8_t, largest_small_matrix> swaps{};
    const int64_t last = lesser(count, (block + 1) * grid.items_per_block);
    for (int64_t item = block * grid.items_per_block; item < last; ++item) {
      const int size = batch.size(item);
      Elimination<K>{{elements.data(), size}, swaps.data(), 0, 1}.run(batch, item, size);
    }
  });
}

}  // namespace cusk::detail
