#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>

#include <cusk/internal/operator.hpp>
#include <cusk/internal/surveys.hpp>

namespace cusk::detail {

/// A square matrix during one set-up, and what has been found out about it so far. The first
/// question of each kind waits, and all ranks must ask it together.
class MatrixInfo {
 public:
  /// An owner that has packed A lends that copy. It is the same object while the pattern lasts.
  explicit MatrixInfo(const Operator& a, std::shared_ptr<PackedMatrix> packed = nullptr)
      : a_(a), matrix_(a.matrix()), packed_(std::move(packed)) {}

  const Operator& given() const { return a_; }
  const std::shared_ptr<PackedMatrix>& packed() const { return packed_; }

  /// Null for a function. The calls below need it.
  const SharedMatrix& matrix() const { return matrix_; }
  csr::Matrix entries() const { return matrix_->entries(); }

  bool is_hermitian() const;

  /// Whether an earlier test has found A Hermitian. Makes no test itself.
  bool is_known_hermitian() const { return is_hermitian_.value_or(false); }

  /// Spares the test of symmetry, for a matrix that is Hermitian by construction.
  void take_as_hermitian() { is_hermitian_ = true; }

  const DiagonalSurvey& diagonal() const;

  /// Whether every row's other entries add up to at most `dominant_coupling` of its diagonal entry.
  bool is_dominant() const;

  /// Whether 32-bit indices reach the matrix. A complex one's survey is that of its real part in
  /// complex_parts().
  bool has_row_survey() const;
  const RowSurvey& row_survey() const;

  /// Empty unless row_survey() has been called.
  const std::optional<RowSurvey>& row_survey_so_far() const { return rows_; }

  /// The matrix with 32-bit indices, which must reach it.
  SharedMatrix with_narrow_indices() const;

  /// The surveyed entries as doubles with 32-bit indices. Shares the arrays that have those types.
  csr::Matrix in_double_precision() const;

  bool is_complex() const { return a_.dtype().kind == DType::Kind::complex; }
  const ComplexParts& complex_parts() const;

  /// Where a search leaves its result, so that the policy and a preconditioner can share it.
  template <class Finding>
  std::optional<Finding>& finding() const {
    std::any& place =
        findings_.try_emplace(typeid(Finding), std::optional<Finding>()).first->second;
    return std::any_cast<std::optional<Finding>&>(place);
  }

 private:
  const Operator& a_;
  SharedMatrix matrix_;
  std::shared_ptr<PackedMatrix> packed_;
  mutable std::optional<bool> is_hermitian_;
  mutable std::optional<RowSurvey> rows_;
  mutable std::optional<ComplexParts> parts_;
  mutable std::optional<DiagonalSurvey> diagonal_;
  mutable std::map<std::type_index, std::any> findings_;
};

double symmetry_tolerance_for(DType dtype);

/// Throws a ValueError unless A has a row survey. `kind` names the preconditioner that needs one.
void require_row_survey(const MatrixInfo& a, std::string_view kind);

/// Names an entry that keeps A from being Hermitian, beyond rounding.
std::optional<std::string> explain_asymmetry(const Operator& a, std::string_view needed_by,
                                             std::string_view name = "A");

}  // namespace cusk::detail
