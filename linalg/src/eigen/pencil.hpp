#pragma once

#include <optional>

#include "base/vector_scratch.hpp"
#include "eigen/pairs.hpp"
#include "eigen/rounding.hpp"

namespace cusk::detail::eigen {

/// A x = lambda M x, and the one judge of its residuals.
template <class T>
class Pencil {
 public:
  /// Checks the operands, and throws in the name of `routine`. Waits.
  static Pencil checked(const linalg::LinearOperator<T>& given, const AnyOperator& mass,
                        std::string_view name_of_m, bool hermitian, std::optional<double> tolerance,
                        std::string_view routine);

  Pencil(const linalg::LinearOperator<T>& given,
         const std::optional<linalg::LinearOperator<T>>& mass, std::string_view name_of_m,
         bool hermitian, double tolerance);

  /// The pencil of `change(A)` and `change(M)`, which give operators of U.
  template <class U = T, class Change>
  Pencil<U> transformed(const Change& change) const {
    std::optional<linalg::LinearOperator<U>> mass;
    if (given_m) mass = change(*given_m);
    Pencil<U> other(change(given_a), mass, name_of_m_, is_hermitian, tol);
    other.residual_slack = residual_slack;
    return other;
  }

  /// Nothing for a function without `rmatvec`.
  std::optional<Pencil> adjoint() const;

  int64_t size() const { return given_a.shape(0); }
  Device device() const { return given_a.device(); }
  bool has_entries() const;

  /// Of a vector, or of its two parts. Waits.
  double norm(const Array<T>& v) const;

  /// The same with M's diagonal for weights. Waits.
  double weighted_norm(const Array<T>& block) const;

  Array<T> mass_times(const Array<T>& block) const { return m ? apply_to_each(*m, block) : block; }

  /// Fills a vector at random, so that a light row has as large a share of its norm as a heavy one.
  void fill_start(const Array<T>& v, int64_t seed) const;

  /// A x - value M x, for a vector from Pairs::parts_of, and M x.
  std::pair<Array<T>, Array<T>> residual(const Array<T>& x, Eigenvalue value) const;

  /// Fills in the residuals and the verdicts. Waits.
  void judge_residuals(Pairs<T>& pairs) const { judge(pairs, nullptr); }

  /// Also the errors, as the residuals bound them in a Hermitian problem. Waits.
  void judge(Pairs<T>& pairs) const { judge(pairs, &pairs.errors); }

  /// The smallest of A's rows against M's, zeros aside. Waits.
  double least_row() const;

  /// The size of the terms that sum to the eigenvalue of a unit vector x, and at least least_row().
  /// Rounding A's entries may change that value by epsilon times as much. Waits.
  double terms_of(const Array<T>& x) const;

  [[noreturn]] void refuse_mass() const;

  linalg::LinearOperator<T> given_a;
  std::optional<linalg::LinearOperator<T>> given_m;
  FastOperator a;
  FastOperator exact_a;  ///< For residuals and eigenvalues: see with_exact_sums.
  std::optional<FastOperator> m;

  /// The matrix of the inner product: M, or its diagonal if the problem is not Hermitian.
  std::optional<FastOperator> inner;

  std::optional<Array<double>> masses;  ///< M's diagonal.
  bool has_massless_rows = false;
  bool is_hermitian;
  double tol;

  /// A's usual row against M's. Unlike a norm, it takes no notice of penalty rows.
  double scale = 0;

  /// Residuals may be so many times larger than usual, in a search whose vectors will be replaced.
  double residual_slack = 1;

 private:
  void judge(Pairs<T>& pairs, std::vector<double>* errors) const;
  const Array<double>& rows_of_a() const;

  std::string name_of_m_;
  VectorScratch scratch_;

  // Most searches need neither.
  mutable std::optional<Array<double>> rows_of_a_;
  mutable std::optional<double> least_row_;
};

/// The entries of a matrix, sparse or dense.
template <class T>
csr::Matrix entries_of(const linalg::LinearOperator<T>& a) {
  return a.implementation().matrix()->entries();
}

template <class T>
linalg::LinearOperator<T> operator_of(const csr::Matrix& entries) {
  return {Unchecked{}, sparse_operator(entries)};
}

/// A matrix in a wider scalar type.
template <class U, class T>
linalg::LinearOperator<U> widened(const linalg::LinearOperator<T>& a) {
  const csr::Matrix entries = entries_of(a);
  return operator_of<U>(csr::astype(entries, dtype_of<U>(), entries.index_type()));
}

/// Throws for a shape that is not square, or an entry that is not finite. Waits.
template <class T>
void require_finite_square(const linalg::LinearOperator<T>& a, std::string_view routine);
template <class T>
void require_finite_entries(const linalg::LinearOperator<T>& a, std::string_view name);

template <class T>
double tolerance_or_usual(std::optional<double> tol);

}  // namespace cusk::detail::eigen
