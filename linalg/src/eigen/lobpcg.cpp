// A. V. Knyazev, "Toward the Optimal Preconditioned Eigensolver" (2001), on a basis that is kept
// orthonormal: J. A. Duersch and others, "A Robust and Efficient Implementation of LOBPCG" (2018).

#include "eigen/lobpcg.hpp"

#include <cusk/dense.hpp>
#include <cusk/internal/trace.hpp>
#include <cusk/linalg/factorizations.hpp>
#include <cusk/linalg/spectra.hpp>

#include "base/scalars.hpp"
#include "base/validation.hpp"
#include "base/vector_kernels.hpp"
#include "eigen/blocks.hpp"
#include "eigen/error_estimate.hpp"
#include "eigen/gram_schmidt.hpp"
#include "eigen/rayleigh_ritz.hpp"
#include "eigen/search.hpp"

namespace cusk::detail::eigen {
namespace {

using linalg::Status;

// The products are updated with the vectors, and drift. After so many steps they are made anew.
constexpr int64_t steps_between_checks = 10;

// The rows are the constraints, the Ritz vectors X, their last moves P, and the new directions W.
template <class T>
class Lobpcg {
 public:
  Lobpcg(Pencil<T> pencil, const LobpcgRequest<T>& request)
      : pencil_(std::move(pencil)),
        request_(request),
        width_(request.start.shape(0)),
        v_(empty<T>({(request.constraints ? request.constraints->shape(0) : 0) + 3 * width_,
                     pencil_.size()},
                    pencil_.device())),
        av_(empty<T>(v_.shape(), v_.device())),
        mv_(pencil_.m ? empty<T>(v_.shape(), v_.device()) : v_) {}

  Finding<T> run() {
    if (request_.constraints) constrain(*request_.constraints);
    append(request_.start);
    if (is_finite_ && end_ - first_ < width_) {
      throw ValueError(
          "the starting vectors are not independent of each other and the constraints");
    }
    double before = std::numeric_limits<double>::infinity();
    for (bool is_stuck = false; is_finite_ && project();) {
      const bool is_due = report_.iterations % steps_between_checks == 0;
      if (is_due) renew_products();
      const Array<T> residuals = active_residuals();
      is_stuck = is_stuck || has_failed_trial();
      // Near rounding, it goes on for as long as that gains.
      const bool has_stalled = is_due && worst_ > 0.9 * std::exchange(before, worst_);
      if (worst_ <= 1 || has_stalled || is_stuck || is_at_limit()) {
        if (auto found = final_finding(has_stalled, is_stuck)) return *std::move(found);
        if (worst_ <= 1) margin_ /= 2;
        renew_products();
      }
      ++report_.iterations;
      const int64_t size = end_;
      append(request_.preconditioner ? apply_to_each(*request_.preconditioner, residuals)
                                     : residuals);
      is_stuck = end_ == size;
    }
    return nothing_found(pencil_, request_.k, report_);
  }

 private:
  using W = Double<T>;

  bool is_at_limit() const { return report_.iterations == request_.most_iterations; }

  // Nothing if the iteration should go on.
  std::optional<Finding<T>> final_finding(bool has_stalled, bool is_stuck) {
    Finding<T> found = judged();
    if (found.report.converged()) return found;
    // Small residuals with a poor estimate, and nothing more to gain.
    if (found.report.status == Status::stagnated && (has_stalled || is_stuck)) return found;
    if (!is_at_limit() && !is_stuck) return std::nullopt;
    fail(found.report, is_at_limit() ? Status::iteration_limit : Status::stagnated);
    return found;
  }

  // The residuals then leave out the constraints' reactions.
  void constrain(const Array<T>& constraints) {
    append(constraints);
    first_ = end_;
    if (end_ == 0) return;
    for (FastOperator* changed : {&pencil_.a, &pencil_.exact_a}) {
      const auto apply = [a = *changed, y = v_(slice(end_)), my = mv_(slice(end_))](
                             const Array<const T>& x, const Array<T>& product) {
        a.apply(x, product);
        add_multiple<T>(product, -1, combine(my, gram(y, product(newaxis)))(0), product);
      };
      *changed = FastOperator::of<T>(changed->shape(), pencil_.device(), apply);
    }
  }

  void multiply(int64_t from, int64_t to) {
    for (int64_t i = from; i < to; ++i, ++report_.products) pencil_.a.apply(v_(i), av_(i));
    multiply_by_mass(from, to);
  }

