#pragma once

#include <cusk/sparse/assembly.hpp>

#include "arrays.hpp"
#include "handles.hpp"

namespace cusk::detail::c {

/// A canonical matrix that takes new values in the order in which the caller gave the first.
class Matrix {
 public:
  /// `plan` is null if that order is the matrix's own.
  explicit Matrix(csr::Matrix entries, csr::SharedAssembly plan = nullptr,
                  std::int64_t planned_values = 0);

  const csr::Matrix& entries() const { return entries_; }
  DType dtype() const { return entries_.data.dtype; }
  Device device() const { return entries_.device(); }
  const cusk_matrix_info& info() const { return info_; }

  /// Counts the calls of set_values.
  std::int64_t version() const { return version_; }

  void set_values(const Lent& values);

 private:
  csr::Matrix entries_;
  csr::SharedAssembly plan_;
  std::int64_t given_values_;
  bool was_shared_;
  std::int64_t version_ = 0;
  cusk_matrix_info info_;
};

Handles<cusk_matrix, Matrix>& matrices();

void require_base(int base);

/// The arguments of cusk_matrix_create_csr or _coo, with indptr as `rows` for the former.
struct GivenMatrix {
  Shape shape;
  Lent rows, columns, values;
  int base = 0;
  Device device = Device::cpu();
};

Matrix import_csr(const GivenMatrix& given);
Matrix import_coo(const GivenMatrix& given);

}  // namespace cusk::detail::c
