#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// An element type as a file or the memory holds it.
struct Encoding {
  DType dtype;
  bool swapped = false;  ///< Its byte order is not this machine's.
};

/// Turns elements of one encoding into another, and never changes a value.
struct Conversion {
  Encoding from;
  Encoding to;
  std::string subject;  ///< What an error calls the data.

  bool is_identity() const;

  /// Whether some values of `from` would be refused.
  bool may_fail() const;

  /// Throws FormatError at a value that `to` cannot hold. The ranges must not overlap.
  void operator()(const std::byte* source, std::byte* target, std::int64_t count) const;
};

/// The array itself if it has that type, otherwise a converted copy on its device.
UntypedArray converted_exactly(const UntypedArray& array, DType dtype, const std::string& subject);

/// The element type of that kind and size, if there is one.
std::optional<DType> element_type(DType::Kind kind, std::size_t bytes);

/// The inverse of name_of.
DType dtype_named(std::string_view name);

/// The type of a sparse matrix that takes such values: double for all that no matrix has.
DType scalar_type_for(DType dtype);

}  // namespace cusk::detail