  void multiply_by_mass(int64_t from, int64_t to) const {
    for (int64_t i = from; pencil_.m && i < to; ++i) pencil_.m->apply(v_(i), mv_(i));
  }

  void renew_products() { multiply(first_, end_); }

  // Adds what is new in a block. The first pass only projects, and the second also orthonormalizes.
  void append(const Array<T>& block) {
    int64_t count = block.shape(0);
    for (int64_t i = 0; i < count; ++i) {
      const double length = pencil_.norm(block(i));
      scale(std::isnormal(length) ? 1 / length : 1, block(i), v_(end_ + i));
    }
    for (int pass = 0; pass < 2 && count > 0; ++pass) {
      const Array<T> all = v_(slice(end_ + count));
      multiply_by_mass(end_, end_ + count);
      const Small<T> overlaps = gram(all, mv_(slice(end_, end_ + count)));
      is_finite_ = is_finite_ && cusk::all(isfinite(overlaps)).item();
      if (!is_finite_) return;
      const Small<T> old = overlaps(slice(end_));
      const Small<T> own = overlaps(slice(end_, none));
      const Array<double> sizes = real(diagonal(own));
      if (min(sizes).item() < 0) pencil_.refuse_mass();
      const Small<T> mixing =
          pass == 0 ? eye<W>(count, Device::cpu())
                    : whitening<W>(own - matmul(adjoint_of(old), old), sizes, 1000 * epsilon_of<T>);
      count = mixing.shape(1);
      v_(slice(end_, end_ + count)) = combine(all, concatenate<W>({-matmul(old, mixing), mixing}));
    }
    multiply(end_, end_ + count);
    end_ += count;
  }

  // Rayleigh-Ritz, which leaves the new X and P. Returns false if a product is not finite.
  bool project() {
    const Slice basis = slice(first_, end_);
    const Small<T> g = gram(v_(basis), av_(basis));
    const Small<T> b = gram(v_(basis), mv_(basis));
    if (!all(isfinite(g))) return false;
    const double sign = request_.largest ? -1 : 1;
    const auto [values, z] = linalg::eigh(0.5 * sign * (g + adjoint_of(g)), b);
    values_ = eval(sign * values).to_vector();

    // P spans what the active vectors have gained, within the other Ritz vectors.
    const Small<T> rest = z(slice(), slice(width_, none));
    const auto gains = zeros<W>({z.shape(0), std::ssize(active_)}, Device::cpu());
    for (int64_t j = 0; j < gains.shape(1); ++j) {
      gains(slice(width_, none), j) = z(slice(width_, none), active_[j]);
    }
    const Small<T> moves = matmul(rest, linalg::qr(matmul(adjoint_of(rest), matmul(b, gains))).q);
    const Small<T> weights = concatenate<W>({z(slice(), slice(width_)), moves}, 1);
    end_ = first_ + weights.shape(1);
    for (const Array<T>* block : {&v_, &av_, &mv_}) {
      if (block != &mv_ || pencil_.m) {
        (*block)(slice(first_, end_)) = combine((*block)(basis), weights);
      }
    }
    return true;
  }

  // Those of the pairs that have yet to converge.
  Array<T> active_residuals() {
    const auto residuals = empty<T>({width_, pencil_.size()}, pencil_.device());
    active_.clear();
    worst_ = 0;
    for (int64_t i = 0; i < width_; ++i) {
      const Array<T> r = residuals(std::ssize(active_));
      add_multiple<T>(av_(first_ + i), -values_[i], mv_(first_ + i), r);
      const double allowed = pencil_.tol * std::abs(values_[i]) + epsilon_of<T> * pencil_.scale;
      const double length = pencil_.m ? pencil_.norm(mv_(first_ + i)) : 1;
      const double left = pencil_.norm(r);
      const double excess = left == 0 ? 0 : left / (margin_ * allowed * length);
      if (i < request_.k) worst_ = std::max(worst_, excess);
      if (excess > 0.5) active_.push_back(i);
    }
    return residuals(slice(std::ssize(active_)));
  }

  bool has_failed_trial() {
    constexpr int64_t steps_to_gain = 50;
    if (!request_.trial_above) return false;
    const bool is_slow = report_.iterations % steps_to_gain == 0 &&
                         3 * worst_ > std::exchange(worst_at_review_, worst_);
    return is_slow || values_[0] < *request_.trial_above;
  }

