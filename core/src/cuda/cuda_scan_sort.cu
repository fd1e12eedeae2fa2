#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <cusk/internal/run_cub.hpp>

#include "cuda/cuda_backend.hpp"

namespace cusk::detail {

void CudaBackend::exclusive_scan(std::int64_t* values, std::int64_t count) {
  run_cub(device_, "scanning", [&](void* work, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(work, bytes, values, count, current_stream());
  });
}

bool CudaBackend::sort_by_key(std::uint64_t* keys, std::uint64_t* spare_keys, std::int64_t* values,
                              std::int64_t* spare_values, std::int64_t count, int bits) {
  cub::DoubleBuffer<std::uint64_t> key_pair(keys, spare_keys);
  cub::DoubleBuffer<std::int64_t> value_pair(values, spare_values);
  run_cub(device_, "sorting", [&](void* work, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(work, bytes, key_pair, value_pair, count, 0, bits,
                                           current_stream());
  });
  return key_pair.Current() == spare_keys;
}

}  // namespace cusk::detail
