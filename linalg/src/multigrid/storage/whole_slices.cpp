#include "multigrid/storage/whole_slices.hpp"

#include <array>

namespace cusk::detail::amg {
namespace {

using Sums = std::array<float, slice_rows>;

template <class Delta>
Sums slice_times(const Halves& a, const SlicedRow<Delta>& first_row, const float* x) {
  Sums sums{};
  for (int k = 0; k < first_row.width; ++k) {
    const std::uint16_t* halves = a.halves + first_row.value_position(k);
    const uint32_t base = first_row.slots[k].base;
    const auto add = [&](const auto& factor_of) {
      for (uint32_t lane = 0; lane < slice_rows; ++lane) {
        sums[lane] += bits_as<float>(uint32_t{halves[lane]} << 16) * factor_of(lane);
      }
    };
    if constexpr (!std::is_same_v<Delta, NoDelta>) {
      const Delta* deltas = first_row.deltas + int64_t{k} * slice_rows;
      add([&](uint32_t lane) {
        return x[lesser<uint32_t>(base + lane + deltas[lane], a.last_column)];
      });
    } else if (uint64_t{base} + slice_rows - 1 <= a.last_column) {
      add([start = x + base](uint32_t lane) { return start[lane]; });
    } else {
      add([&](uint32_t lane) { return x[lesser(base + lane, a.last_column)]; });
    }
  }
  return sums;
}

}  // namespace

void run_by_whole_slices(const Halves& a, const Outcome<float>& outcome) {
  const int64_t rows = int64_t{a.last_column} + 1;
  const Grid grid = plan_grid(Device::cpu(), rows, {}, INT32_MAX);
  const int64_t rows_in_block = divide_up(grid.items_per_block, slice_rows) * slice_rows;
  launch_on_cpu(divide_up(rows, rows_in_block), [=](int64_t block) {
    Outcome<float> own = outcome;
    own.begin();
    const int64_t last = lesser(rows, (block + 1) * rows_in_block);
    for (int64_t first = block * rows_in_block; first < last; first += slice_rows) {
      const Sums sums =
          a.pattern.visit_row(first, [&](const auto& row) { return slice_times(a, row, own.x); });
      for (int64_t i = first; i < lesser(last, first + slice_rows); ++i) {
        const auto row = static_cast<uint32_t>(i);
        own.store<true>(row, sums[i - first], own.load<true>(row));
      }
    }
  });
}

}  // namespace cusk::detail::amg
