// DLPack's numbers are fixed by its ABI, so the library is built without its header.

#include <span>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/detail/foreign_tensor.hpp>
#include <cusk/internal/buffer_access.hpp>

namespace cusk::detail::dense {
namespace {

enum DeviceType { cpu = 1, cuda = 2, pinned = 3, managed = 13 };

Device device_of(const ForeignTensor& tensor) {
  switch (tensor.device_type) {
    case cpu:
    case pinned: return Device::cpu();
    case cuda:
    case managed: return Device::cuda(tensor.device_id);
    default:
      throw DeviceError(fmt::format("DLPack's device type {} is neither the CPU nor a CUDA GPU",
                                    tensor.device_type));
  }
}

}  // namespace

std::uint8_t dlpack_code(DType dtype) {
  switch (dtype.kind) {
    case DType::Kind::signed_integer: return 0;
    case DType::Kind::unsigned_integer: return 1;
    case DType::Kind::real: return 2;
    case DType::Kind::complex: return 5;
    default: return 6;
  }
}

UntypedArray borrow_foreign(const ForeignTensor& tensor, DType dtype) {
  if (tensor.code != dlpack_code(dtype) || tensor.bits != 8 * dtype.bytes || tensor.lanes != 1) {
    throw ValueError(
        fmt::format("the DLPack tensor's elements (code {}, {} bits, {} lanes) are not {}",
                    tensor.code, tensor.bits, tensor.lanes, name_of(dtype)));
  }
  if (tensor.ndim < 0 || tensor.ndim > max_ndim || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    throw ShapeError(fmt::format("the DLPack tensor has {} axes; it needs a shape of at most {}",
                                 tensor.ndim, max_ndim));
  }
  const Shape shape(std::span(tensor.shape, tensor.ndim));
  checked_size(shape, dtype);
  const Strides strides = tensor.strides == nullptr
                              ? row_major_strides(shape)
                              : Strides(std::span(tensor.strides, tensor.ndim));
  const auto* data = static_cast<const std::byte*>(tensor.data);
  return borrow(data == nullptr ? data : data + tensor.byte_offset, dtype, shape, strides,
                device_of(tensor));
}

void keep_alive(const UntypedArray& array, std::shared_ptr<void> owner) {
  BufferAccess::keep_alive(array.buffer, std::move(owner));
}

}  // namespace cusk::detail::dense
