#pragma once

// A team of threads works on one row, with a hash table of its own: in shared memory on a GPU, and
// on the CPU, where a team is one thread, in a buffer. For files listed as KERNELS.

#include <algorithm>

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/for_each.hpp>

#include "spgemm/hashed_rows.hpp"

namespace cusk::detail::csr {

struct Team {
  int lane = 0;
  int size = 1;
  int width = 1;  ///< The lanes that suit one row of B.
  unsigned mask = 0;

  CUSK_HOST_DEVICE void sync() const {
#ifdef __CUDA_ARCH__
    if (size > 32) {
      __syncthreads();
    } else {
      __syncwarp(mask);
    }
#endif
  }
};

/// Columns, by linear probing.
template <class Index>
struct Table {
  using Key = std::make_unsigned_t<Index>;
  static constexpr Key vacant = ~Key{0};

  Key* keys;
  int bits;

  CUSK_HOST_DEVICE int size() const { return 1 << bits; }

  CUSK_HOST_DEVICE void clear(const Team& team) const {
    for (int slot = team.lane; slot < size(); slot += team.size) keys[slot] = vacant;
    team.sync();
  }

  CUSK_HOST_DEVICE int home(Key key) const {
    constexpr int key_bits = 8 * sizeof(Key);
    constexpr auto golden = static_cast<Key>(0x9E3779B97F4A7C15U >> (64 - key_bits));
    return static_cast<int>((key * golden) >> (key_bits - bits));
  }

  /// Returns 1 if the column is new, 0 if it was there, and -1 if the table is full.
  CUSK_HOST_DEVICE int insert(Index column) const {
    const auto key = static_cast<Key>(column);
    int slot = home(key);
    for (int left = size(); left > 0; --left, slot = (slot + 1) & (size() - 1)) {
#ifdef __CUDA_ARCH__
      const Key seen = compare_and_swap(keys[slot], vacant, key);
#else
      const Key seen = keys[slot];
      if (seen == vacant) keys[slot] = key;
#endif
      if (seen == vacant || seen == key) return seen == vacant ? 1 : 0;
    }
    return -1;
  }

  /// The column's slot, or a vacant one, which the table must have.
  CUSK_HOST_DEVICE int find(Index column) const {
    const auto key = static_cast<Key>(column);
    int slot = home(key);
    while (keys[slot] != key && keys[slot] != vacant) slot = (slot + 1) & (size() - 1);
    return slot;
  }
};

/// A pattern whose index width is static, for the hottest loops.
template <class Index>
struct TypedPattern {
  explicit TypedPattern(const Pattern& a)
      : indptr(static_cast<const Index*>(to_read(a.indptr).data)),
        indices(static_cast<const Index*>(to_read(a.indices).data)) {}

  const Index* indptr;
  const Index* indices;
};

template <class Work>
void with_index_type(DType dtype, const Work& work) {
  if (dtype == int32) return work(int32_t{});
  work(int64_t{});
}

#ifdef __CUDACC__

template <class Job>
static __global__ void __launch_bounds__(256)
    teams_kernel(Indices rows, int64_t count, int lanes, int width, int row_bytes, int bits,
                 Job job) {
  extern __shared__ uint64_t tables[];
  const int number = static_cast<int>(threadIdx.x) >> (__ffs(lanes) - 1);
  const int64_t item = int64_t{blockIdx.x} * (blockDim.x >> (__ffs(lanes) - 1)) + number;
  await_previous_kernel();
  if (item >= count) return;
  const unsigned mask = lanes >= 32 ? ~0U : ((1U << lanes) - 1) << (number * lanes % 32);
  job(rows[item], Team{static_cast<int>(threadIdx.x) & (lanes - 1), lanes, width, mask},
      tables + number * (row_bytes / 8), bits);
}

#endif

/// Calls `job(row, team, memory, bits)` for each row of a bin, with `slot_bytes` of memory for each
/// of its table's slots.
template <class Job>
static void run_teams(const Bin& bin, int slot_bytes, const Job& job) {
  const Device device = bin.rows.buffer.device();
  const int64_t count = bin.rows.size();
  const int64_t row_bytes = divide_up(int64_t{slot_bytes} << bin.bits, 8) * 8;
  const Indices rows = to_read(bin.rows);
#ifdef __CUDACC__
  if (device.is_cuda()) {
    // More memory for each thread would leave a multiprocessor too few of them.
    constexpr int64_t bytes_per_lane = 192;
    const int width = std::min(bin.width, 1 << (bin.bits - 1));
    const int lanes = std::max(
        width, static_cast<int>(std::bit_ceil<uint64_t>(divide_up(row_bytes, bytes_per_lane))));
    const int teams = lanes > 32 ? 1 : 128 / lanes;
    const Grid grid{.blocks = divide_up(count, teams),
                    .threads = teams * lanes,
                    .shared_bytes = static_cast<std::uint16_t>(teams * row_bytes)};
    return launch(device, teams_kernel<Job>, grid, rows, count, lanes, width,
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
