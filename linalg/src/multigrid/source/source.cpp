#include "multigrid/source/source.hpp"

#include <cusk/internal/packed_state.hpp>

#include "base/projection.hpp"
#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"
#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/coarsening/lower_degree.hpp"
#include "multigrid/coarsening/near_null.hpp"
#include "multigrid/coarsening/smooth_support.hpp"
#include "multigrid/source/waves.hpp"

namespace cusk::detail::amg {
namespace {

// A longer row is a graph's hub, and belongs to no mesh.
constexpr int64_t longest_row_of_mesh = 1500;

// Of the couplings: with more opposed, a row's upstream neighbours also push on it.
constexpr double strong_convection = 0.35;

// Linear elements on the same mesh have twice the cell Peclet number. They serve as a coarse space
// only up to this share of couplings whose transposed entries have the other sign.
constexpr double most_convection_for_lower_degree = 0.15;

// The middle of the diagonal's range, which is harmless in an added row.
double usual_diagonal(const RowSurvey& rows) {
  return std::ldexp(rows.couples_negative ? -1.0 : 1.0,
                    (rows.least_exponent + rows.largest_exponent) / 2);
}

UntypedArray row_sums_of(const Operator& matrix) {
  const Vector ones = Vector::empty(matrix.dtype(), matrix.shape()[1], matrix.device());
  Vector sums = Vector::empty(matrix.dtype(), matrix.shape()[0], matrix.device());
  ones.fill(1);
  matrix.apply(ones, sums);
  return sums;
}

}  // namespace

std::optional<SlicedRows> rows_of(const Slices& slices) {
  const auto rows = []<class Held>([[maybe_unused]] Held sliced) -> std::optional<SlicedRows> {
    if constexpr (std::is_pointer_v<Held>) {
      return SlicedRows{sliced->pattern, sliced->block, sliced->values.untyped()};
    }
    return std::nullopt;
  };
  return std::visit(rows, slices);
}

Source::Source(const Given& given, const linalg::SolverOptions& options,
               const std::optional<Array<double>>& found)
    : hints_(options.hints), is_turned_(given.parts != nullptr && given.parts->is_turned) {
  const csr::Matrix& a = given.a;
  const auto& stated = options.near_null_space.untyped();
  const int packed_block = given.sliced ? given.sliced->block : 1;
  Nodes nodes = find_nodes({a, given.halo, given.rows, given.epsilon, packed_block,
                            !stated                     ? 0
                            : stated->shape.size() == 2 ? stated->shape[1]
                                                        : 1},
                           options);
  used_ = nodes.used;
  block_ = nodes.block;
  if (found && found->shape(0) == nodes.count) nodes.coordinates = found;
  find_vectors(given, options, nodes);
  // Vectors need dense blocks, and across ranks whole nodes among the ghosts.
  const bool needs_padding =
      vectors_ && block_ > 1 &&
      (given.halo != nullptr || (packed_block != block_ && !block_pattern(a, block_)));
  if (nodes.slots || needs_padding) layout_.emplace(a, given.halo, nodes);
  if (layout_ && vectors_ && !options.near_null_space.empty()) {
    vectors_ = layout_->arranged(*vectors_);
  }
  if (given.is_wave && hints_.contains("mass") && !layout_) {
    mass_ = row_sums_of(*hints_.at("mass").matrix());
    used_.emplace_back("mass");
  }
  if (block_ == 1 || vectors_) return;
  const Decoupling decoupling =
      layout_ ? plan_decoupling(layout_->arranged(a.data, 1), block_, layout_->halo())
              : plan_decoupling(a, block_, given.halo);
  // An element's modes come in blocks too, but are not fields that each have a constant.
  if (!nodes.is_certain && !layout_) modal_ = modal_support(a, given.halo, block_);
  if (nodes.is_certain || (decoupling.is_plausible && !modal_)) {
    own_kind_ = decoupling.pattern;
  } else {
    block_ = 1;
    layout_.reset();
  }
}

void Source::find_vectors(const Given& given, const linalg::SolverOptions& options,
                          const Nodes& nodes) {
  const Space space = space_of(given.halo);
  if (options.near_null_space.empty()) {
    if (!nodes.coordinates) return;
    vectors_ = detail::rigid_body_modes(nodes.coordinates->untyped(), space, block_ == 6);
    used_.emplace_back("coordinates");
    return;
  }
  // The aggregates are real.
  const auto& stated = options.near_null_space.untyped();
  if (given.parts != nullptr && stated && is_complex_type(stated->dtype)) return;
  const Projection basis(options.near_null_space, dtype_of<double>(), given.a.rows(),
                         given.a.device(), space, "near_null_space", most_near_null_vectors);
  if (basis.count() > 0) vectors_ = Array<double>(basis.basis()).transpose().copy();
}

Finest Source::finest(const Given& given) {
  const Halo* halo = layout_ ? layout_->halo() : given.halo;
  const auto transformed = [&](const UntypedArray& values, double added_diagonal) {
    const csr::Matrix a =
        layout_ ? layout_->arranged(values, added_diagonal) : csr::Matrix{given.a, values};
    return own_kind_ ? decoupled(a, block_, *own_kind_, halo) : a;
  };
  const bool keeps_pattern = !layout_ && !own_kind_ && given.parts == nullptr && !given.is_wave;
  Finest finest{.a = transformed(given.a.data, usual_diagonal(given.rows)),
                .sliced = keeps_pattern ? given.sliced : std::nullopt,
                .rows = given.rows,
                .null_pivots = NullPivots(std::max(given.epsilon, 4e-15), given.a.device()),
                .is_decoupled = own_kind_.has_value(),
                .halo = halo};
  if (given.parts != nullptr) finest.imaginary = transformed(given.parts->imaginary, 0).data;
  if (given.is_wave && finest.imaginary) {
    damp(finest.a, *finest.imaginary, mass_, space_of(halo));
  } else if (given.is_wave) {
    finest.a = with_positive_mass(finest.a, mass_);
  }
  if (!rescaling_) classify(finest, given);
  if (rescaling_.value().is_needed()) rescale(finest, given.is_symmetric);
  finest.block = kind_.has_vectors ? block_ : 1;
  if ((own_kind_ || scaling_ || given.is_wave) && !kind_.is_complex) pack(finest);
  return finest;
}

void Source::classify(const Finest& finest, const Given& given) {
  const Space space = space_of(finest.halo);
  RescalingPlan plan = plan_rescaling(finest.a, given.is_symmetric, finest.halo);
  kind_.is_complex = given.parts != nullptr;
  kind_.is_wave = given.is_wave;
  kind_.is_irregular = 10 * given.rows.longest * space_of(given.halo).whole_rows(given.a.rows()) >
                       14 * space.allreduce(given.a.nnz());
  kind_.has_hubs = given.rows.longest > longest_row_of_mesh * block_;
  if (plan.opposed > least_convection && !given.is_symmetric) {
    kind_.upstream_share = plan.opposed > strong_convection ? 0.4F : 0.6F;
  }

  const bool is_rough = plan.is_constant_rough && !kind_.is_wave && block_ == 1;
  const bool is_mild = given.is_symmetric || plan.opposed < most_convection_for_lower_degree;
  const bool has_smooth_vector = is_mild && find_lower_degree(finest, is_rough);
  if (has_smooth_vector || kind_.is_complex || kind_.is_wave) plan = {};
  rescaling_ = plan;
  kind_.has_vectors = vectors_.has_value();
  kind_.is_hierarchical = lower_ && space.allreduce(2 * lower_->p.nnz() - lower_->p.rows()) < 0;
  if (kind_.is_hierarchical && block_ == 1) constant_ = row_sums_of(*sparse_operator(lower_->p));
}

bool Source::take_given_prolongator(int block) {
  if (!hints_.contains("prolongator") || layout_) return false;
  lower_ = given_interpolation(*hints_.at("prolongator").matrix()->matrix(), block);
  if (lower_) used_.emplace_back("prolongator");
  return lower_.has_value();
}

// Returns whether the coarse space accounts for A's smooth vector.
bool Source::find_lower_degree(const Finest& finest, bool may_be_hierarchical) {
  const csr::Matrix& a = finest.a;
  const Space space = space_of(finest.halo);
  const int block = vectors_ ? block_ : 1;
  if (take_given_prolongator(block)) return true;
  const std::optional<Halo> of_nodes = halo_of_nodes(finest.halo, block);
  const Halo* halo = halo_or_null(of_nodes);
  const auto take = [&](const Parents& parents) {
    lower_ = interpolation_from(parents, a.columns() / block, halo);
    const int64_t coarse =
        lower_->columns ? lower_->columns->space().whole[0] : lower_->p.columns();
    if (2 * coarse * block > space.whole_rows(a.rows())) lower_.reset();
    return lower_.has_value();
  };
  if (const auto support = std::exchange(modal_, std::nullopt)) return take(*support);
  std::optional<Array<double>> values;
  if (vectors_) values = vectors_->reshape({a.rows() / block, block * vectors_->shape(1)});
  if (const auto support = values ? support_of(*values, space) : std::nullopt) {
    const bool is_taken = take(support->nodes);
    if (is_taken && support->is_constant) vectors_.reset();
    return is_taken;
  }
  const bool seeks_support = may_be_hierarchical && !vectors_;
  if (kind_.is_irregular && !kind_.has_hubs) {
    const csr::Pattern nodes = block > 1 ? blocks_of(a, block, block).nodes : csr::Pattern(a);
    if (has_middle_nodes(nodes, halo)) {
      const Parents corners = find_corners(nodes, halo, values);
      const auto support = seeks_support ? hierarchical_support(a, halo, corners) : std::nullopt;
      return take(support.value_or(corners)) && support;
    }
  }
  const auto support = seeks_support ? modal_support(a, halo) : std::nullopt;
  return support && take(*support);
}

void Source::rescale(Finest& finest, bool is_symmetric) {
  const csr::Matrix a = finest.a;
  const auto new_scaling = [&](int64_t size) {
    return Scaling{empty<double>(size, a.device()), empty<double>(size, a.device())};
  };
  if (!scaling_) scaling_ = new_scaling(a.rows());
  const Scaling all = finest.halo == nullptr ? *scaling_ : new_scaling(a.columns());
  finest.a = rescaled(a, rescaling_.value(), is_symmetric, all.left, all.right, finest.halo);
  scaling_->left.assign(all.left(slice(a.rows())));
  scaling_->right.assign(all.right(slice(a.rows())));
  finest.rows = survey_rows(finest.a, space_of(finest.halo));
}

void Source::pack(Finest& finest) {
  const sparse::Csr<double> matrix(own_block_of(finest.a, finest.halo));
  if (packed_) {
    refresh(*packed_, matrix);
  } else {
    packed_.emplace(matrix);
  }
  const auto* sliced = std::get_if<SlicedMatrix<double>>(&packed_->state().storage);
  finest.sliced = sliced != nullptr ? rows_of(sliced) : std::nullopt;
}

std::optional<NearNullSpace> Source::take_vectors() {
  const auto vectors = std::exchange(vectors_, std::nullopt);
  if (!vectors) return std::nullopt;
  if (scaling_) divide_rows(*vectors, scaling_->right);
  return NearNullSpace{*vectors, block_};
}

VectorMap Source::map_of_input(bool is_adjoint) const {
  VectorMap map = map_of_result(!is_adjoint);
  if (is_turned_) map.turn = is_adjoint ? 1 : -1;
  return map;
}

VectorMap Source::map_of_result(bool is_adjoint) const {
  return {layout_ ? &layout_->unknowns() : nullptr,
          scaling_ ? &(is_adjoint ? scaling_->left : scaling_->right) : nullptr};
}

std::size_t Source::plan_bytes() const {
  return (packed_ ? packed_->nbytes() : 0) + (layout_ ? layout_->nbytes() : 0);
}

}  // namespace cusk::detail::amg
