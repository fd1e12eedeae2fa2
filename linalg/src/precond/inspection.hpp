#pragma once

#include <memory>
#include <optional>

#include <cusk/internal/csr_values.hpp>

#include "amg/survey.hpp"
#include "operator/operator.hpp"
#include "precond/diagonal.hpp"

namespace cusk::detail {

/// A square matrix during one update, and what has been found out about it so far.
template <class T>
class Inspection {
 public:
  /// A solver lends its snapshot, and numbers the patterns that it has seen.
  struct Loan {
    const SlicedMatrix<T>* sliced;
    int64_t pattern_number;
  };

  explicit Inspection(const Operator<T>& a, std::optional<Loan> loan = {})
      : a_(a), matrix_(a.matrix()), loan_(loan) {}

  const Operator<T>& given() const { return a_; }
  bool has_entries() const { return matrix_ != nullptr; }
  const SparseOperator<T>& matrix() const { return *matrix_; }
  csr::Matrix entries() const { return matrix_->entries(); }
  const std::optional<Loan>& loan() const { return loan_; }

  bool is_hermitian() const {
    if (!is_hermitian_) {
      is_hermitian_ = (rows_ && rows_->is_surely_symmetric) || !matrix_->find_non_hermitian();
    }
    return *is_hermitian_;
  }

  /// Whether it is real, and 32-bit indices reach it.
  bool has_row_survey() const {
    return !is_complex<T> && has_entries() && greater(entries().nnz(), a_.shape()[0]) <= INT32_MAX;
  }
  const amg::RowSurvey& row_survey() const {
    if (!rows_) rows_ = amg::survey_rows(with_narrow_indices(dtype_of<T>()), a_.space());
    return *rows_;
  }

  /// Empty unless it has been asked for.
  const std::optional<amg::RowSurvey>& row_survey_so_far() const { return rows_; }

  /// Whether every row's other entries add up to at most `dominant_coupling` of its diagonal entry.
  bool is_dominant() const {
    return rows_ ? !rows_->not_finite && !rows_->zero_diagonal &&
                       rows_->largest_coupling <= dominant_coupling
                 : diagonal().is_dominant;
  }

  const DiagonalSurvey& diagonal() const {
    // Where the rows have been surveyed, that mostly leaves nothing to find.
    const bool is_plain = rows_ && !rows_->not_finite && !rows_->zero_diagonal &&
                          !rows_->has_negative && !rows_->has_fixed_rows;
    if (!diagonal_) {
      diagonal_ = is_plain ? DiagonalSurvey{} : survey_diagonal<T>(entries(), a_.space());
    }
    return *diagonal_;
  }

  /// Shares the arrays that have those types already.
  csr::Matrix with_narrow_indices(DType values) const {
    csr::Matrix a = entries();
    if (a.index_type() != csr::int32) {
      a.indptr = csr::converted(a.indptr, csr::int32);
      a.indices = csr::converted(a.indices, csr::int32);
    }
    if (a.data.dtype != values) a.data = csr::converted_values(a.data, values);
    return a;
  }

 private:
  const Operator<T>& a_;
  std::shared_ptr<const SparseOperator<T>> matrix_;
  std::optional<Loan> loan_;
  mutable std::optional<bool> is_hermitian_;
  mutable std::optional<amg::RowSurvey> rows_;
  mutable std::optional<DiagonalSurvey> diagonal_;
};

}  // namespace cusk::detail
