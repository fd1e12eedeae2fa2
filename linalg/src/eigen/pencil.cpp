#include "eigen/pencil.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/linalg/error.hpp>

#include "eigen/gram_schmidt.hpp"
#include "krylov/iteration.hpp"
#include "operator/vector_kernels.hpp"
#include "solver/choice.hpp"
#include "solver/diagnosis.hpp"
#include "solver/validation.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
void require_hermitian(const linalg::LinearOperator<T>& a, std::string_view name,
                       std::string_view routine, std::string_view advice) {
  if (auto asymmetry = explain_asymmetry(a.implementation(), routine, name)) {
    throw linalg::LinAlgError(asymmetry->append(advice));
  }
}

template <class T>
linalg::LinearOperator<T> checked(const linalg::LinearOperator<T>& a, bool is_hermitian,
                                  std::string_view routine) {
  require_finite_square(a, routine);
  if (is_hermitian) require_hermitian(a, "A", routine, "; try eigs");
  return a;
}

}  // namespace

template <class T>
void require_finite_entries(const linalg::LinearOperator<T>& a, std::string_view name) {
  forbid_in_recording("an iteration");
  require_one_process(a.implementation(), name);
  const auto matrix = a.implementation().matrix();
  if (const auto entry = matrix ? matrix->find_non_finite() : std::nullopt) {
    throw ValueError(fmt::format("{}[{}, {}] is NaN or infinite", name, entry->row, entry->column));
  }
}

template <class T>
void require_finite_square(const linalg::LinearOperator<T>& a, std::string_view routine) {
  if (!a.implementation().is_square()) {
    throw ShapeError(
        fmt::format("{} needs a square matrix, not shape {}", routine, to_string(a.shape())));
  }
  require_finite_entries(a, "A");
}

template <class T>
double tolerance_or_usual(std::optional<double> tol) {
  require_not_negative("tol", tol.value_or(0));
  return tol.value_or(sizeof(Real<T>) == 4 ? 1e-5 : 1e-8);
}

template <class T>
Pairs<T> Pairs<T>::selected(const std::vector<int64_t>& places) const {
  const auto rows_of = [&](const Array<T>& block) {
    auto rows = empty<T>({std::ssize(places), block.shape(1)}, block.device());
    for (int64_t i = 0; i < rows.shape(0); ++i) rows(i) = block(places[i]);
    return rows;
  };
  Pairs some{.vectors = rows_of(vectors)};
  if (imaginary_parts) some.imaginary_parts = rows_of(*imaginary_parts);
  for (const int64_t i : places) {
    some.values.push_back(values[i]);
    some.residuals.push_back(residuals[i]);
    some.have_converged.push_back(have_converged[i]);
  }
  return some;
}

template <class T>
Pencil<T>::Pencil(const linalg::LinearOperator<T>& given, const AnyOperator& mass,
                  std::string_view name_of_m, bool hermitian, std::optional<double> tolerance,
                  std::string_view routine)
    : given_a(checked(given, hermitian, routine)),
      given_m(operator_beside(given, mass, name_of_m)),
      a(given),
      is_hermitian(hermitian),
      tol(tolerance_or_usual<T>(tolerance)),
      scale(usual_row(a)),
      name_of_m_(name_of_m),
      scratch_(given.device(), given.shape(0)) {
  if (!given_m) return;
  require_finite_entries(*given_m, name_of_m);
  require_hermitian(*given_m, name_of_m, routine, "");
  const auto entries = given_m->implementation().matrix();
  if (entries && survey_diagonal<T>(entries->entries()).not_positive) refuse_mass();
  m.emplace(*given_m);
  const double of_m = usual_row(*m);
  if (of_m > 0) scale /= of_m;
}

template <class T>
void Pencil<T>::refuse_mass() const {
  throw linalg::LinAlgError(name_of_m_ + " is not positive definite");
}

template <class T>
double Pencil<T>::norm(const Array<T>& v) const {
  return norm_of<T>(scratch_, v);
}

template <class T>
void Pencil<T>::judge(Pairs<T>& pairs) const {
  const int64_t parts = pairs.imaginary_parts ? 2 : 1;
  const auto x = empty<T>({parts, size()}, device());
  const auto norm_of_parts = [&](const Array<T>& block) {
    return std::hypot(norm(block(0)), parts == 2 ? norm(block(1)) : 0);
  };
  pairs.residuals.clear();
  pairs.have_converged.clear();
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const Eigenvalue value = pairs.values[i];
    x(0) = pairs.vectors(i);
    if (parts == 2) x(1) = (*pairs.imaginary_parts)(i);
    const Array<T> mx = mass_times(x);
    const Array<T> r = apply_to_each(a, x);
    if constexpr (is_complex<T>) {
      add_multiple(r, -value, mx, r);
    } else {
      add_multiple(r, -value.real(), mx, r);
      if (parts == 2) add_multiple(r(0), value.imag(), mx(1), r(0));
      if (parts == 2) add_multiple(r(1), -value.imag(), mx(0), r(1));
    }
    const double length = norm_of_parts(mx);
    pairs.residuals.push_back(norm_of_parts(r) / length);
    double allowed = tol * std::abs(value) + roundings * epsilon_of<T> * scale;
    if (!(pairs.residuals.back() <= allowed)) {
      allowed = std::max(allowed, rounding_in_product(a, x) / length);
    }
    pairs.have_converged.push_back(pairs.residuals.back() <= allowed && std::isfinite(allowed));
  }
}

template <class T>
HermitianPairs<T> hermitian_result(const Finding<T>& found) {
  std::vector<Real<T>> values;
  values.reserve(found.pairs.size());
  for (const Eigenvalue value : found.pairs.values) {
    values.push_back(static_cast<Real<T>>(value.real()));
  }
  const Array<T>& vectors = found.pairs.vectors;
  HermitianPairs<T> result{asarray(values, vectors.device()), vectors.transpose().copy(),
                           found.report};
  complete(result.report, found.pairs.values, found.pairs.residuals);
  return result;
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template struct Pairs<T>;                                                                 \
  template class Pencil<T>;                                                                 \
  template void require_finite_square(const linalg::LinearOperator<T>&, std::string_view);  \
  template void require_finite_entries(const linalg::LinearOperator<T>&, std::string_view); \
  template double tolerance_or_usual<T>(std::optional<double>);                             \
  template HermitianPairs<T> hermitian_result(const Finding<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
