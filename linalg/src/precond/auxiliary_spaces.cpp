// The auxiliary space preconditioner for edge elements: R. Hiptmair and J. Xu, "Nodal auxiliary
// space preconditioning in H(curl) and H(div) spaces" (2007). What a smoother leaves of an error is
// a gradient, or a smooth vector field. So between two relaxations it corrects in two spaces on the
// nodes, each by P M P^T, where the child M is for P^T A P:
//
//     space 0    P is the discrete gradient G.
//     space 1    P interpolates vector fields, and M takes each component by itself.

#include <cusk/internal/atomics.hpp>

#include "base/halo/node_halo.hpp"
#include "base/halo/positions.hpp"
#include "base/scalars.hpp"
#include "operator/graph.hpp"
#include "precond/composed.hpp"
#include "precond/coupled/curl_curl.hpp"
#include "precond/kinds.hpp"
#include "precond/pivots.hpp"

namespace cusk::detail {
namespace ams {
namespace {

// l1-Jacobi converges with any weight below 2.
constexpr double over_relaxation = 1.9;

// A diagonal entry of P^T A P counts as zero below so many roundings of its terms.
constexpr double noise = 256;

// Where A has null gradients, both spaces may be singular, and a cycle would amplify its own
// rounding along the null vectors. So their diagonals grow by this share.
constexpr double shift_if_singular = 1e-6;

// Gives each row its smoother's weight, and the size of its diagonal entry unless the row is fixed.
// Returns the sine of that entry's phase.
struct WeighRow {
  ScalarEntries a;
  Scalars weights;
  double* sizes;
  int64_t* first_unusable;

  CUSK_HOST_DEVICE double operator()(int64_t i, const Lanes& lanes) const {
    const RowSums row = a.sums(i, lanes);
    if (!lanes.leads()) return 0;
    const double size = magnitude(row.diagonal);
    const double share = lesser(1.0, over_relaxation * size / (size + row.rest));
    const Complex<double> weight = share * reciprocal(row.diagonal);
    if (!is_finite(weight)) raise_to(*first_unusable, INT64_MAX - i);
    weights.set(i, weight);
    sizes[i] = row.rest * penalty_ratio > size ? size : 0;
    return row.diagonal.im / size;
  }
};

// Writes G's values, or those that interpolate one component: half the edge's extent along that
// axis, at both ends. Fixed edges get zeros. So does, for a component, any row of G that is not a
// difference of two nodes, such as one of higher order.
struct Interpolate {
  ScalarEntries g;
  const double *sizes, *coordinates;  // The latter is null for G.
  int dimensions, axis;
  Scalars values;

  CUSK_HOST_DEVICE double extent_of(int64_t edge) const {
    int ends = 0;
    double sum = 0;
    double size = 0;
    double along = 0;
    double squared_length = 0;
    for (int c = 0; c < dimensions; ++c) {
      double extent = 0;
      for (Position k = g.indptr[edge]; k < g.indptr[edge + 1]; ++k) {
        const double value = g.values[k].re;
        extent += value * coordinates[int64_t{g.indices[k]} * dimensions + c];
        ends += value != 0 ? 1 : 0;
        sum += value;
        size += std::fabs(value);
      }
      squared_length += extent * extent;
      if (c == axis) along = extent;
    }
    // An edge that is all but perpendicular to the axis would give a row of next to nothing.
    const bool counts = along * along > 1e-4 * squared_length;
    return counts && ends == 2 * dimensions && std::fabs(sum) <= 1e-5 * size ? along : 0;
  }

  CUSK_HOST_DEVICE void operator()(int64_t edge) const {
    const double half = coordinates != nullptr ? extent_of(edge) / 2 : 0;
    for (Position k = g.indptr[edge]; k < g.indptr[edge + 1]; ++k) {
      const double value = g.values[k].re;
      const bool is_used = sizes[edge] > 0 && value != 0;
      values.set(k, {!is_used ? 0 : coordinates != nullptr ? half : value, 0});
    }
  }
};

struct Turn {
  Scalars values;
  double turn;
  CUSK_HOST_DEVICE void operator()(int64_t k) const {
    values.set(k, Complex<double>{1, turn} * values[k]);
  }
};

struct Census {
  using IsPlainSum = void;
  double nodes = 0, annihilated = 0, null = 0, negative = 0;
  friend CUSK_HOST_DEVICE Census operator+(Census a, Census b) {
    return {a.nodes + b.nodes, a.annihilated + b.annihilated, a.null + b.null,
            a.negative + b.negative};
  }
};

// Without conductivity, a row of P^T A P is rounding alone. Its diagonal entry then becomes what it
// would be without cancellation, which leaves its edges to the smoother. The others grow by that
// rounding, so that no mode is amplified by its inverse.
struct SettleDiagonal {
  ScalarEntries restriction, coarse;
  const double* sizes;
  double rounding;

