// Multigrid as a preconditioner: its options, and when it must be set up anew.

#include <limits>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "amg/input_scale.hpp"
#include "amg/source.hpp"
#include "precond/approximation.hpp"

namespace cusk::detail {
namespace {

using linalg::Precond;

// Spans of the diagonal, in powers of two. Past the first, a float has no room for a solve's
// residuals and the condition number. Past the second, its rounding swamps the modes of stiff
// inclusions.
constexpr int widest_span_for_float = 120;
constexpr int widest_coupled_span_for_float = 30;

template <class T>
const SlicedMatrix<T>* slices_of(const sparse::Packed<T>& packed) {
  return std::get_if<SlicedMatrix<T>>(&packed.state().storage);
}

template <class T>
void require_usable(const Inspection<T>& a) {
  if (!a.has_row_survey()) {
    throw ValueError(
        fmt::format("amg takes up to {} rows and entries, but the matrix has {} and {}", INT32_MAX,
                    a.entries().rows(), a.entries().nnz()));
  }
  if (const auto row = a.row_survey().not_finite) {
    throw linalg::LinAlgError(fmt::format(
        "amg cannot use row {}: it holds a NaN or an infinity, or its sum overflows", *row));
  }
  if (const auto row = a.row_survey().zero_diagonal) {
    refuse_pivot(Precond::amg, *row, "its diagonal entry is zero, missing or too small");
  }
}

template <class T>
class Amg final : public Approximation<T> {
 public:
  Amg(const csr::Pattern& a, const linalg::PrecondOptions& options, AmgUse use)
      : options_(options), use_(std::move(use)), factors_(empty<double>(3, a.device())) {}

  bool refresh(const Inspection<T>& a) override {
    require_usable(a);
    if (multigrid_ &&
        (a.is_hermitian() != multigrid_->recipe().is_symmetric || !follow_pattern(a))) {
      return false;
    }
    if (a.entries().rows() == 0) return true;
    if (!multigrid_ && !a.loan()) packed_ = a.matrix().pack();
    const amg::Source::Given given{
        a.with_narrow_indices(dtype_of<double>()),
        amg::rows_of(packed_ ? slices_of(*packed_) : a.loan().value().sliced), a.row_survey(),
        a.is_hermitian(), std::numeric_limits<T>::epsilon()};
    if (!source_) source_.emplace(given, options_.block_size, use_.near_null_space);
    const amg::Finest finest = source_->finest(given);
    const amg::Recipe recipe = recipe_for(finest.rows, given.is_symmetric);
    if (multigrid_ && recipe != multigrid_->recipe()) return false;

    // MINRES needs it positive.
    const double sign = use_.method == linalg::Method::minres && !finest.rows.has_positive ? -1 : 1;
    factors_.assign(asarray({1.0, sign * finest.scale(), sign * finest.scale()}, Device::cpu()));
    if (multigrid_) {
      update(finest);
    } else {
      set_up(a, recipe, finest);
      log_event("multigrid", [&] { return to_string(hierarchy()); });
    }
    return true;
  }

  void apply(const Array<const T>& r, const Array<T>& z) const override {
    if (!multigrid_) return;
    const auto& scaling = source_->scaling();
    if (scaling) amg::scale_rows(scaling->left, false, r.untyped(), scaled_);
    const UntypedArray input = scaling ? scaled_ : r.untyped();
    if (scratch_) amg::find_factors(*scratch_, input, factors_);
    amg::run_cycle(multigrid_->levels(), input, scaling ? scaled_ : z.untyped(), factors_);
    if (scaling) amg::scale_rows(scaling->right, false, scaled_, z.untyped());
  }

  linalg::Hierarchy hierarchy() const override {
    if (!multigrid_) return {};
    linalg::Hierarchy described = multigrid_->describe();
    described.block_size = source_->block();
    described.plan_bytes += source_->plan_bytes();
    return described;
  }

