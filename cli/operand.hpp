#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

  /// Throws unless it is one row or column of that length.
  void require_vector(std::int64_t length) const;

  template <class T>
  cusk::Array<T> vector() const {
    return cusk::io::mmread_array<T>(text_).reshape(-1);
  }

 private:
  std::string text_;
  cusk::io::MmInfo info_;
  std::optional<cusk::sparse::Csr<double>> gallery_;
};

}  // namespace cli
