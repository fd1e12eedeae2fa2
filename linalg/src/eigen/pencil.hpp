#pragma once

#include <complex>
#include <optional>
#include <vector>

#include <cusk/linalg/eigen.hpp>

#include "eigen/rounding.hpp"
#include "operator/vector_scratch.hpp"

namespace cusk::detail::eigen {

using Eigenvalue = std::complex<double>;

/// Approximate eigenpairs, with the verdict on each.
template <class T>
struct Pairs {
  std::vector<Eigenvalue> values{};
  Array<T> vectors{};

  /// If T is real and the problem is not symmetric.
  std::optional<Array<T>> imaginary_parts{};

  std::vector<double> residuals{};
  std::vector<bool> have_converged{};

  int64_t size() const { return std::ssize(values); }
  bool all_have_converged() const { return std::ranges::count(have_converged, false) == 0; }
  Pairs selected(const std::vector<int64_t>& places) const;
};

/// Pairs, and how the search for them ended.
template <class T>
struct Finding {
  Pairs<T> pairs;
  linalg::EigenReport report;
};

/// A x = lambda M x, and the one judge of its solutions.
template <class T>
class Pencil {
 public:
  /// Checks the operands, and throws in the name of `routine`. Waits.
  Pencil(const linalg::LinearOperator<T>& given, const AnyOperator& mass,
         std::string_view name_of_m, bool hermitian, std::optional<double> tolerance,
         std::string_view routine);

  int64_t size() const { return given_a.shape(0); }
  Device device() const { return given_a.device(); }
  double norm(const Array<T>& v) const;

  Array<T> mass_times(const Array<T>& block) const { return m ? apply_to_each(*m, block) : block; }

  /// Fills in the residuals and the verdicts. Waits.
  void judge(Pairs<T>& pairs) const;

  [[noreturn]] void refuse_mass() const;

  linalg::LinearOperator<T> given_a;
  std::optional<linalg::LinearOperator<T>> given_m;
  FastOperator<T> a;
  std::optional<FastOperator<T>> m;
  bool is_hermitian;
  double tol;

  /// A's usual row against M's. Unlike a norm, it takes no notice of penalty rows.
  double scale = 0;

 private:
  std::string name_of_m_;
  VectorScratch scratch_;
};

/// Throws for a shape that is not square, or an entry that is not finite. Waits.
template <class T>
void require_finite_square(const linalg::LinearOperator<T>& a, std::string_view routine);
template <class T>
void require_finite_entries(const linalg::LinearOperator<T>& a, std::string_view name);

template <class T>
double tolerance_or_usual(std::optional<double> tol);

template <class T>
HermitianPairs<T> hermitian_result(const Finding<T>& found);

}  // namespace cusk::detail::eigen
