#pragma once

// A^H, read from the values of a sliced A. Where A's entries lie along diagonals, as a stencil's
// do, 32 rows of A^H find theirs side by side in two slots of A, and 16 bytes say where.

#include <algorithm>
#include <bit>
#include <optional>

#include <cusk/internal/scalar_math.hpp>
#include <cusk/internal/sliced.hpp>
#include <cusk/internal/vector.hpp>

namespace cusk::detail {

/// Part of a diagonal, in one slice of A^H.
struct alignas(16) Stretch {
  uint32_t base;   ///< The column of lane 0, modulo 2^32, and so a row of A.
  uint32_t lanes;  ///< A bit for each row that has an entry here.

  /// In the slice of A that holds row `base`, and in the next.
  uint32_t slot, next_slot;

  CUSK_HOST_DEVICE bool has(uint32_t lane) const { return ((lanes >> lane) & 1U) != 0; }

  CUSK_HOST_DEVICE int64_t value_position(uint32_t lane) const {
    const uint32_t in_a = base % slice_rows + lane;
    return int64_t{in_a < slice_rows ? slot : next_slot} * slice_rows + in_a % slice_rows;
  }
};

template <class K>
struct AdjointView {
  const int32_t* starts;
  const Stretch* stretches;
  const K* values;
  int64_t stretch_count;

  // A CPU multiplies a slice's rows side by side, and each task has its own copy of these.
  mutable int64_t slice_in_hand = -1;
  mutable K sums[slice_rows]{};

  /// Calls `work(column, value)` for each of the row's entries, from left to right.
  template <class Work>
  CUSK_HOST_DEVICE void for_each_entry(int64_t row, const Work& work) const {
    const auto slice = static_cast<uint32_t>(row) / slice_rows;
    const auto lane = static_cast<uint32_t>(row) % slice_rows;
    for (int32_t k = starts[slice], end = starts[slice + 1]; k < end; ++k) {
      const Stretch stretch = stretches[k];
      if (stretch.has(lane)) {
        work(stretch.base + lane, conjugate_of(values[stretch.value_position(lane)]));
      }
    }
  }

  /// All calls on one copy take the same x.
  CUSK_HOST_DEVICE K row_times(int64_t row, const K* x) const {
    const auto slice = static_cast<uint32_t>(row) / slice_rows;
    const auto lane = static_cast<uint32_t>(row) % slice_rows;
#ifdef __CUDA_ARCH__
    // A batch's loads are all in flight before the first is used.
    constexpr int batch = sizeof(K) > 8 ? 4 : 8;
    K sum{};
    for (int32_t first = starts[slice], end = starts[slice + 1]; first < end; first += batch) {
      K coefficients[batch];
      K factors[batch];
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) {
        const Stretch stretch = first + j < end ? stretches[first + j] : Stretch{};
        const bool present = stretch.has(lane);
        coefficients[j] = present ? load_once(values + stretch.value_position(lane)) : K{};
        factors[j] = present ? x[stretch.base + lane] : K{};
      }
      CUSK_UNROLL
      for (int j = 0; j < batch; ++j) sum = sum + conjugate_of(coefficients[j]) * factors[j];
    }
    return sum;
#else
    if (slice != slice_in_hand) multiply_slice(slice, x);
    return sums[lane];
#endif
  }

  // A CPU's prefetcher cannot follow the stretches.
  [[gnu::always_inline]] void prefetch(const Stretch& stretch) const {
    constexpr uint32_t in_cache_line = 64 / sizeof(K);
    for (uint32_t lane = 0; lane < slice_rows; lane += in_cache_line) {
      __builtin_prefetch(values + stretch.value_position(lane));
    }
    __builtin_prefetch(values + stretch.value_position(slice_rows - 1));
  }

  void multiply_slice(int64_t slice, const K* x) const {
    constexpr int prefetch_distance = 16;
    K own[slice_rows]{};
    for (int32_t k = starts[slice]; k < starts[slice + 1]; ++k) {
      const Stretch stretch = stretches[k];
      if (k + prefetch_distance < stretch_count) prefetch(stretches[k + prefetch_distance]);
      const uint32_t first_in_next = slice_rows - stretch.base % slice_rows;
      // Each turn takes lanes whose entries lie side by side.
      for (uint64_t left = stretch.lanes; left != 0;) {
        const auto first = static_cast<uint32_t>(std::countr_zero(left));
        const auto count =
            lesser<uint32_t>(std::countr_one(left >> first),
                             first < first_in_next ? first_in_next - first : slice_rows);
        const K* coefficients = values + stretch.value_position(first);
        const K* factors = x + (stretch.base + first);
        K* into = own + first;
        for (uint32_t i = 0; i < count; ++i) {
          into[i] = into[i] + conjugate_of(coefficients[i]) * factors[i];
        }
        left &= ~uint64_t{0} << (first + count);
      }
    }
    std::ranges::copy(own, sums);
    slice_in_hand = slice;
  }
};

struct AdjointSlices {
  Array<const int32_t> starts;  ///< Of each slice's stretches, and their end.
  Buffer stretches;
  Vector values;  ///< Shared with A, so it follows when they are refreshed.
  Tiling tiling;

  template <class K>
  AdjointView<K> view() const {
    return {pointer(starts), pointer_to<Stretch>(stretches), values.in<K>(),
            static_cast<int64_t>(stretches.size() / sizeof(Stretch))};
  }

  void apply(const Vector& x, const Vector& y) const;
};

/// For a matrix without blocks. None for too many stretches in all or in a slice. `shape` is A's.
/// Waits.
std::optional<AdjointSlices> adjoint_slices_of(const SlicedPattern& pattern, const Vector& values,
                                               const Shape& shape);

}  // namespace cusk::detail
