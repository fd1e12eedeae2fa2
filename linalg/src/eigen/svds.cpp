// Singular triplets from the eigenvectors of A^H A. That squares the condition number, so where it
// falls short they come from those of [0 A; A^H 0], which takes about twice the products.

#include <cusk/dense.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/spectra.hpp>
#include <cusk/sparse.hpp>

#include "eigen/gram_schmidt.hpp"
#include "eigen/search.hpp"
#include "krylov/iteration.hpp"
#include "solver/validation.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::LinearOperator;
using linalg::Status;
using linalg::Which;

// A has no more columns than rows.
template <class T>
class Triplets {
 public:
  Triplets(const LinearOperator<T>& a, const LinearOperator<T>& adjoint, int64_t k,
           const linalg::SvdsOptions& options)
      : given_(a),
        given_adjoint_(adjoint),
        a_(a),
        adjoint_(adjoint),
        k_(k),
        tol_(tolerance_or_usual<T>(options.tol)),
        is_largest_(options.which == Which::largest || options.which == Which::largest_magnitude),
        options_{.which = is_largest_ ? Which::largest : Which::smallest,
                 .ncv = options.ncv,
                 .maxiter = options.maxiter,
                 .tol = tol_ / 2} {}

  linalg::SingularTriplets<T> find() const {
    const HermitianPairs<T> normal = eigsh(normal_operator(), k_, options_);
    if (normal.report.status == Status::not_finite) {
      return {full<T>({rows(), k_}, normal.eigenvalues(0).item(), a_.device()), normal.eigenvalues,
              normal.eigenvectors.transpose().copy(), normal.report};
    }
    const Array<T> v = normal.eigenvectors;
    auto first = judged(linalg::qr(times(a_, v)).q, v, normal.report);
    if (first.report.status != Status::stagnated || !(is_largest_ || matrix_of(given_))) {
      return first;
    }

    linalg::EigsOptions both = options_;
    if (both.ncv) *both.ncv *= 2;
    int64_t count = k_;
    if (!is_largest_ && rows() == columns()) {
      both.which = Which::smallest_magnitude;
      count = 2 * k_;
    } else if (!is_largest_) {
      // Each extra row adds an eigenvalue of zero, so it looks upwards from above those.
      const double least = first.s(-1).item() - first.report.residuals.back();
      if (!(least > 0)) return first;
      both.sigma = least / 2;
      both.which = Which::largest;
    }
    auto [values, vectors, report] = eigsh(augmented_operator(), count, both);
    if (report.status == Status::not_finite) return first;
    report.iterations += first.report.iterations;
    report.products += first.report.products;
    const auto span_of = [&](const Array<T>& half) {
      return linalg::svd(half, {.full_matrices = false}).u(slice(), slice(k_));
    };
    return judged(span_of(vectors(slice(rows()))), span_of(vectors(slice(rows(), none))), report);
  }

 private:
  int64_t rows() const { return a_.shape()[0]; }
  int64_t columns() const { return a_.shape()[1]; }

  static std::optional<csr::Matrix> matrix_of(const LinearOperator<T>& a) {
    const auto matrix = a.implementation().matrix();
    return matrix ? std::optional(matrix->entries()) : std::nullopt;
  }

  static Array<T> times(const FastOperator<T>& a, const Array<T>& columns) {
    return apply_to_each(a, columns.transpose().copy()).transpose();
  }

  // The smallest need its entries, to invert it.
  LinearOperator<T> normal_operator() const {
    if (const auto matrix = is_largest_ ? std::nullopt : matrix_of(given_)) {
      const sparse::Csr<T, int64_t> wide(csr::astype(*matrix, dtype_of<T>(), csr::int64));
      return matmul(wide.adjoint(), wide);
    }
    const auto between = empty<T>(rows(), a_.device());
    const auto apply = [this, between](const Array<const T>& x, const Array<T>& y) {
      a_.apply(x, between);
      adjoint_.apply(between, y);
    };
    return {{columns(), columns()}, apply, {.device = a_.device()}};
  }

  LinearOperator<T> augmented_operator() const {
    if (!is_largest_) {
      return {Unchecked{},
              sparse_operator<T>(csr::bmat(
                  {{std::nullopt, matrix_of(given_)}, {matrix_of(given_adjoint_), std::nullopt}}))};
    }
    const auto apply = [this](const Array<const T>& x, const Array<T>& y) {
      a_.apply(x(slice(rows(), none)), y(slice(rows())));
      adjoint_.apply(x(slice(rows())), y(slice(rows(), none)));
    };
    return {{rows() + columns(), rows() + columns()}, apply, {.device = a_.device()}};
  }

  // The best triplets between two orthonormal sets of columns.
  linalg::SingularTriplets<T> judged(const Array<T>& left, const Array<T>& right,
                                     linalg::EigenReport report) const {
    const auto [x, values, yh] = linalg::svd(gram(left.transpose(), times(a_, right).transpose()));
    const Array<T> u = combine(left.transpose(), x);
    const Array<T> v = combine(right.transpose(), adjoint_of(yh));
    const Array<T> av = apply_to_each(a_, v);
    const Array<T> ahu = apply_to_each(adjoint_, u);
    const std::vector<double> s = values.to_vector();
    const double least_allowed = roundings * epsilon_of<T> * usual_row(a_);
    bool has_converged = true;
    std::vector<double> residuals;
    for (int64_t i = 0; i < k_; ++i) {
      add_multiple<T>(av(i), -s[i], u(i), av(i));
      add_multiple<T>(ahu(i), -s[i], v(i), ahu(i));
      residuals.push_back(std::max(norm(av(i)).item(), norm(ahu(i)).item()));
      const double allowed =
          tol_ * s[i] + std::max({least_allowed, rounding_in_product(a_, v(i, newaxis)),
                                  rounding_in_product(adjoint_, u(i, newaxis))});
      has_converged = has_converged && residuals[i] <= allowed;
    }
    if (report.converged() && !has_converged) {
      report.status = Status::stagnated;
      report.reason =
          "the true residuals stay above the tolerance, because these singular values are too "
          "small beside the largest; raise tol";
    }
    complete(report, {s.begin(), s.end()}, residuals, residuals);
    return {u.transpose().copy(), Array<Real<T>>(astype<Real<T>>(values)).to(a_.device()), conj(v),
            report};
  }

  const LinearOperator<T>&given_, &given_adjoint_;
  FastOperator<T> a_, adjoint_;
  int64_t k_;
  double tol_;
  bool is_largest_;
  linalg::EigsOptions options_;
};

}  // namespace

template <class T>
linalg::SingularTriplets<T> svds(const LinearOperator<T>& a, int64_t k,
                                 const linalg::SvdsOptions& options) {
  require_finite_entries(a, "A");
  require_within("k", k, 1, std::min(a.shape(0), a.shape(1)));
  if (options.which > Which::smallest) throw ValueError("singular values have no imaginary parts");
  const LinearOperator<T> adjoint = a.adjoint();
  if (a.shape(0) >= a.shape(1)) return Triplets<T>(a, adjoint, k, options).find();
  const auto [v, s, uh, report] = Triplets<T>(adjoint, a, k, options).find();
  return {conj(uh.transpose()), s, conj(v.transpose()), report};
}

#define CUSK_INSTANTIATE(T)                                                    \
  template linalg::SingularTriplets<T> svds(const LinearOperator<T>&, int64_t, \
                                            const linalg::SvdsOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