  CUSK_HOST_DEVICE Census operator()(int64_t i, const Lanes& lanes) const {
    double size = 0;
    restriction.each(i, lanes, [&](Position k, int32_t edge) {
      size += restriction.values.size(k) * restriction.values.size(k) * sizes[edge];
    });
    size = lanes.sum(size);
    if (!lanes.leads()) return {};
    const int64_t k = coarse.find(i, i);
    const double own = coarse.values.size(k);
    const bool is_null = own <= rounding * size;
    const double stand_in = size > 0 ? size : 1;
    coarse.values.set(
        k, is_null ? Complex<double>{stand_in, 0} : (1 + rounding * size / own) * coarse.values[k]);
    if (size == 0) return {};
    return {1, own < 0.08 * size ? 1.0 : 0.0, is_null ? 1.0 : 0.0,
            coarse.values[k].re < 0 ? 1.0 : 0.0};
  }
};

struct ShiftDiagonal {
  ScalarEntries a;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t k = a.find(i, i);
    a.values.set(k, (1 + shift_if_singular) * a.values[k]);
  }
};

class AuxiliarySpaces final : public ComposedPreconditioner {
 public:
  explicit AuxiliarySpaces(const PreconditionerSpec& spec)
      : ComposedPreconditioner(spec, "space") {}

  Traits traits() const override {
    Traits own = ComposedPreconditioner::traits();
    // A wave's mass term is negative, and so then is the gradients' space.
    own.is_hermitian = own.is_hermitian && (!plan_ || plan_->is_definite);
    if (!has_vectors()) own.strength = Strength::weak;
    return own;
  }

  void describe(Description& all) const override {
    all.used.insert(all.used.end(), {"gradient", "coordinates"});
    ComposedPreconditioner::describe(all);
  }

  std::vector<std::string> conclude(const Feedback& feedback) override {
    std::vector<std::string> changes = ComposedPreconditioner::conclude(feedback);
    if (!has_vectors()) {
      changes.emplace_back("With the hint coordinates too, ams would need far fewer iterations");
    }
    if (plan_->has_null_gradients) {
      changes.emplace_back(
          "A maps some gradients to zero, as without conductivity, so x is one of many solutions; "
          "they all have the same curl");
    }
    return changes;
  }

 private:
  struct NodalSpace {
    PackedOperator p, r;
  };

  // G's pattern serves all spaces, and so do the plans.
  struct Plan {
    Vector weights;
    int dimensions;
    std::optional<Submatrix> used_nodes{};
    Transposition transposition{};
    MatrixProduct a_p{}, r_a_p{};
    Interleaving coarse{dimensions, Interleaving::Along::both};
    NodalSpace gradients{}, vectors{};

    // R is (1 + turn i) P^T. For K + i M, that gives R A P the real part K + M to coarsen by.
    double turn = 0;
    bool is_checked = false, is_definite = true, has_null_gradients = false;
  };

  struct Galerkin {
    SharedMatrix p, r, coarse;
    Census census;
  };

  bool has_vectors() const { return hints().contains("coordinates"); }
  Array<double> coordinates() const { return Array<double>(*hints().at("coordinates").array()); }

  void plan(const MatrixInfo& a) override {
    plan_.reset();
    if (!hints().contains("gradient")) {
      throw ValueError("ams needs the hint gradient, and should have the hint coordinates too");
    }
    const Operator& given = a.given();
    plan_ =
        std::make_unique<Plan>(Plan{Vector::empty(given.dtype(), given.shape()[0], given.device()),
                                    has_vectors() ? static_cast<int>(coordinates().shape(1)) : 0});
  }

  void fill(const SparseOperator& a) override {
    Plan& plan = *plan_;
    const csr::Matrix entries = a.entries();
    const auto sizes = empty<double>(entries.rows(), a.device());
    const FirstRow unusable(a.device());
    const double phases = a.space().allreduce(sum_rows_on_host(
        teams_for(entries),
        WeighRow{ScalarEntries(entries), Scalars(plan.weights), pointer(sizes), unusable.word()}));
    plan.turn = phases > 0 ? -1 : phases < 0 ? 1 : 0;
    if (const auto row = a.space().earliest(unusable.found(), a.space().first_row)) {
      refuse_pivot("ams", *row, "its diagonal entry is zero, missing or not finite");
    }
    const SharedMatrix g = MatrixInfo(*hints().at("gradient").matrix()).with_narrow_indices();
    {
      const Galerkin gradients = galerkin(a, *g, sizes, nullptr, 0);
      if (!std::exchange(plan.is_checked, true)) require_annihilated(a, gradients.census);
      plan.has_null_gradients = gradients.census.null > 0;
      set_up_space(0, plan.gradients, gradients);
    }
    if (!has_vectors()) return;
    const Array<double> points = with_ghosts(g->halo(), coordinates());
    set_up_space(1, plan.vectors, galerkin_of_vectors(a, *g, sizes, points));
  }

