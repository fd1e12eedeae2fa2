#include "eigen/pencil.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/internal/matrix_info.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/linalg/error.hpp>
#include <cusk/sparse/reductions.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "base/vector_kernels.hpp"
#include "eigen/blocks.hpp"
#include "eigen/gram_schmidt.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
void require_hermitian(const linalg::LinearOperator<T>& a, std::string_view name,
                       std::string_view routine, std::string_view advice) {
  if (auto asymmetry = explain_asymmetry(a.implementation(), routine, name)) {
    throw linalg::LinAlgError(asymmetry->append(advice));
  }
}

// A semidefinite matrix has no negative entry on its diagonal, and a zero only in a row of zeros.
template <class T>
bool may_be_semidefinite(const csr::Matrix& m) {
  const Array<Real<T>> diagonal = real(Array<T>(csr::diagonal(m, 0)));
  const Array<Real<T>> rows(csr::norm(m, {.ord = 1, .axis = 1}));
  return all(logical_or(diagonal > 0, rows == 0)).item();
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
Pencil<T> Pencil<T>::checked(const linalg::LinearOperator<T>& given, const AnyOperator& mass,
                             std::string_view name_of_m, bool hermitian,
                             std::optional<double> tolerance, std::string_view routine) {
  require_finite_square(given, routine);
  if (hermitian) require_hermitian(given, "A", routine, "; try eigs");
  const auto m = operator_beside(given, mass, name_of_m);
  if (m) {
    require_finite_entries(*m, name_of_m);
    require_hermitian(*m, name_of_m, routine, "");
  }
  Pencil pencil(given, m, name_of_m, hermitian, tolerance_or_usual<T>(tolerance));
  const auto matrix = m ? m->implementation().matrix() : nullptr;
  if (matrix && !may_be_semidefinite<T>(matrix->entries())) pencil.refuse_mass();
  return pencil;
}

template <class T>
Pencil<T>::Pencil(const linalg::LinearOperator<T>& given,
                  const std::optional<linalg::LinearOperator<T>>& mass, std::string_view name_of_m,
                  bool hermitian, double tolerance)
    : given_a(given),
      given_m(mass),
      a(given),
      exact_a(with_exact_sums(given)),
      is_hermitian(hermitian),
      tol(tolerance),
      name_of_m_(name_of_m),
      scratch_(given.device(), given.shape(0)) {
  if (!mass) {
    scale = usual_row<T>(a);
    return;
  }
  inner = m.emplace(*mass);
  masses = row_sizes(*mass);
  const int64_t massless = count_nonzero(*masses == 0).item();
  if (massless > 0 && massless == size()) refuse_mass();
  has_massless_rows = massless > 0;
  scale = usual_size<double>(rows_of_a() / *masses);
  if (hermitian) return;
  const auto weigh = [weights = Array<T>(astype<T>(*masses))](const Vector& x, const Vector& y) {
    multiply_elements(weights, x, y);
  };
  inner.emplace(given.shape(), dtype_of<T>(), device(), weigh, false);
}

template <class T>
std::optional<Pencil<T>> Pencil<T>::adjoint() const {
  const auto of_a = given_a.implementation().adjoint();
  if (!of_a) return std::nullopt;
  // M is Hermitian, unless its entries were balanced.
  const bool may_differ = given_m && given_m->implementation().as_sparse() != nullptr;
  Pencil other({Unchecked{}, of_a}, may_differ ? given_m->adjoint() : given_m, name_of_m_,
               is_hermitian, tol);
  other.residual_slack = residual_slack;
  return other;
}

template <class T>
bool Pencil<T>::has_entries() const {
  return given_a.implementation().matrix() && (!given_m || given_m->implementation().matrix());
}

template <class T>
void Pencil<T>::refuse_mass() const {
  throw linalg::LinAlgError(name_of_m_ + " is not positive definite");
}

template <class T>
double Pencil<T>::norm(const Array<T>& v) const {
  if (v.size() == size()) return norm_of(scratch_, v);
  return std::hypot(norm(v(0)), norm(v(1)));
}

template <class T>
double Pencil<T>::weighted_norm(const Array<T>& block) const {
  return masses ? cusk::norm(block * sqrt(*masses)).item() : norm(block);
}

template <class T>
void Pencil<T>::fill_start(const Array<T>& v, int64_t seed) const {
  fill_at_random(v, seed);
  if (masses) v.assign(astype<T>(v * where(*masses > 0, 1 / sqrt(*masses), 0.0)));
}

template <class T>
const Array<double>& Pencil<T>::rows_of_a() const {
  if (!rows_of_a_) rows_of_a_ = row_sizes(given_a);
  return *rows_of_a_;
}

template <class T>
double Pencil<T>::least_row() const {
  if (!least_row_) {
    const Array<double> ratios = masses ? eval(rows_of_a() / *masses) : rows_of_a();
    const double least = min(where(ratios > 0, ratios, HUGE_VAL)).item();
    least_row_ = std::isfinite(least) ? least : 1;
  }
  return *least_row_;
}

template <class T>
double Pencil<T>::terms_of(const Array<T>& x) const {
  return std::max(sum(rows_of_a() * abs(x) * abs(x)).item(), least_row());
}

template <class T>
std::pair<Array<T>, Array<T>> Pencil<T>::residual(const Array<T>& x, Eigenvalue value) const {
  const Array<T> mx = mass_times(x);
  const Array<T> r = apply_to_each(exact_a, x);
  add_multiple(r, -narrowed<T>(value), mx, r);
  if (x.shape(0) == 2) {
    add_multiple<T>(r(0), value.imag(), mx(1), r(0));
    add_multiple<T>(r(1), -value.imag(), mx(0), r(1));
  }
  return {r, mx};
}

template <class T>
void Pencil<T>::judge(Pairs<T>& pairs, std::vector<double>* errors) const {
  double largest = 0;
  for (const Eigenvalue value : pairs.values) largest = std::max(largest, std::abs(value));
  pairs.residuals.resize(pairs.size());
  pairs.have_converged.resize(pairs.size());
  if (errors != nullptr) errors->resize(pairs.size());
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const Array<T> x = pairs.parts_of(i);
    const auto [r, mx] = residual(x, pairs.values[i]);
    const double length = norm(mx);
    const double left = pairs.residuals[i] = norm(r) / length;
    double allowed = tol * std::abs(pairs.values[i]) + roundings * epsilon_of<T> * scale;
    if (!(left <= allowed)) {
      const double in_m = m ? std::abs(pairs.values[i]) * rounding_in_product(*m, x) : 0;
      allowed = std::max(allowed, (rounding_in_product(a, x) + in_m) / length);
    }
    pairs.have_converged[i] = left / residual_slack <= allowed && std::isfinite(allowed);
    if (errors == nullptr) continue;
    (*errors)[i] = left;
    if (!masses || left == 0) continue;
    // The bound is |r| in the norm of M's inverse. A light row counts with the mass that would
    // change A - lambda M no more than a rounding does.
    const double share = epsilon_of<T> / std::max(largest, epsilon_of<T> * scale);
    (*errors)[i] = cusk::norm(r / sqrt(*masses + share * rows_of_a())).item();
  }
}

#define CUSK_INSTANTIATE(T)                                                                 \
  template class Pencil<T>;                                                                 \
  template void require_finite_square(const linalg::LinearOperator<T>&, std::string_view);  \
  template void require_finite_entries(const linalg::LinearOperator<T>&, std::string_view); \
  template double tolerance_or_usual<T>(std::optional<double>);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
