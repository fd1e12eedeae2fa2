// Multigrid as a preconditioner: its options, and when it must be set up anew.

#include <limits>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/trace.hpp>

#include "amg/input_scale.hpp"
#include "amg/multigrid.hpp"
#include "amg/source.hpp"
#include "operator/fast_operator.hpp"
#include "precond/approximation.hpp"

namespace cusk::detail {
namespace {

template <class T>
void require_usable(const Inspection<T>& a) {
  if (!a.has_row_survey()) {
    throw ValueError(
        fmt::format("amg takes up to {} rows and entries, but the matrix has {} and {}", INT32_MAX,
                    a.entries().rows(), a.entries().nnz()));
  }
  amg::require_usable(a.row_survey());
}

template <class T>
class Amg final : public Approximation<T> {
 public:
  Amg(const csr::Pattern& a, const linalg::PrecondOptions& options, AmgUse use)
      : options_(options), use_(std::move(use)), factors_(empty<double>(3, a.device())) {}

  bool refresh(const Inspection<T>& a) override {
    require_usable(a);
    if (multigrid_ && (a.is_hermitian() != recipe_.is_symmetric || !follow_pattern(a))) {
      return false;
    }
    if (a.given().whole_shape()[0] == 0) return true;
    if (!multigrid_ && !a.loan()) packed_.emplace(a.matrix());
    const SpreadOperator<T>* spread = a.given().as_spread();
    const auto others = spread != nullptr ? spread->other_ranks() : nullptr;
    const amg::Source::Given given{
        a.with_narrow_indices(dtype_of<double>()),
        amg::rows_of(packed_ ? packed_->own_slices() : a.loan().value().sliced),
        a.row_survey(),
        a.is_hermitian(),
        std::numeric_limits<T>::epsilon(),
        others.get()};
    if (!source_) source_.emplace(given, options_.block_size, use_.near_null_space);
    const amg::Finest finest = source_->finest(given);
    const amg::Recipe recipe =
        amg::recipe_for(options_, use_.caution, finest.rows, given.is_symmetric);
    if (multigrid_ && recipe != recipe_) return false;

    null_pivots_ = finest.null_pivots;
    factors_.assign(amg::cycle_factors(use_, finest.rows, finest.scale()));
    if (multigrid_) {
      update(finest);
    } else {
      recipe_ = recipe;
      set_up(a, finest, others.get());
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
    multigrid_->cycle(input, scaling ? scaled_ : z.untyped(), factors_);
    if (scaling) amg::scale_rows(scaling->right, false, scaled_, z.untyped());
  }

  std::optional<FloatCycle> as_float_cycle() const override {
    const bool takes_input_as_it_is = multigrid_ && !scratch_;
    return takes_input_as_it_is ? multigrid_->open(factors_(slice(1, none))) : std::nullopt;
  }

  linalg::Hierarchy hierarchy() const override {
    if (!multigrid_) return {};
    linalg::Hierarchy described = multigrid_->describe();
    described.block_size = source_->block();
    described.plan_bytes += source_->plan_bytes();
    return described;
  }

  std::optional<CycleFacts> cycle_facts() const override {
    if (!multigrid_) return std::nullopt;
    return CycleFacts{.is_rescaled = source_->scaling().has_value(),
                      .is_rescaled_by_guess = source_->scaling() && !source_->is_scaled_exactly(),
                      .may_be_scaled = source_->may_be_scaled(),
                      .is_scalar = source_->block() == 1 && use_.near_null_space.empty(),
                      .null_pivots = null_pivots_->count()};
  }

  std::vector<std::size_t> update_blocks() const override {
    if (!multigrid_) return {};
    std::vector<std::size_t> blocks = multigrid_->update_blocks();
    blocks.insert(blocks.end(), {converted_bytes_, source_->work_bytes()});
    return blocks;
  }

 private:
  bool follow_pattern(const Inspection<T>& a) const {
    if (packed_) return packed_->refresh(a.given()) != Change::pattern;
    return a.loan() && a.loan()->pattern_number == pattern_number_;
  }

  void set_up(const Inspection<T>& a, const amg::Finest& finest, const amg::OtherRanks* others) {
    multigrid_ = others != nullptr
                     ? others->set_up(recipe_, finest, source_->take_vectors())
                     : std::make_unique<amg::Multigrid>(recipe_, finest, source_->take_vectors());
    estimated_coupling_ = finest.rows.mean_coupling;
    if (a.loan()) pattern_number_ = a.loan()->pattern_number;
    const csr::Matrix given = a.entries();
    if (source_->scaling()) scaled_ = allocate(dtype_of<double>(), given.rows(), given.device());
    // A solver keeps its own vectors in a float's range.
    if (!use_.method || source_->scaling()) {
      scratch_.emplace(given.device(), given.rows(), a.given().space());
    }
    converted_bytes_ =
        (std::is_same_v<T, double> ? 0 : sizeof(double)) * given.nnz() +
        (given.index_type() == csr::int32 ? 0 : sizeof(int32_t)) * (given.nnz() + given.rows());
  }

  void update(const amg::Finest& finest) {
    const bool estimates =
        amg::estimates_again(use_, finest.rows.mean_coupling, estimated_coupling_);
    multigrid_->update(finest, estimates);
    if (estimates) estimated_coupling_ = finest.rows.mean_coupling;
  }

  linalg::PrecondOptions options_;
  AmgUse use_;

  // Its own snapshot, or the number of the pattern that it borrowed.
  std::optional<FastOperator<T>> packed_;
  int64_t pattern_number_ = 0;

  std::optional<amg::Source> source_;
  amg::Recipe recipe_{};
  std::unique_ptr<amg::Levels> multigrid_;
  std::optional<amg::NullPivots> null_pivots_;
  double estimated_coupling_ = 0;
  std::size_t converted_bytes_ = 0;

  Array<double> factors_;
  UntypedArray scaled_{};
  std::optional<VectorScratch> scratch_;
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
