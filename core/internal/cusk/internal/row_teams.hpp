#pragma once

// A few lanes of a warp share each row, so that they read neighbouring entries. On the CPU a team
// is one thread. For files listed as KERNELS.

#include <algorithm>
#include <bit>

#include <cusk/internal/reduce.hpp>

namespace cusk::detail {

/// A loop's condition, for all of a warp's lanes to reach. Left to drift, which they do around
/// atomics, its lanes would run one after another.
CUSK_HOST_DEVICE bool in_any_lane(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(~0U, condition) != 0;
#else
  return condition;
#endif
}

/// One lane of a team. The whole warp must reach each call that combines values, and every lane
/// gets its team's result.
struct Lanes {
  int lane = 0;
  int count = 1;
  bool is_spare = false;  ///< It repeats the last row, to keep its warp whole.

  CUSK_HOST_DEVICE bool leads() const { return lane == 0 && !is_spare; }

  template <class Number, class Combine>
  CUSK_HOST_DEVICE Number combine(Number own, [[maybe_unused]] const Combine& with) const {
#ifdef __CUDA_ARCH__
    for (int gap = count / 2; gap > 0; gap /= 2) own = with(own, __shfl_xor_sync(~0U, own, gap));
#endif
    return own;
  }
  template <class Number>
  CUSK_HOST_DEVICE Number sum(Number own) const {
    return combine(own, [](Number a, Number b) { return a + b; });
  }
  template <class Number>
  CUSK_HOST_DEVICE Number largest(Number own) const {
    return combine(own, [](Number a, Number b) { return greater(a, b); });
  }
  template <class Number>
  CUSK_HOST_DEVICE Number least(Number own) const {
    return combine(own, [](Number a, Number b) { return lesser(a, b); });
  }
  CUSK_HOST_DEVICE bool any(bool own) const { return tally(own).total > 0; }

  struct Tally {
    int before, total;
  };

  /// Counts the lanes for which `own` holds.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): not on a GPU
  CUSK_HOST_DEVICE Tally tally(bool own) const {
#ifdef __CUDA_ARCH__
    const unsigned votes = (__ballot_sync(~0U, own) >> (threadIdx.x % 32 - lane)) << (32 - count);
    return {__popc(votes & ((1U << (32 - count + lane)) - 1)), __popc(votes)};
#else
    return {0, own ? 1 : 0};
#endif
  }
};

/// How rows are dealt out.
struct RowTeams {
  Device device = Device::cpu();
  int64_t rows = 0;
  int shift = 0;  ///< A team has 2^shift lanes.

  /// A lane gets at most `per_lane` entries of a mean row, and fewer while the GPU would be idle.
  static RowTeams of(Device device, int64_t rows, int64_t entries, int per_lane = 8,
                     int64_t least_threads = int64_t{1} << 16) {
    RowTeams teams{device, rows};
    if (device.is_cpu()) return teams;
    const auto is_short_of_lanes = [&] {
      const int64_t threads = rows << teams.shift;
      return threads * per_lane < entries || 2 * threads <= std::min(least_threads, 2 * entries);
    };
    while (teams.shift < 5 && is_short_of_lanes()) ++teams.shift;
    return teams;
  }

  /// Widens the teams where one long row, such as a dense constraint, would set the kernel's time.
  RowTeams suited_to(int64_t longest_row) const {
    // A lane takes about as long for one entry as the whole GPU for so many threads.
    constexpr int64_t threads_per_step = 300;
    RowTeams teams = *this;
    const auto steps = [&] { return longest_row >> teams.shift; };
    while (device.is_cuda() && teams.shift < 5 && steps() > 256 &&
           steps() * threads_per_step > (rows << teams.shift)) {
      ++teams.shift;
    }
    return teams;
  }

  CUSK_HOST_DEVICE static int64_t items_for(int64_t rows, int shift) {
    return divide_up(rows << shift, 32) * 32;
  }
  int64_t items() const { return device.is_cpu() ? rows : items_for(rows, shift); }
};

template <class Work>
struct InTeams {
  Work work;
  int64_t rows;
  int shift;

  CUSK_HOST_DEVICE bool begin() { return begin_kernel(work); }
  CUSK_HOST_DEVICE auto operator()(int64_t item) const {
#ifdef __CUDA_ARCH__
    const int64_t row = item >> shift;
    const int count = 1 << shift;
    return work(lesser(row, rows - 1),
                Lanes{static_cast<int>(item) & (count - 1), count, row >= rows});
#else
    return work(item, Lanes{});
#endif
  }
};

/// Calls `work(row, lanes)` in each lane of each row's team.
template <class Work>
static void for_each_row(const RowTeams& teams, const Work& work, Tiling tiling = {}) {
  for_each(teams.device, teams.items(), InTeams<Work>{work, teams.rows, teams.shift}, tiling);
}

/// The same, and adds what every lane returns. Waits.
template <class Work>
static auto sum_rows_on_host(const RowTeams& teams, const Work& work) {
  return sum_on_host(teams.device, teams.items(), InTeams<Work>{work, teams.rows, teams.shift});
}

}  // namespace cusk::detail
