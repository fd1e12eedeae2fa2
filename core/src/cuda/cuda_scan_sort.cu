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

namespace {

template <class Key>
bool radix_sort(Device device, cudaStream_t stream, const SortJob<Key>& job) {
  cub::DoubleBuffer<Key> keys(job.keys, job.spare_keys);
  cub::DoubleBuffer<typename SortJob<Key>::Value> values(job.values, job.spare_values);
  run_cub(device, "sorting", [&](void* work, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(work, bytes, keys, values, job.count, 0, job.bits,
                                           stream);
  });
  return keys.Current() == job.spare_keys;
}

}  // namespace

bool CudaBackend::sort_by_key(const SortJob<std::uint32_t>& job) {
  return radix_sort(device_, current_stream(), job);
}

bool CudaBackend::sort_by_key(const SortJob<std::uint64_t>& job) {
  return radix_sort(device_, current_stream(), job);
}

}  // namespace cusk::detail
