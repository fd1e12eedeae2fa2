// Singular triplets from the eigenvectors of A^H A. That squares the condition number, so where it
// falls short they come from those of [0 A; A^H 0], which takes about twice the products.

#include <cusk/dense.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/linalg/spectra.hpp>
#include <cusk/sparse.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "eigen/gram_schmidt.hpp"
#include "eigen/search.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::LinearOperator;
using linalg::Status;
using linalg::Which;

// Takes out of each vector of the block what A does not annihilate. Returns the number of products.
template <class T>
int64_t project_on_null_space(const LinearOperator<T>& a, const Array<T>& block) {
  constexpr int most_passes = 8;
  linalg::Solver<T> solver(a, {.method = linalg::Method::lsqr, .rtol = std::sqrt(epsilon_of<T>)});
  const auto image = empty<T>(a.shape(0), a.device());
  const double rounding = epsilon_of<T> * usual_row<T>(FastOperator(a, false));
  int64_t products = 0;
  for (int64_t i = 0; i < block.shape(0); ++i) {
    const Array<T> x = block(i);
    double before = HUGE_VAL;
    for (int pass = 0; pass < most_passes; ++pass) {
      a.matvec(x, image);
      const double left = norm(image).item();
      if (!(left > rounding * norm(x).item() && left < std::exchange(before, left) / 2)) break;
      const auto part = zeros_like(x);
      products += 2 * solver.solve(image, part).iterations;
      x -= part;
    }
  }
  return products;
}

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
    auto found = judged(linalg::qr(times(a_, v)).q, v, normal.report);
    if (found.report.status != Status::stagnated) return found;
    const int64_t zeros = is_largest_ ? 0 : count_zeros(found);
    if (zeros > 0) {
      const auto mended = with_null_vectors(found, zeros, normal.report);
      if (mended.report.converged()) return mended;
      if (rows() > columns()) found = mended;
    }
    return is_largest_ || matrix_of(given_) ? from_augmented(found, zeros) : found;
  }

 private:
  int64_t rows() const { return a_.shape()[0]; }
  int64_t columns() const { return a_.shape()[1]; }

  static std::optional<csr::Matrix> matrix_of(const LinearOperator<T>& a) {
    const auto matrix = a.implementation().matrix();
    return matrix ? std::optional(matrix->entries()) : std::nullopt;
  }

  static Array<T> times(const FastOperator& a, const Array<T>& columns) {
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
      return {Unchecked{}, sparse_operator(csr::bmat({{std::nullopt, matrix_of(given_)},
                                                      {matrix_of(given_adjoint_), std::nullopt}}))};
    }
    const auto apply = [this](const Array<const T>& x, const Array<T>& y) {
      a_.apply(x(slice(rows(), none)), y(slice(rows())));
      adjoint_.apply(x(slice(rows())), y(slice(rows(), none)));
    };
    return {{rows() + columns(), rows() + columns()}, apply, {.device = a_.device()}};
  }

  // The smallest values that cannot be told from zero.
  int64_t count_zeros(const linalg::SingularTriplets<T>& found) const {
    const auto s = found.s.to_vector();
    int64_t kept = k_;
    while (kept > 0 && s[kept - 1] <= found.report.residuals[kept - 1]) --kept;
    return k_ - kept;
  }

  // Where s is zero, A v says nothing of u, which may be any null vector of the adjoint.
  linalg::SingularTriplets<T> with_null_vectors(const linalg::SingularTriplets<T>& found,
                                                int64_t zeros, linalg::EigenReport report) const {
    const Array<T> left = random_block<T>(zeros, rows(), a_.device(), 1);
    const Array<T> right = Array<T>(conj(found.vh(slice(k_ - zeros, none)))).copy();
    report.products += project_on_null_space(given_adjoint_, left);
    report.products += project_on_null_space(given_, right);
    const Slice others = slice(k_ - zeros);
    return judged(joined(left.transpose(), found.u(slice(), others)),
                  joined(right.transpose(), Array<T>(conj(found.vh(others))).transpose()), report);
  }

  // Orthonormal columns that span both sets.
  static Array<T> joined(const Array<T>& first, const Array<T>& second) {
    return linalg::qr(concatenate<T>({first, second}, 1)).q;
  }

  linalg::SingularTriplets<T> from_augmented(const linalg::SingularTriplets<T>& first,
                                             int64_t zeros) const {
    linalg::EigsOptions options = options_;
    if (options.ncv) *options.ncv *= 2;
    int64_t sought = k_;
    int64_t count = k_;
    if (!is_largest_ && rows() == columns()) {
      options.which = Which::smallest_magnitude;
      count = 2 * k_;
    } else if (!is_largest_) {
      // Each extra row adds an eigenvalue of zero, so it looks upwards from above those.
      count = sought = k_ - zeros;
      if (sought == 0) return first;
      const double least = first.s(sought - 1).item() - first.report.residuals[sought - 1];
      if (!(least > 0)) return first;
      options.sigma = least / 2;
      options.which = Which::largest;
    }
    auto [values, vectors, report] = eigsh(augmented_operator(), count, options);
    if (report.status == Status::not_finite) return first;
    report.iterations += first.report.iterations;
    report.products += first.report.products;
    const auto span_of = [sought](const Array<T>& half) {
      return linalg::svd(half, {.full_matrices = false}).u(slice(), slice(sought));
    };
    const Array<T> u = span_of(vectors(slice(rows())));
    const Array<T> v = span_of(vectors(slice(rows(), none)));
    if (sought == k_) return judged(u, v, report);
    const Slice nulls = slice(sought, none);
    return judged(joined(first.u(slice(), nulls), u),
                  joined(Array<T>(conj(first.vh(nulls))).transpose(), v), report);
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
    const double least_allowed = roundings * epsilon_of<T> * usual_row<T>(a_);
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
  FastOperator a_, adjoint_;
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
