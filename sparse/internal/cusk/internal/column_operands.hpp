#pragma once

#include <cstdint>
#include <string_view>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/operands.hpp>

namespace cusk::detail {

struct ColumnOperand {
  std::string_view name;
  const UntypedArray& array;
  std::int64_t rows;
};

/// As require_vector_for, for a two-dimensional input and an output with as many columns.
inline void require_columns_for(const Shape& matrix, Device device, const ColumnOperand& input,
                                const ColumnOperand& output) {
  const Shape& given = input.array.shape;
  if (given[0] != input.rows || output.array.shape != Shape(output.rows, given[1])) {
    throw ShapeError(fmt::format("{} has shape {} and {} {}, but the matrix has shape {}",
                                 input.name, to_string(given), output.name,
                                 to_string(output.array.shape), to_string(matrix)));
  }
  require_same_device(input.name, input.array.buffer.device(), "the matrix", device);
  require_same_device(output.name, output.array.buffer.device(), "the matrix", device);
}

}  // namespace cusk::detail
