#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <cusk/io/entry.hpp>

#include "transfer/conversion.hpp"

namespace cusk::detail {

struct NpyHeader {
  std::int64_t length = 0;  ///< In bytes, so also where the elements start.
  std::string descr;
  std::optional<Encoding> encoding;  ///< None for text, records and objects.
  bool fortran_order = false;
  Shape shape;

  /// The shape in whose row-major order the elements lie.
  Shape stored_shape() const;
  io::Entry entry(std::string name) const;
};

/// `next(count)` gives the next bytes, or fewer at the end. Throws FormatError, naming `subject`.
NpyHeader read_npy_header(const std::function<std::string(std::int64_t)>& next,
                          const std::string& subject);

std::string format_npy_header(const std::string& descr, const Shape& shape);

/// Such as "<f8".
std::string descr_of(DType dtype);

}  // namespace cusk::detail
