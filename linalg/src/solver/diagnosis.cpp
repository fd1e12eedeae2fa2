#include "solver/diagnosis.hpp"

#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "operator/operator.hpp"
#include "operator/vector_kernels.hpp"
#include "precond/jacobi_kernels.hpp"

namespace cusk::detail {

template <class T>
std::string explain_non_finite_input(const linalg::LinearOperator<T>& a, const Array<const T>& b,
                                     const Array<const T>& x) {
  const auto* matrix = a.implementation().as_matrix();
  if (const auto entry = matrix != nullptr ? matrix->find_non_finite() : std::nullopt) {
    return fmt::format("A[{}, {}] is NaN or infinite", entry->row, entry->column);
  }
  if (const auto i = find_non_finite(b)) return fmt::format("b[{}] is NaN or infinite", *i);
  if (const auto i = find_non_finite(x)) {
    return fmt::format("x[{}] of the starting guess is NaN or infinite", *i);
  }
  return "b - Ax is NaN or overflows at the starting guess";
}

template <class T>
std::optional<std::string> explain_asymmetry(const linalg::LinearOperator<T>& a) {
  const auto* matrix = a.implementation().as_matrix();
  if (matrix == nullptr) return std::nullopt;
  const auto entry = matrix->find_non_hermitian(std::sqrt(std::numeric_limits<Real<T>>::epsilon()));
  if (!entry) return std::nullopt;
  if (entry->row == entry->column) {
    return fmt::format("A is not Hermitian, as CG needs: A[{0}, {0}] is not real", entry->row);
  }
  return fmt::format("A is not {0}, as CG needs: A[{1}, {2}] is not {3}A[{2}, {1}]",
                     is_complex<T> ? "Hermitian" : "symmetric", entry->row, entry->column,
                     is_complex<T> ? "the conjugate of " : "");
}

template <class T>
std::string explain_indefiniteness(const linalg::LinearOperator<T>& a, const Array<T>& spare) {
  if (auto asymmetry = explain_asymmetry(a)) return *std::move(asymmetry);
  if (const auto* matrix = a.implementation().as_matrix()) {
    matrix->diagonal(spare);
    if (const auto row = invert_diagonal(spare).not_positive) {
      return fmt::format("A is not positive definite, as CG needs: A[{0}, {0}] is not positive",
                         *row);
    }
  }
  return "A is not positive definite, as CG needs: it is singular or has a negative eigenvalue";
}

#define CUSK_INSTANTIATE(T)                                                                    \
  template std::string explain_non_finite_input(const linalg::LinearOperator<T>&,              \
                                                const Array<const T>&, const Array<const T>&); \
  template std::optional<std::string> explain_asymmetry(const linalg::LinearOperator<T>&);     \
  template std::string explain_indefiniteness(const linalg::LinearOperator<T>&, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
