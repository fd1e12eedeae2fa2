#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>

#include <cusk/core/buffer.hpp>
#include <cusk/core/dtype.hpp>
#include <cusk/core/shape.hpp>
#include <cusk/core/slice.hpp>

namespace cusk::detail {

/// An Array without its static type, so that the logic of views and copies is compiled once.
struct UntypedArray {
  Buffer buffer;
  std::int64_t offset = 0;  ///< Of the first element within the buffer, in elements.
  DType dtype;
  Shape shape;
  Strides strides;

  /// The first element's address, for work on the current stream.
  std::byte* data() const;
  const std::byte* data_to_read() const;

  std::int64_t size() const;
  bool is_contiguous() const;
};

/// The number of elements of a shape. Throws for a negative extent, or past 2^63 bytes.
std::int64_t checked_size(const Shape& shape, DType dtype);
Strides row_major_strides(const Shape& shape);

UntypedArray allocate(DType dtype, const Shape& shape, Device device);
UntypedArray borrow(const void* pointer, DType dtype, const Shape& shape, const Strides& strides,
                    Device device);

UntypedArray subscript(const UntypedArray& array, std::initializer_list<Subscript> subscripts);
UntypedArray reshape(const UntypedArray& array, Shape shape);
UntypedArray transpose(const UntypedArray& array);
UntypedArray transpose(const UntypedArray& array, const Axes& axes);
UntypedArray broadcast_to(const UntypedArray& array, const Shape& shape);

UntypedArray copy(const UntypedArray& array, Device device);
UntypedArray contiguous(const UntypedArray& array);
void assign(const UntypedArray& target, const UntypedArray& source);
void fill(const UntypedArray& target, const void* value);

/// Copies the elements, in row-major order, from or to host memory.
UntypedArray from_host(const void* host, DType dtype, const Shape& shape, Device device);
void to_host(const UntypedArray& array, void* host);

void require_one_element(const UntypedArray& array);

/// Whether `source` has other elements than `target`, in the shape of its last axes.
bool looks_like_write(const UntypedArray& target, const UntypedArray& source);
[[noreturn]] void throw_rebinding_borrowed();
[[noreturn]] void throw_rebinding_in_recording();

/// Tells one recording from another; zero if this thread is not recording.
std::uint32_t recording_number() noexcept;

/// A handle from outside the recording was destroyed in it, which a destructor cannot throw for.
void note_lost_handle() noexcept;

void print(std::ostream& out, const UntypedArray& array);

}  // namespace cusk::detail