  std::vector<std::size_t> update_blocks() const override {
    if (!multigrid_) return {};
    std::vector<std::size_t> blocks = multigrid_->update_blocks();
    blocks.insert(blocks.end(), {converted_bytes_, source_->work_bytes()});
    return blocks;
  }

 private:
  amg::Recipe recipe_for(const amg::RowSurvey& rows, bool is_symmetric) const {
    const bool is_safe = use_.caution >= Caution::safe_smoother;
    const bool is_wide = options_.double_precision || is_safe ||
                         rows.largest_exponent - rows.least_exponent > widest_span_for_float ||
                         rows.coupled_span > widest_coupled_span_for_float;
    return {.precision = is_wide ? dtype_of<double>() : dtype_of<float>(),
            .is_symmetric = is_symmetric,
            .smoother = is_safe ? linalg::Smoother::l1_jacobi : options_.smoother,
            .degree = is_safe ? std::max<int64_t>(2, options_.sweeps.value_or(0)) : options_.sweeps,
            .strength = options_.strength,
            .coarsest_rows = options_.coarsest_rows,
            .smooths_prolongators = use_.caution < Caution::plain_aggregates,
            .estimates_radius = use_.caution == Caution::none};
  }

  bool follow_pattern(const Inspection<T>& a) const {
    if (packed_) return a.matrix().refresh(*packed_) != Change::pattern;
    return a.loan() && a.loan()->pattern_number == pattern_number_;
  }

  void set_up(const Inspection<T>& a, const amg::Recipe& recipe, const amg::Finest& finest) {
    multigrid_.emplace(recipe, finest, source_->take_vectors());
    estimated_coupling_ = finest.rows.mean_coupling;
    if (a.loan()) pattern_number_ = a.loan()->pattern_number;
    const csr::Matrix given = a.entries();
    if (source_->scaling()) scaled_ = allocate(dtype_of<double>(), given.rows(), given.device());
    // A solver keeps its own vectors in a float's range.
    if (!use_.method || source_->scaling()) scratch_.emplace(given.device(), given.rows());
    converted_bytes_ =
        (std::is_same_v<T, double> ? 0 : sizeof(double)) * given.nnz() +
        (given.index_type() == csr::int32 ? 0 : sizeof(int32_t)) * (given.nnz() + given.rows());
  }

  // A solver notices a spectrum that has outgrown the smoothers, so for one it is estimated again
  // only where that is likely, as after a change of the time step.
  void update(const amg::Finest& finest) {
    const bool estimates = !use_.method || finest.rows.mean_coupling > 1.02 * estimated_coupling_;
    multigrid_->update(finest, estimates);
    if (estimates) estimated_coupling_ = finest.rows.mean_coupling;
  }

  linalg::PrecondOptions options_;
  AmgUse use_;

  // Its own snapshot, or the number of the pattern that it borrowed.
  std::optional<sparse::Packed<T>> packed_;
  int64_t pattern_number_ = 0;

  std::optional<amg::Source> source_;
  std::optional<amg::Multigrid> multigrid_;
  double estimated_coupling_ = 0;
  std::size_t converted_bytes_ = 0;

  Array<double> factors_;
  UntypedArray scaled_{};
  std::optional<ReductionScratch> scratch_;
};

}  // namespace

template <class T>
ApproximationPointer<T> make_amg(const csr::Pattern& a, const linalg::PrecondOptions& options,
                                 const AmgUse& use) {
  if constexpr (is_complex<T>) {
    throw ValueError("amg takes real matrices, and this one is complex; try jacobi or ilu0");
  } else {
    return std::make_unique<Amg<T>>(a, options, use);
  }
}

#define CUSK_INSTANTIATE(T)                                                                     \
  template ApproximationPointer<T> make_amg(const csr::Pattern&, const linalg::PrecondOptions&, \
                                            const AmgUse&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
