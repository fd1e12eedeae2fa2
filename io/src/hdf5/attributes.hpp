#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cusk/core/detail/untyped_array.hpp>

#include "hdf5/global_heap.hpp"
#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// The attributes of an open object. A missing one throws NotFoundError, and one of another kind
/// FormatError.
class Attributes {
 public:
  Attributes(hid_t object, std::string subject) : object_(object), subject_(std::move(subject)) {}

  bool has(const std::string& name) const;
  std::vector<std::string> names() const;

  /// Nothing if there is no such attribute, or if it is not numbers.
  std::optional<DType> number_type(const std::string& name) const;
  bool is_text(const std::string& name) const;

  /// Nothing if no array can have it.
  std::optional<Shape> shape(const std::string& name) const;

  /// One-dimensional, on the CPU.
  UntypedArray numbers(const std::string& name, DType dtype) const;
  std::vector<std::string> strings(const std::string& name) const;

  // For conventions: empty, or zero, if there is no such attribute.
  std::string word(const std::string& name) const;
  std::int64_t integer(const std::string& name) const;

  /// `numbers` is contiguous and on the CPU.
  void set(const std::string& name, const UntypedArray& numbers) const;
  void set(const std::string& name, const std::vector<std::string>& texts, bool is_scalar) const;

  /// What an error calls an attribute.
  std::string subject(const std::string& name) const;

 private:
  Id open(const std::string& name) const;
  void store(const std::string& name, hid_t type, const Shape& shape, const void* values) const;

  hid_t object_;
  std::string subject_;
};

/// The strings of an attribute or a dataset, which `read` fetches.
std::vector<std::string> read_strings(hid_t object, hid_t type, hid_t space, const Check& check,
                                      const ElementReader& read);

/// The room that they need in a file.
std::int64_t bytes_for(const std::vector<std::string>& texts);

}  // namespace cusk::detail::hdf5
