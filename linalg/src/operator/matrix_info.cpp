#include <fmt/core.h>

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/matrix_info.hpp>
#include <cusk/internal/short_product.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "base/scalars.hpp"

namespace cusk::detail {

SharedMatrix MatrixInfo::with_narrow_indices() const {
  csr::Matrix a = entries();
  if (a.index_type() == csr::int32) return matrix_;
  a.indptr = csr::converted(a.indptr, csr::int32);
  a.indices = csr::converted(a.indices, csr::int32);
  return sparse_operator(a);
}

bool MatrixInfo::is_hermitian() const {
  if (!is_hermitian_) {
    is_hermitian_ =
        (rows_ && !is_complex() && rows_->is_surely_symmetric) || !matrix_->find_non_hermitian();
  }
  return *is_hermitian_;
}

const DiagonalSurvey& MatrixInfo::diagonal() const {
  // Where the rows have been surveyed, that mostly leaves nothing to find.
  const bool is_plain = rows_ && !is_complex() && !rows_->not_finite && !rows_->zero_diagonal &&
                        !rows_->has_negative && !rows_->has_fixed_rows;
  if (!diagonal_) diagonal_ = is_plain ? DiagonalSurvey{} : survey_diagonal(entries(), a_.space());
  return *diagonal_;
}

bool MatrixInfo::is_dominant() const {
  if (!rows_ || is_complex()) return diagonal().is_dominant;
  return !rows_->not_finite && !rows_->zero_diagonal &&
         rows_->largest_coupling <= dominant_coupling;
}

bool MatrixInfo::has_row_survey() const {
  return matrix_ && greater(entries().nnz(), a_.shape()[0]) <= INT32_MAX;
}

const RowSurvey& MatrixInfo::row_survey() const {
  if (rows_) return *rows_;
  const csr::Matrix a = is_complex() ? complex_parts().real : with_narrow_indices()->entries();
  // Packing has found the rows to be even, if it has made slices.
  const bool is_uneven = packed_ && std::holds_alternative<std::monostate>(packed_->slices());
  rows_ = survey_rows(a, a_.space(), is_uneven ? csr::longest_row(a) : 0);
  if (is_complex()) {
    rows_->annihilates_constant = rows_->annihilates_constant && complex_parts().is_real;
  }
  return *rows_;
}

const ComplexParts& MatrixInfo::complex_parts() const {
  if (!parts_) parts_ = split_complex(with_narrow_indices()->entries(), a_.space());
  return *parts_;
}

csr::Matrix MatrixInfo::in_double_precision() const {
  if (is_complex()) return complex_parts().real;
  csr::Matrix a = with_narrow_indices()->entries();
  if (a.data.dtype != dtype_of<double>()) {
    a.data = csr::converted_values(a.data, dtype_of<double>());
  }
  return a;
}

double symmetry_tolerance_for(DType dtype) {
  return is_single_precision(dtype) ? symmetry_tolerance<float>() : symmetry_tolerance<double>();
}

void require_row_survey(const MatrixInfo& a, std::string_view kind) {
  if (a.has_row_survey()) return;
  throw ValueError(fmt::format("{} takes up to {} rows and entries, but the matrix has {} and {}",
                               kind, INT32_MAX, a.entries().rows(), a.entries().nnz()));
}

std::optional<std::string> explain_asymmetry(const Operator& a, std::string_view needed_by,
                                             std::string_view name) {
  const auto matrix = a.matrix();
  const auto entry = matrix ? matrix->find_non_hermitian() : std::nullopt;
  if (!entry) return std::nullopt;
  if (entry->row == entry->column) {
    return fmt::format("{2} is not Hermitian, as {0} needs: {2}[{1}, {1}] is not real", needed_by,
                       entry->row, name);
  }
  const bool has_conjugates = is_complex_type(a.dtype());
  return fmt::format("{5} is not {0}, as {1} needs: {5}[{2}, {3}] is not {4}{5}[{3}, {2}]",
                     has_conjugates ? "Hermitian" : "symmetric", needed_by, entry->row,
                     entry->column, has_conjugates ? "the conjugate of " : "", name);
}

}  // namespace cusk::detail
