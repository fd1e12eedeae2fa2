#pragma once

// A team of threads works on one row, with a hash table of its own: in shared memory on a GPU, and
// on the CPU, where a team is one thread, in a buffer. For files listed as KERNELS.

#include <algorithm>

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/row_teams.hpp>

#include "spgemm/hashed_rows.hpp"
#include "spgemm/typed_pattern.hpp"

namespace cusk::detail::csr {

/// Teams that share a warp keep in step.
struct Team {
  int lane = 0;
  int size = 1;
  int width = 1;  ///< The lanes that suit one row of B.

  CUSK_HOST_DEVICE void sync() const {
#ifdef __CUDA_ARCH__
    if (size > 32) {
      __syncthreads();
    } else {
      __syncwarp();
    }
#endif
  }
};

/// A table's size is a multiple of this, and a lane moves so many slots at once.
inline constexpr int slots_in_batch = 8;

/// Columns, by quadratic probing.
template <class Index>
struct Table {
  using Key = std::make_unsigned_t<Index>;
  static constexpr Key vacant = ~Key{0};

  struct alignas(16) Batch {
    Key keys[slots_in_batch];
  };

  Key* keys;
  int bits;

  CUSK_HOST_DEVICE int size() const { return 1 << bits; }

  CUSK_HOST_DEVICE void clear([[maybe_unused]] const Team& team) const {
#ifdef __CUDA_ARCH__
    Batch empty;
    for (Key& key : empty.keys) key = vacant;
    for (int i = team.lane; i < size() / slots_in_batch; i += team.size) {
      reinterpret_cast<Batch*>(keys)[i] = empty;
    }
    team.sync();
#else
    std::fill_n(keys, size(), vacant);
#endif
  }

  CUSK_HOST_DEVICE int home(Key key) const {
    constexpr int key_bits = 8 * sizeof(Key);
    constexpr auto golden = static_cast<Key>(0x9E3779B97F4A7C15U >> (64 - key_bits));
    return static_cast<int>((key * golden) >> (key_bits - bits));
  }

  /// Puts the key in the slot if that is vacant, and returns what was there.
  CUSK_HOST_DEVICE Key claim(int slot, Key key) const {
#ifdef __CUDA_ARCH__
    return compare_and_swap(keys[slot], vacant, key);
#else
    const Key seen = keys[slot];
    if (seen == vacant) keys[slot] = key;
    return seen;
#endif
  }

  struct Insertion {
    int slot;
    bool is_new = false;
    bool failed = false;  ///< The table is full.
  };

  /// All of a warp's lanes call it, and those without a column pass -1.
  CUSK_HOST_DEVICE Insertion insert(Index column) const {
    const auto key = static_cast<Key>(column);
    int slot = home(key);
    Key seen = key == vacant ? key : claim(slot, key);
    for (int step = 1; in_any_lane(seen != vacant && seen != key) && step < size(); ++step) {
      if (seen == vacant || seen == key) continue;
      slot = (slot + step) & (size() - 1);
      seen = claim(slot, key);
    }
    return {slot, seen == vacant && key != vacant, seen != vacant && seen != key};
  }

  /// The column's slot, or a vacant one, which the table must have.
  CUSK_HOST_DEVICE int find(Index column) const {
    const auto key = static_cast<Key>(column);
    int slot = home(key);
    for (int step = 1; keys[slot] != key && keys[slot] != vacant; ++step) {
      slot = (slot + step) & (size() - 1);
    }
    return slot;
  }
};

#ifdef __CUDACC__

template <class Job>
static __global__ void __launch_bounds__(512)
    teams_kernel(Indices rows, int64_t count, int lanes, int width, int row_bytes, int bits,
                 Job job) {
  extern __shared__ uint4 tables[];
  const int number = static_cast<int>(threadIdx.x) >> (__ffs(lanes) - 1);
  const int64_t item = int64_t{blockIdx.x} * (blockDim.x >> (__ffs(lanes) - 1)) + number;
  await_previous_kernel();
  // Spare teams repeat the last row, to keep their warp whole.
  job(rows[lesser(item, count - 1)],
      Team{static_cast<int>(threadIdx.x) & (lanes - 1), lanes, width},
      tables + number * (row_bytes / 16), bits);
}

#endif

/// Calls `job(row, team, memory, bits)` for each row of a bin, with `slot_bytes` of memory for each
/// of its table's slots. On a GPU a team has `lanes` threads, a power of two.
template <class Job>
static void run_teams(const Bin& bin, [[maybe_unused]] int lanes, int slot_bytes, const Job& job) {
  const Device device = bin.rows.buffer.device();
  const int64_t count = bin.rows.size();
  const int64_t row_bytes = int64_t{slot_bytes} << bin.bits;
  const Indices rows = to_read(bin.rows);
#ifdef __CUDACC__
  if (device.is_cuda()) {
    const int teams = lanes > 32 ? 1 : 128 / lanes;
    const Grid grid{.blocks = divide_up(count, teams),
                    .threads = teams * lanes,
                    .shared_bytes = static_cast<std::uint16_t>(teams * row_bytes)};
    return launch(device, teams_kernel<Job>, grid, rows, count, lanes, std::min(bin.width, lanes),
                  static_cast<int>(row_bytes), bin.bits, job);
  }
#endif
  constexpr int64_t most_bytes = int64_t{1} << 26;
  constexpr int64_t cache_line = 64;
  const int64_t stride = row_bytes + cache_line;
  const int64_t blocks = std::min({count, int64_t{256}, divide_up(most_bytes, stride)});
  const Buffer tables(blocks * stride, device);
  launch_on_cpu(
      blocks, [=, memory = pointer_to<std::byte>(tables), bits = bin.bits](int64_t block) {
        for (int64_t item = count * block / blocks; item < count * (block + 1) / blocks; ++item) {
          job(rows[item], Team{}, memory + block * stride, bits);
        }
      });
}

}  // namespace cusk::detail::csr
