#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cusk/io.hpp>

namespace cli {

/// A matrix or a vector named on the command line: FILE or gallery:NAME:SIZE.
class Operand {
 public:
  /// Reads a file's header, or builds the gallery's matrix.
  explicit Operand(std::string text);

  const cusk::Shape& shape() const { return info_.shape; }
  bool is_complex() const { return info_.field == cusk::io::MmField::complex; }
  bool needs_wide_indices() const;

  template <class T, class Index>
  cusk::sparse::Csr<T, Index> matrix() const;

  /// Its columns; one row or column gives a vector. Throws unless they have that length.
  template <class T>
  cusk::Array<T> vectors(std::string_view name, std::int64_t length) const {
    require_vectors(name, length);
    const cusk::Array<T> all = cusk::io::mmread_array<T>(text_);
    return all.size() == length ? all.reshape(length) : all;
  }

 private:
  void require_vectors(std::string_view name, std::int64_t length) const;

  std::string text_;
  cusk::io::MmInfo info_;
  std::optional<cusk::sparse::Csr<double>> gallery_;
};

}  // namespace cli
