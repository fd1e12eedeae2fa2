#pragma once

#include <cusk/internal/launch.hpp>
#include <cusk/internal/matrix_info.hpp>

#include "base/validation.hpp"

namespace cusk::detail {

/// The least row whose pivot kernels report as unusable.
class FirstRow {
 public:
  explicit FirstRow(Device device) : word_(sizeof(int64_t), device) { clear(word_); }

  /// Kernels raise it to INT64_MAX less their row.
  int64_t* word() const { return pointer_to<int64_t>(word_); }

  /// Waits.
  std::optional<int64_t> found() const {
    const auto raised = download<int64_t>(word_);
    return raised == 0 ? std::nullopt : std::optional(INT64_MAX - raised);
  }

 private:
  Buffer word_;
};

/// For factors in the manner of Cholesky. Throws LinAlgError, which names an entry.
inline void require_hermitian(const MatrixInfo& a, std::string_view kind) {
  if (a.is_hermitian()) return;
  throw linalg::LinAlgError(explain_asymmetry(a.given(), kind).value() + "; try ilu0");
}

}  // namespace cusk::detail
