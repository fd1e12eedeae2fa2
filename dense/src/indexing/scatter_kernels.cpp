#include "indexing/scatter_kernels.hpp"

#include <cusk/internal/for_each.hpp>
#include <cusk/internal/items.hpp>
#include <cusk/internal/scan_sort.hpp>

namespace cusk::detail::dense {
namespace {

template <class K>
const K* to_read(const UntypedArray& array) {
  return reinterpret_cast<const K*>(array.data_to_read());
}

template <class K>
K* to_write(const UntypedArray& array) {
  return reinterpret_cast<K*>(array.data());
}

struct Runs {
  const int64_t* places;
  int64_t count;
  int64_t inner;

  CUSK_HOST_DEVICE int64_t place_of(int64_t item) const { return item / inner % count; }
  CUSK_HOST_DEVICE bool begins(int64_t j) const { return j == 0 || places[j - 1] != places[j]; }
  CUSK_HOST_DEVICE bool ends(int64_t j) const { return j + 1 == count || begins(j + 1); }
};

Runs runs_of(const UntypedArray& places, const UntypedArray& values) {
  return {to_read<int64_t>(places), values.shape[1], values.shape[2]};
}

template <class Item>
struct Scatter {
  Runs runs;
  Keep keep;
  const int64_t* others;
  const Item* values;
  Item* target;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t j = runs.place_of(item);
    if ((keep == Keep::first && !runs.begins(j)) || (keep == Keep::last && !runs.ends(j))) return;
    const int64_t other = item / runs.inner / runs.count * runs.inner + item % runs.inner;
    target[others[other] + runs.places[j]] = values[item];
  }
};

// One level of a tree. Before it, the part of a run within each aligned group of `step` places has
// its sum in the part's first place; after it, the same holds for groups `fan_in` times as long.
template <class K>
struct SumRuns {
  static constexpr int64_t fan_in = 64;
  Runs runs;
  int64_t step;
  K* values;

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t j = runs.place_of(item);
    const int64_t within_group = step * fan_in - 1;
    if ((j & within_group) != 0 && !runs.begins(j)) return;
    const int64_t end = lesser(runs.count, (j | within_group) + 1);
    for (int64_t k = (j | (step - 1)) + 1; k < end && runs.places[k] == runs.places[j]; k += step) {
      values[item] = values[item] + values[item + (k - j) * runs.inner];
    }
  }
};

template <class K>
void sum_runs_of(const UntypedArray& places, const UntypedArray& values) {
  for (int64_t step = 1; step < places.size(); step *= SumRuns<K>::fan_in) {
    for_each(values.buffer.device(), values.size(),
             SumRuns<K>{runs_of(places, values), step, to_write<K>(values)});
  }
}

// Counts each group's flags, or with `positions`, lists them from the group's start.
struct ListFlags {
  static constexpr int64_t group = 16;
  const bool* flags;
  int64_t count;
  int64_t* starts;
  int64_t* positions = nullptr;

  CUSK_HOST_DEVICE void operator()(int64_t number) const {
    int64_t next = positions == nullptr ? 0 : starts[number];
    for (int64_t i = number * group; i < lesser(count, (number + 1) * group); ++i) {
      if (positions != nullptr && flags[i]) positions[next] = i;
      next += flags[i] ? 1 : 0;
    }
    if (positions == nullptr) starts[number] = next;
  }
};

struct CountSlot {
  const int64_t* slots;
  int64_t* counts;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long*>(counts + slots[i]), 1ULL);
#else
    std::atomic_ref<int64_t>(counts[slots[i]]).fetch_add(1, std::memory_order_relaxed);
#endif
  }
};

}  // namespace

void scatter(const UntypedArray& target, const UntypedArray& others, const UntypedArray& places,
             const UntypedArray& values, Keep keep) {
  with_item_type(target.dtype, [&](auto item) {
    using Item = decltype(item);
    for_each(target.buffer.device(), values.size(),
             Scatter<Item>{runs_of(places, values), keep, to_read<int64_t>(others),
                           to_read<Item>(values), to_write<Item>(target)});
  });
}

void sum_runs(const UntypedArray& places, const UntypedArray& values) {
  switch (values.dtype.kind) {
    case DType::Kind::complex: return sum_runs_of<Complex<double>>(places, values);
    case DType::Kind::real: return sum_runs_of<double>(places, values);
    default: return sum_runs_of<uint64_t>(places, values);
  }
}

UntypedArray true_positions(const UntypedArray& flags) {
  const Device device = flags.buffer.device();
  const int64_t groups = divide_up(flags.size(), ListFlags::group);
  const UntypedArray starts = allocate(dtype_of<int64_t>(), groups + 1, device);
  ListFlags list{to_read<bool>(flags), flags.size(), to_write<int64_t>(starts)};
  for_each(device, groups, list, {.items_per_thread = 1});
  UntypedArray positions =
      allocate(starts.dtype, counts_to_offsets(Array<int64_t>(starts)), device);
  list.positions = to_write<int64_t>(positions);
  if (positions.size() > 0) for_each(device, groups, list, {.items_per_thread = 1});
  return positions;
}

void count_slots(const UntypedArray& slots, const UntypedArray& counts) {
  for_each(slots.buffer.device(), slots.size(),
           CountSlot{to_read<int64_t>(slots), to_write<int64_t>(counts)});
}

}  // namespace cusk::detail::dense
