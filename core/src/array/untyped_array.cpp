#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/core/error.hpp>
#include <cusk/internal/buffer_access.hpp>
#include <cusk/internal/overlap.hpp>
#include <cusk/internal/pending_reads.hpp>

#include "graph/recording.hpp"

namespace cusk::detail {
namespace {

std::byte* use(const UntypedArray& array, Access access) {
  std::byte* const first = static_cast<std::byte*>(BufferAccess::use(array.buffer, access)) +
                           array.offset * array.dtype.bytes;
  Recording::note_operand(array.buffer, first, access);
  return first;
}

}  // namespace

std::byte* UntypedArray::data() const {
  // The caller may write through the address, which an expression that waits must not see.
  announce_write(this);
  return use(*this, Access::write);
}

const std::byte* UntypedArray::data_to_read() const { return use(*this, Access::read); }

std::string name_of(DType dtype) {
  constexpr std::array kinds{"bool", "int", "uint", "float", "complex"};
  if (dtype.kind == DType::Kind::boolean) return kinds[0];
  return fmt::format("{}{}", kinds.at(static_cast<std::size_t>(dtype.kind)), 8 * dtype.bytes);
}

std::int64_t UntypedArray::size() const {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

bool UntypedArray::is_contiguous() const {
  if (size() == 0) return true;
  std::int64_t expected = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

std::int64_t checked_size(const Shape& shape, DType dtype) {
  std::int64_t bytes = dtype.bytes;
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) {
      throw ShapeError(fmt::format("shape {} has a negative extent", to_string(shape)));
    }
    // An empty array's strides must fit too.
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes)) {
      throw OverflowError(fmt::format("an array of shape {} is too large", to_string(shape)));
    }
    is_empty = is_empty || extent == 0;
  }
  return is_empty ? 0 : bytes / dtype.bytes;
}

Strides row_major_strides(const Shape& shape) {
  checked_size(shape, dtype_of<bool>());
  Strides strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

UntypedArray allocate(DType dtype, const Shape& shape, Device device) {
  const auto bytes = static_cast<std::size_t>(checked_size(shape, dtype) * dtype.bytes);
  return {Buffer(bytes, device), 0, dtype, shape, row_major_strides(shape)};
}

UntypedArray borrow(const void* pointer, DType dtype, const Shape& shape, const Strides& strides,
                    Device device) {
  const std::int64_t count = checked_size(shape, dtype);
  if (strides.size() != shape.size()) {
    throw ShapeError(
        fmt::format("strides {} do not match shape {}", to_string(strides), to_string(shape)));
  }
  if (count > 0 && pointer == nullptr) throw ValueError("cannot borrow a null pointer");
  if (reinterpret_cast<std::uintptr_t>(pointer) % dtype.alignment() != 0) {
    throw ValueError(
        fmt::format("the borrowed pointer is not aligned to {} bytes", dtype.alignment()));
  }
  const Reach reach = reach_of(shape, strides);
  const auto bytes = checked_size(reach.high - reach.low, dtype) * dtype.bytes;
  auto* lowest = static_cast<std::byte*>(const_cast<void*>(pointer)) + reach.low * dtype.bytes;
  return {Buffer::borrow(lowest, static_cast<std::size_t>(bytes), device), -reach.low, dtype, shape,
          strides};
}

void require_one_element(const UntypedArray& array) {
  if (array.size() != 1) {
    throw ShapeError(
        fmt::format("item() needs one element, but the shape is {}", to_string(array.shape)));
  }
}

bool looks_like_write(const UntypedArray& target, const UntypedArray& source) {
  const int extra_axes = target.shape.size() - source.shape.size();
  const auto broadcasts = [](std::int64_t from, std::int64_t to) {
    return from == to || from == 1;
  };
  return target.size() > 0 && extra_axes >= 0 &&
         std::equal(source.shape.begin(), source.shape.end(), target.shape.begin() + extra_axes,
                    broadcasts) &&
         (extra_axes > 0 || !same_elements(target, source));
}

void throw_rebinding_borrowed() {
  throw ValueError(
      "= would rebind this borrowed array and leave its memory unwritten: use assign() to write to "
      "it, or reset() first to rebind it");
}

void throw_rebinding_in_recording() {
  throw ValueError(
      "rebinding or swapping an array from outside the block cannot be part of recorded work: use "
      "assign() to write to it");
}

}  // namespace cusk::detail
