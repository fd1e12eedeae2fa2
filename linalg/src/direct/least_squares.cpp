#include "direct/least_squares.hpp"

#include <numeric>

#include <cusk/dense.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/sparse.hpp>

#include "base/scalars.hpp"

namespace cusk::detail::direct {
namespace {

template <class W>
struct FitInDouble {
  RefinedSolution<W> solution;
  bool has_dependent_columns;
  Device factored_on;
};

// b - A x, in twice the precision.
template <class W>
Array<W> residual_of(const sparse::Csr<W>& a, const Array<const W>& x, const Array<const W>& b) {
  Array<W> r = empty<W>(b.size(), b.device());
  sparse_operator(a.untyped())->residual(ascontiguousarray(x), ascontiguousarray(b), r);
  return r;
}

// A = [B, B C] but for the order of its columns, with B of full rank. The fits are the x with
// [I, C] x = y, where y is the fit to B, so the one of least norm solves that wide system.
template <class W>
class DependentColumns {
 public:
  // `epsilon` is that of A's entries, as they were given.
  DependentColumns(const sparse::Csr<W>& a, double epsilon, std::size_t memory_limit)
      : a_(a),
        epsilon_(epsilon),
        memory_limit_(memory_limit),
        norms_(sparse::norm(a, {.axis = 0})),
        kept_(a.shape(1)) {
    std::iota(kept_.begin(), kept_.end(), 0);
  }

  std::optional<FitInDouble<W>> fit(const Array<const W>& b) {
    while (drops_a_column()) {
      if (dropped_.size() > most_dependent_columns || kept_.empty()) return std::nullopt;
    }
    if (dropped_.empty()) return std::nullopt;
    const sparse::Csr<W> basis = a_(slice(), on_device(kept_));
    AugmentedSystem<W> independent(basis, 0, memory_limit_);
    if (!independent.factor()) return std::nullopt;

    const RefinedSolution<W> y = independent.solve(b);
    residual_ = residual_of<W>(basis, y.x, b);
    const double terms = norm(b).item() + norm(abs(y.x) * norms_(on_device(kept_))).item();
    fits_to_rounding_ = norm(residual_).item() <= 16 * epsilon_ * terms;

    std::vector<sparse::Csr<W>> blocks{sparse::eye<W>(basis.shape(1), a_.device())};
    for (const int64_t j : dropped_) {
      const auto weights = combination_for(j, basis, independent);
      if (!weights) return std::nullopt;
      blocks.push_back(sparse::Csr<W>::from_dense((*weights)(slice(), newaxis)));
    }
    AugmentedSystem<W> shortest(sparse::hstack(blocks), 0, memory_limit_);
    if (!shortest.factor()) return std::nullopt;
    const RefinedSolution<W> x = shortest.solve(y.x);
    const Array<W> error = x.last_correction + shortest.solve(y.last_correction).x;
    const Array<int64_t> places =
        argsort(concatenate<int64_t>({on_device(kept_), on_device(dropped_)}));
    return FitInDouble<W>{RefinedSolution<W>{x.x(places), error(places)}, true,
                          independent.factored_on()};
  }

  bool has_any() { return drops_a_column(); }

 private:
  Array<int64_t> on_device(const std::vector<int64_t>& indices) const {
    return asarray(indices, a_.device());
  }

  // The column with the largest part in a null vector depends on the others.
  bool drops_a_column() {
    const sparse::Csr<W> rest = a_(slice(), on_device(kept_));
    const Array<W> v = AugmentedSystem<W>(rest, 0, memory_limit_).least_singular_vector();
    const Array<double> parts = abs(v) * norms_(on_device(kept_));
    least_singular_value_ = norm(matmul(rest, v)).item() / norm(parts).item();
    // Inverse iteration leaves more than rounding, so combination_for() checks the column again.
    if (!(least_singular_value_ <= std::max(4 * epsilon_, 1e-13))) return false;
    const auto place = kept_.begin() + argmax(parts).item();
    dropped_.push_back(*place);
    kept_.erase(place);
    return true;
  }

  // An F-test of whether a column's leftover is data, as the last digits of a Unix time are. A
  // leftover of rounding errors explains no more of the residual than a random direction does.
  bool carries_signal(const Array<W>& leftover) const {
    constexpr double most_by_chance = 30;
    const auto other_directions = static_cast<double>(a_.shape(0) - std::ssize(kept_) - 1);
    if (fits_to_rounding_ || other_directions < 1) return false;
    const Array<W> direction = leftover / norm(leftover).item();
    const double share =
        std::norm(sum(conj(direction) * residual_).item() / norm(residual_).item());
    return share * other_directions > most_by_chance * (1 - share);
  }

