#include <cub/device/device_radix_sort.cuh>

#include <cusk/core/stream.hpp>
#include <cusk/internal/run_cub.hpp>

#include "order/sort_keys.hpp"

namespace cusk::detail::dense {
namespace {

template <class T>
UntypedArray sort_as(const UntypedArray& keys) {
  const Device device = keys.buffer.device();
  const UntypedArray spare = allocate(keys.dtype, keys.shape, device);
  cub::DoubleBuffer<T> pair(reinterpret_cast<T*>(keys.data()), reinterpret_cast<T*>(spare.data()));
  run_cub(device, "sorting", [&](void* work, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(work, bytes, pair, keys.size(), 0, 8 * sizeof(T),
                                          Stream::current(device).native());
  });
  return pair.selector == 0 ? keys : spare;
}

}  // namespace

UntypedArray sort_keys_on_gpu(const UntypedArray& keys) {
  if (keys.dtype == dtype_of<double>()) return sort_as<double>(keys);
  if (keys.dtype == dtype_of<float>()) return sort_as<float>(keys);
  return keys.dtype.bytes == 8 ? sort_as<std::int64_t>(keys) : sort_as<std::int32_t>(keys);
}

}  // namespace cusk::detail::dense
