#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/internal/frozen_scalars.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/step.hpp>

#include "array/copy_kernels.hpp"
#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {
namespace {

std::size_t bytes_of(const UntypedArray& array) {
  return static_cast<std::size_t>(array.size()) * array.dtype.bytes;
}

// As in NumPy, an assignment drops the source's surplus leading axes of length one.
UntypedArray broadcast_for(const UntypedArray& target, const UntypedArray& source) {
  UntypedArray trimmed = source;
  while (trimmed.shape.size() > target.shape.size() && trimmed.shape[0] == 1) {
    trimmed = subscript(trimmed, {std::int64_t{0}});
  }
  return broadcast_to(trimmed, target.shape);
}

// `target` is contiguous and has the source's size.
void transfer(const UntypedArray& target, const UntypedArray& source) {
  Recording::forbid("a copy between devices");
  const Device device = target.buffer.device();
  if (device.is_cpu()) return to_host(source, target.data());
  const UntypedArray host =
      source.buffer.device().is_cpu() ? contiguous(source) : copy(source, Device::cpu());
  backend(device).upload(target.data(), host.data(), bytes_of(target));
}

}  // namespace

void assign(const UntypedArray& target, const UntypedArray& source) {
  prepare_to_write(target);
  const UntypedArray spread = broadcast_for(target, source);
  if (target.size() == 0) return;

  const Device device = target.buffer.device();
  if (source.buffer.device() != device) {
    if (target.is_contiguous() && source.size() == target.size()) return transfer(target, source);
    return assign(target, copy(source, device));
  }

  if (may_overlap(target, source)) {
    if (!same_elements(target, spread)) assign(target, copy(source, device));
    return;
  }
  const Step step(device, [&] { return "copy " + to_string(target.shape); });
  // Recorded, a copy is a kernel: only kernels overlap their launches in a graph.
  if (target.is_contiguous() && spread.is_contiguous() && Recording::active(device) == nullptr) {
    backend(device).copy(target.data(), source.data_to_read(), bytes_of(target));
  } else {
    copy_strided(target, spread);
  }
}

void fill(const UntypedArray& target, const void* value) {
  prepare_to_write(target);
  if (target.size() == 0) return;
  const Step step(target.buffer.device(), [&] { return "fill " + to_string(target.shape); });
  note_frozen_scalar(value, target.dtype.bytes);
  fill_strided(target, value);
}

UntypedArray contiguous(const UntypedArray& array) {
  return array.is_contiguous() ? array : copy(array, array.buffer.device());
}

UntypedArray copy(const UntypedArray& array, Device device) {
  UntypedArray result = allocate(array.dtype, array.shape, device);
  assign(result, array);
  return result;
}

UntypedArray from_host(const void* host, DType dtype, const Shape& shape, Device device) {
  Recording::forbid("a copy from the host");
  UntypedArray array = allocate(dtype, shape, device);
  if (array.size() > 0) backend(device).upload(array.data(), host, bytes_of(array));
  return array;
}

void to_host(const UntypedArray& array, void* host) {
  Recording::forbid("reading a value on the host");
  if (array.size() == 0) return;
  const UntypedArray source = contiguous(array);
  backend(source.buffer.device()).download(host, source.data_to_read(), bytes_of(source));
}

}  // namespace cusk::detail
