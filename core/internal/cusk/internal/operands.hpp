#pragma once

// Checks of operands that all modules share.

#include <string_view>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// Resolves a negative axis. Throws IndexError if there is no such axis.
int normalize_axis(std::int64_t axis, int ndim);

/// Throws ValueError during a recording: `action` would happen once, not at each replay.
void forbid_in_recording(std::string_view action);

/// Throws ValueError for a view that repeats elements, and announces the write to pending reads.
void prepare_to_write(const UntypedArray& array);

/// Throws DeviceError, naming both operands, unless the devices are the same.
void require_same_device(std::string_view name, Device device, std::string_view other_name,
                         Device other_device);

/// Throws ShapeError unless `array` has shape (length,), and DeviceError unless it is on `device`.
/// The message calls it `name`, and blames a matrix of shape `matrix`.
void require_vector_for(const Shape& matrix, Device device, std::string_view name,
                        const UntypedArray& array, std::int64_t length);

}  // namespace cusk::detail
