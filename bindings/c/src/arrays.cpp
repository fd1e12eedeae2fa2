#include "arrays.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/core/stream.hpp>

namespace cusk::detail::c {
namespace {

// In the order of the codes.
constexpr std::array dtypes{
    dtype_of<std::int32_t>(), dtype_of<std::int64_t>(),        dtype_of<float>(),
    dtype_of<double>(),       dtype_of<std::complex<float>>(), dtype_of<std::complex<double>>()};

}  // namespace

Device home_of(std::string_view name, cusk_memory memory, Device device) {
  if (memory == CUSK_MEMORY_HOST) return Device::cpu();
  if (memory != CUSK_MEMORY_DEVICE) {
    throw ValueError(
        fmt::format("{} has the unknown kind of memory {}; describe it with cusk_host_array or "
                    "cusk_device_array",
                    name, memory));
  }
  if (device.is_cpu()) {
    throw DeviceError(fmt::format("{} is given as a device array, but cusk is working on the CPU{}",
                                  name, gpu_count() == 0 ? ": " + why_no_gpu() : ""));
  }
  return device;
}

DType dtype_from(cusk_type type, std::string_view name) {
  if (type < CUSK_INT32 || type > CUSK_COMPLEX128) {
    throw ValueError(
        fmt::format("{} has the unknown type {}; the known ones are CUSK_INT32, CUSK_INT64, "
                    "CUSK_FLOAT32, CUSK_FLOAT64, CUSK_COMPLEX64 and CUSK_COMPLEX128",
                    name, type));
  }
  return dtypes.at(type - CUSK_INT32);
}

cusk_type type_code(DType dtype) {
  return CUSK_INT32 + static_cast<int>(std::ranges::find(dtypes, dtype) - dtypes.begin());
}

void require_scalars(DType dtype, std::string_view name) {
  if (dtype.kind == DType::Kind::signed_integer) {
    throw ValueError(fmt::format("{} must be real or complex, not {}", name, name_of(dtype)));
  }
}

UntypedArray Lent::on(Device device) const {
  return array.buffer.device() == device ? array : copy(array, device);
}

UntypedArray Lent::kept_on(Device device) const {
  return may_be_kept ? on(device) : copy(array, device);
}

void Lent::require_indices() const {
  if (array.dtype.kind != DType::Kind::signed_integer) {
    throw ValueError(fmt::format("{} must be int32 or int64, not {}", name, name_of(array.dtype)));
  }
}

void Lent::require_type(DType of_matrix) const {
  if (array.dtype != of_matrix) {
    throw ValueError(fmt::format("{} is {}, but the matrix is {}", name, name_of(array.dtype),
                                 name_of(of_matrix)));
  }
}

void Lent::require_size(std::int64_t size, std::string_view reason) const {
  if (array.size() != size) {
    throw ShapeError(
        fmt::format("{} has {} elements, but needs {}: {}", name, array.size(), size, reason));
  }
}

Lent lend(std::string_view name, const cusk_array& array, Device device) {
  const Device home = home_of(name, array.memory, device);
  const DType dtype = dtype_from(array.type, name);
  if (array.size < 0) throw ShapeError(fmt::format("{} has the size {}", name, array.size));
  // Only once a GPU is in use is its memory told from the host's.
  Stream::current(device);
  try {
    return {name, borrow(array.data, dtype, array.size, Strides(1), home), home.is_cuda()};
  } catch (const ValueError& error) {
    throw ValueError(fmt::format("{}: {}", name, error.what()));
  } catch (const DeviceError& error) {
    // What follows the semicolon is advice for C++.
    const std::string_view cause = error.what();
    throw DeviceError(fmt::format("{} is given as a {} array, but {}", name,
                                  home.is_cpu() ? "host" : "device",
                                  cause.substr(0, cause.find(';'))));
  }
}

}  // namespace cusk::detail::c

cusk_array cusk_host_array(const void* data, int64_t size, cusk_type type) {
  return {const_cast<void*>(data), size, type, CUSK_MEMORY_HOST};
}

cusk_array cusk_device_array(const void* data, int64_t size, cusk_type type) {
  return {const_cast<void*>(data), size, type, CUSK_MEMORY_DEVICE};
}
