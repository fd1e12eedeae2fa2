#pragma once

#include <cstdint>

#include <cusk/internal/portable.hpp>

namespace cusk::detail {

/// Calls `work` with a value that has the element's size and alignment, for kernels that only move
/// elements.
template <class Work>
void with_item_type(DType dtype, const Work& work) {
  if (dtype.kind == DType::Kind::complex) {
    return dtype.bytes == 8 ? work(Complex<uint32_t>{}) : work(Complex<uint64_t>{});
  }
  switch (dtype.bytes) {
    case 1: return work(std::uint8_t{});
    case 2: return work(std::uint16_t{});
    case 4: return work(uint32_t{});
    default: return work(uint64_t{});
  }
}

/// Calls `work` with a float or a double, as the parts of the array's elements are.
template <class Work>
void with_precision(const UntypedArray& array, const Work& work) {
  return array.dtype.alignment() == 4 ? work(float{}) : work(double{});
}

}  // namespace cusk::detail