  Finding<T> judged() const {
    Finding<T> found{Pairs<T>{.values = {values_.begin(), values_.begin() + request_.k},
                              .vectors = v_(slice(first_, first_ + request_.k)).copy()},
                     report_};
    pencil_.judge(found.pairs);
    if (!found.pairs.all_have_converged()) return found;
    found.report.status = Status::converged;
    if (std::ssize(values_) > request_.k) found.next = values_[request_.k];
    if (!split_by_accuracy(pencil_, found.pairs).second.empty()) sharpen(found.pairs);
    conclude(pencil_, found);
    return found;
  }

  // For values that are not far above their residuals. They are made anew from exact sums.
  void sharpen(Pairs<T>& pairs) const {
    const double sign = request_.largest ? 1 : -1;
    const auto ritz = RayleighRitz<T>::of(pencil_, v_(slice(first_, first_ + width_)));
    if (!ritz) return;
    const Score score = [sign](Eigenvalue value) { return sign * value.real(); };
    pairs = ritz->pairs().best(request_.k, score);
    // Only the block's own values have converged well enough to show a gap.
    const Pairs<T>& all = ritz->pairs();
    const int64_t last = ranking(all.values, score).back();
    estimate_by_gap(pencil_, pairs, [&](Eigenvalue value) {
      return std::max(score(value) - score(all.values[last]) - all.errors[last], 0.0);
    });
    for (int64_t i = 0; request_.preconditioner && i < pairs.size(); ++i) {
      pairs.errors[i] = std::fmin(pairs.errors[i], preconditioned_residual(pairs, i));
    }
  }

  // Rounding leaves a residual where A is large, which does little to a small value. The norm of an
  // approximate inverse weighs it accordingly.
  double preconditioned_residual(const Pairs<T>& pairs, int64_t i) const {
    const auto energy = [&](const Array<T>& v) {
      const double length = pencil_.norm(v);
      const Array<T> unit = v / length;
      const Small<T> square = gram(unit, apply_to_each(*request_.preconditioner, unit));
      return length * std::sqrt(std::abs(square.item()));
    };
    const auto [r, mx] = pencil_.residual(pairs.parts_of(i), pairs.values[i]);
    return energy(r) / energy(mx);
  }

  Pencil<T> pencil_;
  const LobpcgRequest<T>& request_;
  int64_t width_;
  Array<T> v_, av_, mv_;
  int64_t first_ = 0, end_ = 0;  // Of the rows after the constraints.
  std::vector<double> values_;
  std::vector<int64_t> active_;
  double worst_ = 0;  // The largest residual, against what is allowed.
  double worst_at_review_ = std::numeric_limits<double>::infinity();
  double margin_ = 1;
  bool is_finite_ = true;
  linalg::EigenReport report_{.method = "lobpcg"};
};

}  // namespace

template <class T>
Finding<T> run_lobpcg(Pencil<T> pencil, const LobpcgRequest<T>& request) {
  const Phase phase("eigenvalues");
  return Lobpcg<T>(std::move(pencil), request).run();
}

template <class T>
HermitianPairs<T> lobpcg(const linalg::LinearOperator<T>& a, const Array<const T>& x,
                         const linalg::LobpcgOptions& options) {
  require_within("maxiter", options.maxiter, 0, INT64_MAX);
  const auto pencil = Pencil<T>::checked(a, options.B, "B", true, options.tol, "lobpcg");
  if (pencil.has_massless_rows) pencil.refuse_mass();
  const Array<T> start = block_of<T>("X", x.untyped(), a.implementation());
  require_within("the number of starting vectors", start.shape(0), 1, pencil.size());
  LobpcgRequest<T> request{start, start.shape(0), options.largest, options.maxiter};
  if (const auto m = operator_beside(a, options.M, "M")) request.preconditioner.emplace(*m, false);
  if (options.Y.held) request.constraints = block_of<T>("Y", *options.Y.held, a.implementation());
  return hermitian_result(run_lobpcg(pencil, request));
}

#define CUSK_INSTANTIATE(T)                                                                  \
  template Finding<T> run_lobpcg(Pencil<T>, const LobpcgRequest<T>&);                        \
  template HermitianPairs<T> lobpcg(const linalg::LinearOperator<T>&, const Array<const T>&, \
                                    const linalg::LobpcgOptions&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
