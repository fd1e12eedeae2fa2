#include <cusk/core/creation.hpp>
#include <cusk/internal/scan_sort.hpp>
#include <cusk/internal/step.hpp>

#include "runtime/backend.hpp"

namespace cusk::detail {

void exclusive_scan(const Array<std::int64_t>& values) {
  if (values.size() == 0) return;
  const Step step(values.device(), "scan");
  backend(values.device()).exclusive_scan(values.data(), values.size());
}

std::int64_t counts_to_offsets(const Array<std::int64_t>& counts) {
  counts(-1) = 0;
  exclusive_scan(counts);
  return counts(-1).item();
}

void sort_by_key(Array<std::uint64_t>& keys, Array<std::int64_t>& values, int bits) {
  if (keys.size() < 2 || bits == 0) return;
  const Step step(keys.device(), "sort");
  auto spare_keys = empty<std::uint64_t>(keys.shape(), keys.device());
  auto spare_values = empty<std::int64_t>(keys.shape(), keys.device());
  if (backend(keys.device())
          .sort_by_key(keys.data(), spare_keys.data(), values.data(), spare_values.data(),
                       keys.size(), bits)) {
    swap(keys, spare_keys);
    swap(values, spare_values);
  }
}

}  // namespace cusk::detail
