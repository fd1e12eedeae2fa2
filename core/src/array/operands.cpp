#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/pending_reads.hpp>

#include "graph/recording.hpp"

namespace cusk::detail {

void forbid_in_recording(std::string_view action) { Recording::forbid(action); }

void prepare_to_write(const UntypedArray& array) {
  announce_write(&array);
  if (array.size() == 0) return;
  for (int axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] > 1 && array.strides[axis] == 0) {
      throw ValueError(
          fmt::format("cannot write to a broadcast view: axis {} of shape {} repeats one element; "
                      "copy() it first",
                      axis, to_string(array.shape)));
    }
  }
}

void require_same_device(std::string_view name, Device device, std::string_view other_name,
                         Device other_device) {
  if (device != other_device) {
    throw DeviceError(fmt::format("{} is on {} but {} is on {}", name, to_string(device),
                                  other_name, to_string(other_device)));
  }
}

void require_vector_for(const Shape& matrix, Device device, std::string_view name,
                        const UntypedArray& array, std::int64_t length) {
  if (array.shape != Shape(length)) {
    throw ShapeError(fmt::format("{} has shape {}, but a matrix of shape {} needs ({},)", name,
                                 to_string(array.shape), to_string(matrix), length));
  }
  require_same_device(name, array.buffer.device(), "the matrix", device);
}

}  // namespace cusk::detail
