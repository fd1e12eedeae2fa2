#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cusk/io.hpp>

#include "reading.hpp"

namespace cli {

/// A matrix or an array named on the command line: FILE, FILE:NAME or gallery:NAME:SIZE.
class Operand {
 public:
  /// Reads a file's header, or builds the gallery's matrix.
  Operand(std::string text, const ReadArguments& reading);
  static std::optional<Operand> if_given(const std::optional<std::string>& text,
                                         const ReadArguments& reading);

  /// Only describes a matrix of the gallery, which is built elsewhere.
  Operand(std::string text, const cusk::Shape& shape)
      : text_(std::move(text)), entry_{"", cusk::io::EntryKind::sparse, shape, "float64"} {}

  static bool names_gallery(std::string_view text);

  struct System {
    std::string_view name;
    std::int64_t size;
  };
  static System system_in(std::string_view text);

  const std::string& text() const { return text_; }

  /// With the name filled in where it was left out. Empty for the gallery.
  const Location& location() const { return location_; }
  const cusk::io::LoadOptions& options() const { return options_; }
  const cusk::io::Entry& entry() const { return entry_; }
  const cusk::Shape& shape() const { return entry_.shape; }
  bool is_complex() const { return entry_.dtype.starts_with("complex"); }
  bool needs_wide_indices() const;

  /// Whether the current device could hold that many bytes for each row or column. A few bytes of
  /// header can declare more rows than any machine holds.
  bool has_room_for(std::size_t bytes_per_line) const;

  /// Whether it has very many rows or columns and nearly all are empty, so that work on it would be
  /// out of all proportion to its file. Never with --allow-huge.
  bool is_hollow() const;
  void require_not_hollow() const;

  /// Throws unless it has that room, and is not hollow.
  void require_room_for(std::size_t vectors, std::size_t scalar_bytes) const;

  template <class T, class Index>
  cusk::sparse::Csr<T, Index> matrix() const;

  /// Its columns; one row or column gives a vector. Throws unless they have that length.
  template <class T>
  cusk::Array<T> vectors(std::string_view name, std::int64_t length) const {
    require_vectors(name, length);
    cusk::io::LoadOptions options = options_;
    // A sparse vector can be a tiny file of great length, which the matrix has justified.
    options.allow_huge |= shape() == cusk::Shape(length) || shape() == cusk::Shape(length, 1);
    const cusk::Array<T> all = cusk::io::load<T>(location_.file, options);
    return all.size() == length ? all.reshape(length) : all;
  }
  void require_vectors(std::string_view name, std::int64_t length) const;

 private:
  std::string text_;
  Location location_;
  cusk::io::LoadOptions options_;
  cusk::io::Entry entry_;
  std::optional<cusk::sparse::Csr<double>> gallery_;
};

/// Calls `visit.operator()<T, Index>()` with double precision and indices that are wide enough.
template <class Visit>
auto with_types(bool is_complex, const Operand& matrix, const Visit& visit) {
  const auto with_index = [&]<class T>(T) {
    return matrix.needs_wide_indices() ? visit.template operator()<T, std::int64_t>()
                                       : visit.template operator()<T, std::int32_t>();
  };
  return is_complex ? with_index(std::complex<double>()) : with_index(0.0);
}

}  // namespace cli
