#pragma once

// Brings any view into the form that an engine takes.

#include <cusk/core/detail/untyped_array.hpp>
#include <cusk/internal/shapes.hpp>

#include "engine/engine.hpp"

namespace cusk::detail::spectral {

DType real_type(DType dtype);
DType complex_type(DType dtype);

inline bool holds_complex(const UntypedArray& array) {
  return array.dtype.kind == DType::Kind::complex;
}

/// A view of `shape` elements from the corner `start` on.
UntypedArray window(const UntypedArray& array, const Shape& shape, const Shape& start = {});

/// Whether an engine can read or write it as an array of this type and shape.
bool is_ready(const UntypedArray& array, DType dtype, const Shape& shape);

/// Copies, cutting each axis or padding it with zeros. A complex target takes a real source too.
void load(const UntypedArray& target, const UntypedArray& source);

/// Memory that grows on demand and is used again.
class Workspace {
 public:
  explicit Workspace(Device device) : device_(device) {}

  /// All real arrays share one block of memory, and all complex ones another.
  UntypedArray array(DType dtype, const Shape& shape);

  void reserve_for(const Engine& engine) { grow(engine_area_, engine.work_bytes()); }
  void run(const Engine& engine, const UntypedArray& in, const UntypedArray& out);

 private:
  void grow(Buffer& buffer, std::size_t bytes) const;

  Device device_;
  Buffer real_;
  Buffer complex_;
  Buffer engine_area_;
};

}  // namespace cusk::detail::spectral
