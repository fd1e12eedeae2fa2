#include <algorithm>
#include <array>
#include <utility>

#include <cusk/internal/portable.hpp>

#include "cpu/cpu_backend.hpp"

namespace cusk::detail {

void CpuBackend::exclusive_scan(int64_t* values, int64_t count) {
  launch_on_cpu(1, [=](int64_t /*block*/) {
    int64_t sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
  });
}

namespace {

// A radix sort from the lowest digit up. Each block counts its digits, and then scatters its items
// behind those of smaller digits and earlier blocks, which keeps the sort stable.
template <class Key>
bool radix_sort(CpuBackend& backend, SortJob<Key> job) {
  constexpr int digit_bits = 8;
  constexpr int64_t digits = int64_t{1} << digit_bits;
  const Grid grid = plan_grid(Device::cpu(), job.count, {}, 256);
  const Buffer table(sizeof(int64_t) * digits * grid.blocks, Device::cpu());
  auto* starts = pointer_to<int64_t>(table);
  bool in_spare = false;
  for (int shift = 0; shift < job.bits; shift += digit_bits) {
    const auto for_each_digit = [=](int64_t block, const auto& visit) {
      const int64_t first = block * grid.items_per_block;
      const int64_t last = std::min(job.count, first + grid.items_per_block);
      for (int64_t i = first; i < last; ++i) visit(i, (job.keys[i] >> shift) % digits);
    };
    launch_on_cpu(grid.blocks, [=](int64_t block) {
      std::array<int64_t, digits> counts{};
      for_each_digit(block, [&](int64_t /*i*/, uint64_t digit) { ++counts[digit]; });
      for (int64_t d = 0; d < digits; ++d) starts[d * grid.blocks + block] = counts[d];
    });
    backend.exclusive_scan(starts, digits * grid.blocks);
    launch_on_cpu(grid.blocks, [=](int64_t block) {
      std::array<int64_t, digits> next{};
      for (int64_t d = 0; d < digits; ++d) next[d] = starts[d * grid.blocks + block];
      for_each_digit(block, [&](int64_t i, uint64_t digit) {
        job.spare_keys[next[digit]] = job.keys[i];
        job.spare_values[next[digit]++] = job.values[i];
      });
    });
    std::swap(job.keys, job.spare_keys);
    std::swap(job.values, job.spare_values);
    in_spare = !in_spare;
  }
  return in_spare;
}

}  // namespace

bool CpuBackend::sort_by_key(const SortJob<uint32_t>& job) { return radix_sort(*this, job); }

bool CpuBackend::sort_by_key(const SortJob<uint64_t>& job) { return radix_sort(*this, job); }

}  // namespace cusk::detail
