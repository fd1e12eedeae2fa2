#pragma once

// Exchanges arrays with other libraries without a copy. Needs DLPack's header, 0.6 or later, so
// <cusk/dense.hpp> does not include it.

#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

#include <dlpack/dlpack.h>

#include <cusk/core/array.hpp>
#include <cusk/dense/detail/foreign_tensor.hpp>

namespace cusk {
namespace detail::dense {

template <class T, class Managed>
Array<T> adopt(Managed* managed) {
  if (managed == nullptr) throw ValueError("the DLPack tensor is a null pointer");
  const DLTensor& t = managed->dl_tensor;
  const UntypedArray array =
      borrow_foreign({t.data, t.byte_offset, t.device.device_type, t.device.device_id, t.dtype.code,
                      t.dtype.bits, t.dtype.lanes, t.ndim, t.shape, t.strides},
                     dtype_of<std::remove_const_t<T>>());
  if (managed->deleter != nullptr) {
    keep_alive(array, std::shared_ptr<Managed>(managed, managed->deleter));
  }
  return Array<T>(array);
}

template <class Managed, class T>
Managed* lend(const Array<T>& array) {
  struct Loan {
    Managed managed;
    UntypedArray array;
    std::vector<std::int64_t> shape, strides;
  };
  const UntypedArray& untyped = array.untyped();
  void* data = array.size() > 0 ? untyped.data() : nullptr;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the device is set below
  auto* loan = new Loan{{},
                        untyped,
                        {untyped.shape.begin(), untyped.shape.end()},
                        {untyped.strides.begin(), untyped.strides.end()}};
  const Device device = array.device();
  loan->managed.dl_tensor = {
      data,
      device.is_cpu() ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, device.index()},
      array.ndim(),
      {dlpack_code(untyped.dtype), 8 * sizeof(T), 1},
      loan->shape.data(),
      loan->strides.data(),
      0};
  loan->managed.manager_ctx = loan;
  loan->managed.deleter = [](Managed* self) { delete static_cast<Loan*>(self->manager_ctx); };
  return &loan->managed;
}

}  // namespace detail::dense

/// Borrows a tensor's memory, and calls its deleter once the last view and all work on it are gone.
/// The producer's work must be ordered before Stream::current(). If this throws, as it does for
/// another element type, the tensor is still the caller's.
template <class T>
Array<T> from_dlpack(DLManagedTensor* tensor) {
  return detail::dense::adopt<T>(tensor);
}

/// Shares the elements until the deleter is called. They are ready for work on Stream::current(),
/// and the consumer's work must be complete or ordered before that stream when it is called.
template <class T>
DLManagedTensor* to_dlpack(const Array<T>& array) {
  static_assert(!std::is_const_v<T>, "only to_dlpack_versioned can mark a tensor read-only");
  return detail::dense::lend<DLManagedTensor>(array);
}

#ifdef DLPACK_MAJOR_VERSION

/// The same for DLPack 1. A read-only tensor needs a const T.
template <class T>
Array<T> from_dlpack(DLManagedTensorVersioned* tensor) {
  if (tensor != nullptr && tensor->version.major != DLPACK_MAJOR_VERSION) {
    throw ValueError("the tensor has another major version of DLPack");
  }
  if (tensor != nullptr && !std::is_const_v<T> &&
      (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    throw ValueError("the DLPack tensor is read-only: import it as an Array<const T>");
  }
  return detail::dense::adopt<T>(tensor);
}

template <class T>
DLManagedTensorVersioned* to_dlpack_versioned(const Array<T>& array) {
  auto* tensor = detail::dense::lend<DLManagedTensorVersioned>(array);
  tensor->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor->flags = std::is_const_v<T> ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  return tensor;
}

#endif

}  // namespace cusk
