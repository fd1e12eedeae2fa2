#include <cusk/core/creation.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/step.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {
namespace {

template <class Key, class Value>
void sort_pairs(Array<Key>& keys, Array<Value>& values, int bits) {
  if (keys.size() < 2 || bits == 0) return;
  const Step step(keys.device(), "sort");
  auto spare_keys = empty<Key>(keys.shape(), keys.device());
  auto spare_values = empty<Value>(keys.shape(), keys.device());
  if (backend(keys.device())
          .sort_by_key(SortJob<Key>{keys.data(), spare_keys.data(), values.data(),
                                    spare_values.data(), keys.size(), bits})) {
    swap(keys, spare_keys);
    swap(values, spare_values);
  }
}

}  // namespace

void exclusive_scan(const Array<std::int64_t>& values) {
  if (values.size() == 0) return;
  const Step step(values.device(), "scan");
  backend(values.device()).exclusive_scan(values.data(), values.size());
}

std::int64_t counts_to_offsets(const Array<std::int64_t>& counts) {
  Recording::forbid("reading a value on the host");
  counts(-1) = 0;
  exclusive_scan(counts);
  std::int64_t total = 0;
  backend(counts.device()).download_result(&total, counts(-1).data(), sizeof total);
  return total;
}

void sort_by_key(Array<std::uint64_t>& keys, Array<std::int64_t>& values, int bits) {
  sort_pairs(keys, values, bits);
}

void sort_by_key(Array<std::uint32_t>& keys, Array<std::int32_t>& values, int bits) {
  sort_pairs(keys, values, bits);
}

}  // namespace cusk::detail