  // The patterns of P and R are not kept, since the packed copies have them.
  Galerkin galerkin_of_vectors(const SparseOperator& a, const SparseOperator& g,
                               const Array<double>& sizes, const Array<double>& points) {
    Plan& plan = *plan_;
    Interleaving p(plan.dimensions, Interleaving::Along::columns);
    Interleaving r(plan.dimensions, Interleaving::Along::rows);
    for (int axis = 0; axis < plan.dimensions; ++axis) {
      const Galerkin component = galerkin(a, g, sizes, pointer(points), axis);
      p.place(axis, *component.p);
      r.place(axis, *component.r);
      plan.coarse.place(axis, *component.coarse);
    }
    return {p.take(), r.take(), plan.coarse.take(), {}};
  }

  Galerkin galerkin(const SparseOperator& a, const SparseOperator& g, const Array<double>& sizes,
                    const double* points, int axis) {
    Plan& plan = *plan_;
    const csr::Matrix entries = g.entries();
    const UntypedArray values = allocate(a.dtype(), entries.nnz(), a.device());
    for_each(a.device(), entries.rows(),
             Interpolate{ScalarEntries(entries), pointer(sizes), points, plan.dimensions, axis,
                         Scalars(values)});
    Galerkin all{g.with_values(values), {}, {}, {}};
    if (!plan.is_checked) plan_used_nodes(*all.p);
    if (plan.used_nodes) all.p = plan.used_nodes->of(*all.p);
    all.r = plan.transposition.of(*all.p);
    if (plan.turn != 0) {
      const UntypedArray weights = all.r->entries().data;
      for_each(a.device(), weights.size(), Turn{Scalars(weights), plan.turn});
    }
    all.coarse = plan.r_a_p.of(*all.r, *plan.a_p.of(a, *all.p));
    const Array<double> of_edges = with_ghosts(all.r->halo(), sizes.reshape({sizes.size(), 1}));
    all.census = a.space().allreduce(sum_rows_on_host(
        teams_for(all.r->entries(), 4),
        SettleDiagonal{ScalarEntries(all.r->entries()), ScalarEntries(all.coarse->entries()),
                       pointer(of_edges), noise * epsilon_for(a.dtype())}));
    return all;
  }

  // A node without an edge, as on a wall whose edges were removed, would have no diagonal entry.
  void plan_used_nodes(const SparseOperator& p) {
    const csr::Matrix r = plan_->transposition.of(p)->entries();
    const UntypedArray used = positions_where(r.device(), r.rows(), HasEntries{CsrGraph(r)});
    if (!p.space().any(used.size() < r.rows())) return;
    plan_->used_nodes.emplace(std::nullopt, used);
    plan_->transposition = {};
  }

  // A good conductor or a short time step annihilates no gradient either, but then A has no other
  // slow modes. Those cannot be counted for a wave, whose mass term is negative.
  static void require_annihilated(const SparseOperator& a, const Census& nodes) {
    if (nodes.annihilated > 0.7 * nodes.nodes || nodes.negative > 0.2 * nodes.nodes) return;
    const double modes = share_of_slow_modes(a) * static_cast<double>(a.whole_shape()[0]);
    if (nodes.annihilated >= 0.6 * modes && (nodes.annihilated > 0 || !has_small_row_sums(a))) {
      return;
    }
    const auto text = [](double count) { return std::to_string(std::llround(count)); };
    throw ValueError(
        "the hint gradient does not fit A, which maps only " + text(nodes.annihilated) +
        " of its " + text(nodes.nodes) +
        " columns nearly to zero; check the numbering and the directions of the edges");
  }

  void set_up_space(int number, NodalSpace& space, Galerkin matrices) {
    space.p.take(*std::exchange(matrices.p, nullptr));
    space.r.take(*std::exchange(matrices.r, nullptr));
    if (plan_->has_null_gradients) {
      const csr::Matrix coarse = matrices.coarse->entries();
      for_each(coarse.device(), coarse.rows(), ShiftDiagonal{ScalarEntries(coarse)});
    }
    ChildRequest request{.keeps_symmetry = plan_->turn == 0};
    request.defaults.precond = linalg::Precond::amg;
    request.defaults.precond_options.block_size = 1;
    set_up_child(number, *matrices.coarse, request);
    plan_->is_definite = number == 0 || sign_of_child(0) == sign_of_child(1);
  }

  SharedOperator compose() override {
    const auto correction = [&](int number, const NodalSpace& space) {
      return product_of({space.p.shared(), child(number), space.r.shared()});
    };
    SharedOperator spaces = correction(0, plan_->gradients);
    if (has_vectors()) spaces = concurrent_sum_of(spaces, correction(1, plan_->vectors));
    const SharedOperator smoother = diagonal_operator(plan_->weights);
    return successive_corrections(*packed_a(),
                                  {{smoother}, {spaces, packed_a()}, {smoother, packed_a()}});
  }

  std::unique_ptr<Plan> plan_;
};

}  // namespace
}  // namespace ams

std::unique_ptr<PreconditionerImpl> make_auxiliary_spaces(const PreconditionerSpec& spec) {
  return std::make_unique<ams::AuxiliarySpaces>(spec);
}

}  // namespace cusk::detail
