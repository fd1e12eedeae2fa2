#pragma once

#include <cstdint>
#include <memory>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::dense {

/// A DLTensor's fields, for a library that is built without DLPack's header.
struct ForeignTensor {
  const void* data;
  std::uint64_t byte_offset;
  int device_type, device_id;
  int code, bits, lanes;
  int ndim;
  const std::int64_t* shape;
  const std::int64_t* strides;
};

UntypedArray borrow_foreign(const ForeignTensor& tensor, DType dtype);
void keep_alive(const UntypedArray& array, std::shared_ptr<void> owner);
std::uint8_t dlpack_code(DType dtype);

}  // namespace cusk::detail::dense
