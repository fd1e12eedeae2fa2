#pragma once

// Includes nothing, so that run-time kernels can have it too.

#ifdef __CUDACC__
#define CUSK_VIEW_FUNCTION __host__ __device__
#else
#define CUSK_VIEW_FUNCTION
#endif

namespace cusk {

/// An array's address, shape and strides, to pass to a kernel by value. It owns nothing and checks
/// no index. Make one with `strided_view(array)`.
template <class T>
struct StridedView {
  T* data = nullptr;
  int ndim = 0;
  long long shape[8] = {};
  long long strides[8] = {};  ///< In elements.

  CUSK_VIEW_FUNCTION long long size() const {
    long long count = 1;
    for (int axis = 0; axis < ndim; ++axis) count *= shape[axis];
    return count;
  }

  /// The element at one index for each axis.
  template <class... Indices>
  CUSK_VIEW_FUNCTION T& operator()(Indices... indices) const {
    long long offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset += static_cast<long long>(indices) * strides[axis++]), ...);
    return data[offset];
  }

  /// The element at a position in row-major order.
  CUSK_VIEW_FUNCTION T& operator[](long long position) const {
    long long offset = 0;
    for (int axis = ndim - 1; axis > 0; --axis) {
      offset += position % shape[axis] * strides[axis];
      position /= shape[axis];
    }
    return data[offset + position * strides[0]];
  }
};

}  // namespace cusk

#undef CUSK_VIEW_FUNCTION
