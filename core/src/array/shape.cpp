#include <ostream>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/core/error.hpp>
#include <cusk/core/shape.hpp>
#include <cusk/internal/operands.hpp>

namespace cusk {

void detail::throw_too_large(std::uint64_t value) {
  throw OverflowError(fmt::format("{} is too large for a size or an index", value));
}

void detail::throw_ragged(int axis, std::size_t length, std::int64_t first_length) {
  throw ShapeError(fmt::format("the nested lists are ragged: along axis {}, lengths are {} and {}",
                               axis, first_length, length));
}

int detail::normalize_axis(std::int64_t axis, int ndim) {
  if (axis < -ndim || axis >= ndim) {
    throw IndexError(fmt::format("axis {} is out of range for {} dimensions", axis, ndim));
  }
  return static_cast<int>(axis < 0 ? axis + ndim : axis);
}

int Shape::position(int axis) const { return detail::normalize_axis(axis, size_); }

void Shape::push_back(std::int64_t value) {
  if (size_ == max_ndim) throw ShapeError(fmt::format("an array has at most {} axes", max_ndim));
  values_[size_++] = value;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  }
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

}  // namespace cusk
