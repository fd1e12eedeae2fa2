#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <cusk/core/shape.hpp>

namespace cusk::detail {

/// No deflate stream inflates further.
inline constexpr std::int64_t greatest_ratio = 1032;

/// What an entry of a sparse matrix counts against the limit, if a text gives them in any order.
inline constexpr double bytes_to_sort_an_entry = 32;

/// How much a file may unpack to. A few bytes can declare gigabytes, so the limit is a fixed amount
/// plus what gzip could have packed into the file.
class SizeLimit {
 public:
  /// With `allow_huge` there is no limit.
  SizeLimit(const std::filesystem::path& path, bool allow_huge);

  /// Sizes are doubles, since a declared one may overflow any integer.
  bool allows(double bytes, double widening = 1) const;

  /// Throws FormatError unless it allows them. `subject` is what would take the bytes. Where
  /// the type asked for is wider than the file's, the fixed amount counts the wider bytes.
  void require(double bytes, std::string_view subject, double widening = 1) const;

  /// The same for a sparse matrix that is made dense. Only one with fewer entries than rows or
  /// columns is limited: the file of any other is at least as long as the matrix's longer side.
  void require_dense(const Shape& shape, std::int64_t entries, int element_bytes,
                     std::string_view subject) const;

  /// For compressed text, which takes longer for each byte.
  std::int64_t text_bytes() const;
  static std::string text_rule();

 private:
  std::int64_t file_bytes_;
  bool is_lifted_;
};

/// The product of the extents.
double elements_of(const Shape& shape);

}  // namespace cusk::detail