  // The weights with which the basis gives column j to rounding, in its small rows too.
  std::optional<Array<W>> combination_for(int64_t j, const sparse::Csr<W>& basis,
                                          const AugmentedSystem<W>& system) const {
    const Array<W> column = a_(slice(), slice(j, j + 1)).to_dense().reshape({a_.shape(0)});
    const Array<W> weights = system.solve(column).x;
    const Array<double> parts = abs(weights) * norms_(on_device(kept_));
    const double size = std::hypot(norms_(j).item(), norm(parts).item());
    // The second projection removes the rounding of the weights.
    const Array<W> rough = residual_of<W>(basis, weights, column);
    const Array<W> leftover = residual_of<W>(basis, system.solve(rough).x, rough);
    const double distance = norm(leftover).item();
    const bool is_exact = distance <= 0x1p-80 * size;
    if (!is_exact && (!(distance <= 4 * epsilon_ * size) ||
                      least_singular_value_ < least_gap(epsilon_) || carries_signal(leftover))) {
      return std::nullopt;
    }
    const double rounding = is_exact ? 0x1p-64 : 4 * epsilon_;
    // A weight that is only rounding could be huge in the units of a small column.
    Array<W> kept = where(parts > 4 * rounding * size, weights, W(0));
    const Array<double> terms =
        abs(column) + sparse::norm(sparse::scale_columns(basis, kept), {.ord = 1, .axis = 1});
    const Array<double> left = abs(column - matmul(basis, kept));
    if (any(left > std::sqrt(epsilon_) * terms).item()) return std::nullopt;
    // A few heavy rows can hide from the norm that the typical row has more left than rounding.
    const double typical = mean(where(terms > 0, abs(leftover) / terms, 0.0)).item();
    if (!(typical <= 16 * epsilon_)) return std::nullopt;
    return kept;
  }

  sparse::Csr<W> a_;
  double epsilon_;
  std::size_t memory_limit_;
  Array<double> norms_;
  std::vector<int64_t> kept_, dropped_;
  Array<W> residual_;  // Of the fit to the columns that are kept.
  bool fits_to_rounding_ = false;
  double least_singular_value_ = 0;  // Of the columns that are kept.
};

template <class W>
std::optional<FitInDouble<W>> fit_in_double(const sparse::Csr<W>& a, const Array<const W>& b,
                                            double epsilon, const FitOptions& options) {
  const bool may_depend = a.shape(0) >= a.shape(1) && options.damp == 0;
  const auto with_dependent_columns = [&](double precision) {
    return may_depend ? DependentColumns<W>(a, precision, options.memory_limit).fit(b)
                      : std::nullopt;
  };
  const bool is_single = epsilon > std::numeric_limits<double>::epsilon();
  if (options.has_dependent_columns) {
    if (auto fit = with_dependent_columns(epsilon)) return fit;
    // Factors in double precision would fit the rounding errors of a low-rank matrix in single. The
    // failed search rules out a low rank only for a tall matrix with few columns.
    const bool has_low_rank =
        is_single &&
        (may_depend
             ? a.shape(1) > most_dependent_columns
             : DependentColumns<W>(a.adjoint(), 4 * epsilon, options.memory_limit).has_any());
    if (has_low_rank) return std::nullopt;
  }
  if (AugmentedSystem<W> system(a, options.damp, options.memory_limit); system.factor()) {
    return FitInDouble<W>{system.solve(b), false, system.factored_on()};
  }
  // In double precision, this search is the one that has already failed above.
  if (options.has_dependent_columns && !is_single) return std::nullopt;
  return with_dependent_columns(std::numeric_limits<double>::epsilon());
}

}  // namespace

std::optional<Fit> fit_by_factors(const csr::Matrix& a, const Vector& b,
                                  const FitOptions& options) {
  const auto fit_as = [&]<class W>(W /*type*/) -> std::optional<Fit> {
    // Before the copies, which for a large A would be the first to run out of memory.
    MemoryLimit{options.memory_limit, solver_limit_option}.require(2 * sizeof(W) * a.nnz(), true);
    const sparse::Csr<W> copy(csr::astype(a, dtype_of<W>(), dtype_of<std::int32_t>()));
    const Array<W> rhs(csr::converted_values(b, dtype_of<W>()));
    const auto fit = fit_in_double<W>(copy, rhs, epsilon_for(b.dtype), options);
    if (!fit) return std::nullopt;
    return Fit{csr::converted_values(fit->solution.x.untyped(), b.dtype),
               csr::converted_values(fit->solution.last_correction.untyped(), b.dtype),
               fit->has_dependent_columns, fit->factored_on};
  };
  return is_complex_type(b.dtype) ? fit_as(std::complex<double>()) : fit_as(0.0);
}

}  // namespace cusk::detail::direct
