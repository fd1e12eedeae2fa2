#include "eigen/penalty_rows.hpp"

#include <cusk/dense.hpp>
#include <cusk/sparse.hpp>

#include "base/scalars.hpp"
#include "eigen/error_estimate.hpp"
#include "eigen/krylov_schur.hpp"
#include "eigen/policy.hpp"

namespace cusk::detail::eigen {
namespace {

template <class T>
class PenaltyRows {
 public:
  explicit PenaltyRows(const Pencil<T>& pencil)
      : pencil_(pencil), diagonal_(csr::diagonal(entries_of(pencil.given_a), 0)) {
    const Array<T> values = pencil.masses ? Array<T>(diagonal_ / *pencil.masses) : diagonal_;
    const Array<double> row_sums(csr::norm(entries_of(pencil.given_a), {.ord = 1, .axis = 1}));
    is_penalty_ = eval(abs(diagonal_) > swamping_ratio * (row_sums - abs(diagonal_)) &&
                       abs(values) > swamping_ratio * pencil.scale);
    others_ = flatnonzero(!is_penalty_);
    for (const T value : take(values, flatnonzero(is_penalty_)).to_vector()) {
      values_.emplace_back(value);
    }
  }

  /// Roughly the penalty rows' eigenvalues.
  const std::vector<Eigenvalue>& values() const { return values_; }

  /// The pencil without the penalty rows and their columns.
  Pencil<T> of_other_rows() const {
    return pencil_.transformed([this](const linalg::LinearOperator<T>& a) {
      const sparse::Csr<T, int64_t> all(
          csr::astype(entries_of(a), dtype_of<T>(), dtype_of<int64_t>()));
      return linalg::LinearOperator<T>(sparse::submatrix(all, others_, others_));
    });
  }

  /// Turns that pencil's pairs into the whole one's.
  void extend(Pairs<T>& pairs) const {
    const auto in_all_rows = [&](const Array<T>& block) {
      auto whole = zeros<T>({pairs.size(), pencil_.size()}, pencil_.device());
      for (int64_t i = 0; i < pairs.size(); ++i) put(whole(i), others_, block(i));
      return whole;
    };
    const Pairs<T> before = pairs;
    pairs.vectors = in_all_rows(before.vectors);
    if (before.imaginary_parts) pairs.imaginary_parts = in_all_rows(*before.imaginary_parts);
    for (int64_t i = 0; i < pairs.size(); ++i) {
      const Array<T> x = pairs.parts_of(i);
      // Each Jacobi step leaves a millionth of the penalty rows' residual at most.
      for (int step = 0; step < 2; ++step) {
        x -= where(is_penalty_, pencil_.residual(x, pairs.values[i]).first / diagonal_, T(0));
      }
      pairs.vectors(i) = x(0);
      if (pairs.imaginary_parts) (*pairs.imaginary_parts)(i) = x(1);
    }
    pencil_.judge(pairs);
    for (int64_t i = 0; i < pairs.size() && !pencil_.is_hermitian; ++i) {
      // An error is the residual times a condition number, which the extension hardly changes.
      const double least = epsilon_of<T> * std::abs(pairs.values[i]);
      const double enlargement = pairs.residuals[i] / std::max(before.residuals[i], least);
      pairs.errors[i] = std::max(pairs.errors[i], before.errors[i] * std::max(enlargement, 1.0));
    }
  }

 private:
  const Pencil<T>& pencil_;
  Array<T> diagonal_;
  Array<bool> is_penalty_;
  Array<int64_t> others_;
  std::vector<Eigenvalue> values_;
};

}  // namespace

template <class T>
std::optional<Finding<T>> search_beside_penalty_rows(const Pencil<T>& pencil, Request<T> request) {
  const PenaltyRows<T> rows(pencil);
  const Score score = score_for<T>(request.which);
  const int64_t wanted =
      std::ranges::count_if(rows.values(), [&](Eigenvalue value) { return score(value) > 0; });
  const int64_t others = pencil.size() - std::ssize(rows.values());
  if (rows.values().empty() || wanted >= request.k || request.k - wanted > others) {
    return std::nullopt;
  }
  request.start.reset();
  Request<T> ordinary = request;
  ordinary.k -= wanted;
  ordinary.ncv = std::min(request.ncv, others);
  Finding<T> found = find(rows.of_other_rows(), ordinary, {});
  if (!found.report.converged()) return std::nullopt;

  // The two kinds must lie far apart, for their order and for the Jacobi steps.
  const auto size = [](Eigenvalue value) { return std::abs(value); };
  if (swamping_ratio * size(std::ranges::max(found.pairs.values, {}, size)) >
      size(std::ranges::min(rows.values(), {}, size))) {
    return std::nullopt;
  }
  rows.extend(found.pairs);
  conclude(pencil, found);
  if (!found.report.converged()) return std::nullopt;
  found.report.method += ", apart from the penalty rows";
  if (wanted == 0) return found;

  request.k = wanted;
  const Finding<T> huge = find(pencil, request, {});
  if (!huge.is_resolved) return std::nullopt;
  found.add_work(huge.report);
  found.pairs = huge.pairs.followed_by(found.pairs);
  return found;
}

template std::optional<Finding<double>> search_beside_penalty_rows(const Pencil<double>&,
                                                                   Request<double>);
template std::optional<Finding<std::complex<double>>> search_beside_penalty_rows(
    const Pencil<std::complex<double>>&, Request<std::complex<double>>);

}  // namespace cusk::detail::eigen
