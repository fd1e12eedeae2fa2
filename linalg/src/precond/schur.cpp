// The block triangular preconditioner of a saddle point, with its unknowns in any order:
//
//     A = [F  B1]      y_p = S~ x_p,    y_u = F~ (x_u - B1 y_p).
//         [B2  C]
//
// F~ is child 0. S~ approximates the inverse of the Schur complement S = C - B2 F^-1 B1 from the
// product L = C - B2 diag(F)^-1 B1, for which child 1 is L~:
//
//     S~ = alpha diag(L)^-1 + beta L~.
//
// The first term suits a viscous flow, and the second one that inertia, a porous medium or near
// walls hold back (Cahouet and Chabard, 1988). Probes of S with a rough and a smooth pressure give
// the weights. MINRES needs a positive M, and so gets the block diagonal.

#include "base/validation.hpp"
#include "base/vector_kernels.hpp"
#include "operator/graph.hpp"
#include "precond/composed.hpp"
#include "precond/coupled/fields.hpp"
#include "precond/coupled/saddle_point.hpp"
#include "precond/kinds.hpp"

namespace cusk::detail {
namespace schur {
namespace {

// From A's columns of the constraints, makes [-diag(F)^-1 B1; I].
struct EliminatePrimal {
  ScalarEntries columns;
  const int32_t* roles;
  Scalars diagonal;
  const int32_t* constraints;
  int64_t count;
  Scalars result;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const bool is_primal = roles[i] == static_cast<int32_t>(Role::primal);
    const Complex<double> factor = is_primal ? -1.0 * reciprocal(diagonal[i]) : Complex<double>{};
    columns.each(i, lanes, [&](Position k, int32_t j) {
      const bool is_own = j < count && constraints[j] == i;
      result.set(k, is_own ? Complex<double>{1, 0} : factor * columns.values[k]);
    });
  }
};

// The diagonal that stands in for S has the phase of L's, and the size of `sizes`.
struct TakePhase {
  Scalars of_l, sizes, diagonal, rough;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    diagonal.set(i, (sizes.size(i) / of_l.size(i)) * of_l[i]);
    rough.set(i, (1 / std::sqrt(sizes.size(i))) * rough[i]);
  }
};

struct Invert {
  Scalars diagonal, inverse;
  double factor;
  bool takes_size;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    inverse.set(i, takes_size ? Complex<double>{factor / diagonal.size(i), 0}
                              : factor * reciprocal(diagonal[i]));
  }
};

struct WeighRow {
  Scalars diagonal;
  const int32_t* roles;
  double of_constraints;
  Scalars weights, inverses;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const double size = diagonal.size(i) > 0 ? diagonal.size(i) : 1;
    const double weight =
        (roles[i] == static_cast<int32_t>(Role::constraint) ? of_constraints : 1) / std::sqrt(size);
    weights.set(i, {weight, 0});
    inverses.set(i, {1 / weight, 0});
  }
};

struct IsUnusable {
  Scalars diagonal;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    return !std::isfinite(1 / diagonal.size(i) + diagonal.size(i));
  }
};

// `rows` gives each entry's row in A, for the message.
void require_invertible(const Vector& diagonal, const UntypedArray& rows, const Space& space,
                        const std::string& whose) {
  auto row = find_first(diagonal.device(), diagonal.size(), IsUnusable{Scalars(diagonal)});
  if (row) row = csr::element(rows, *row);
  if (const auto first = space.earliest(row, space.first_row)) {
    refuse_pivot("schur", *first, "the diagonal entry of " + whose + " is zero or not finite");
  }
}

Vector diagonal_of(const SparseOperator& a) { return csr::diagonal(a.entries(), 0); }

UntypedArray rows_with(const SaddlePoint& split, Role role) {
  return rows_in_fields(split.roles, static_cast<int>(role), static_cast<int>(role));
}

class SchurComplement final : public ComposedPreconditioner {
 public:
  explicit SchurComplement(const PreconditionerSpec& spec)
      : ComposedPreconditioner(spec, "field"), form_(keyword("schur", "auto")) {}

  Traits traits() const override {
    Traits own = ComposedPreconditioner::traits();
    own.is_hermitian = own.is_hermitian && spec().must_be_positive;
    own.restart = 60;  // A flow with convection gains most in its later steps.
    // A diagonal alone may miss the smooth pressures by far.
    if (!has_product()) own.strength = Strength::weak;
    return own;
  }

  void describe(Description& all) const override {
    all.used.emplace_back("fields");
    if (reads_mass()) all.used.emplace_back("pressure_mass");
    all.nested.push_back("schur: " + name_of_form());
    ComposedPreconditioner::describe(all);
  }

  bool can_recover(Failure failure) const override {
    return failure == Failure::slow ? form_ == "auto"
                                    : ComposedPreconditioner::can_recover(failure);
  }

  std::string recover(Failure failure) override {
    if (failure != Failure::slow) return ComposedPreconditioner::recover(failure);
    form_ = "commutator";
    start_afresh();
    return "The Schur complement's approximation was slow, so the least-squares commutator took "
           "its place";
  }

  std::vector<std::string> conclude(const Feedback& feedback) override {
    if (feedback.undoes_recovery && form_ != keyword("schur", "auto")) {
      form_ = "auto";
      start_afresh();
    }
    return ComposedPreconditioner::conclude(feedback);
  }

  std::optional<RowWeights> row_weights() const override { return plan_->row_weights; }

  LevelFacts level_facts() const override {
    LevelFacts facts = ComposedPreconditioner::level_facts();
    facts.fields.count = static_cast<int>(Role::empty) + 1;
    facts.fields.labels = plan_->split.roles;
    facts.fields.diagonal = plan_->diagonal;
    return facts;
  }

 private:
  struct Plan {
    SaddlePoint split;
    int64_t longest_row;
    UntypedArray primal = rows_with(split, Role::primal);
    UntypedArray constraints = rows_with(split, Role::constraint);
    Submatrix f{primal, primal};
    Submatrix rows{constraints, std::nullopt};
    Submatrix columns{std::nullopt, constraints};
    Submatrix b1{primal, std::nullopt};
    MatrixProduct l{};
    PackedOperator packed_b1{};
    Vector of_diagonal{}, of_product{};  // The weights of S~'s terms.
    double alpha = 0;
    std::optional<RowWeights> row_weights{};
    Vector diagonal{};  // F's and L's, in A's numbering.

    // For the commutator.
    PackedOperator packed_f{}, packed_rows{};
    Vector inverse_of_f{};
  };

  SaddlePoint split_of(const MatrixInfo& a) const {
    if (auto split = find_saddle_point(a, hints(), true)) return *std::move(split);
    throw LinAlgError(
        "schur found no constraints in A; give the hint fields, with the pressure as the last");
  }

  bool suits_plan(const MatrixInfo& a) override {
    return !a.given().space().any(
        csr::find_difference(split_of(a).roles.untyped(), plan_->split.roles.untyped())
            .has_value());
  }

  void plan(const MatrixInfo& a) override {
    plan_.reset();
    space_ = a.given().space();
    plan_ = std::make_unique<Plan>(Plan{split_of(a), a.row_survey().longest});
    Plan& plan = *plan_;
    const Operator& given = a.given();
    plan.of_diagonal = Vector::empty(given.dtype(), plan.constraints.size(), given.device());
    plan.of_product = plan.of_diagonal.empty_like();
    if (form_ == "commutator") {
      plan.inverse_of_f = Vector::empty(given.dtype(), plan.primal.size(), given.device());
    }
    const auto mass = hints().find("pressure_mass");
    if (reads_mass() && (mass == hints().end() || space_.any(mass->second.matrix()->shape()[0] !=
                                                             plan.split.pressures.size()))) {
      throw ValueError(
          "schur=pressure-mass needs the hint pressure_mass, with a row for each of the " +
          std::to_string(space_.allreduce(plan.split.pressures.size())) +
          " pressures; if some are pinned, give the hint fields too");
    }
  }

  void fill(const SparseOperator& a) override {
    Plan& plan = *plan_;
    const Vector diagonal = diagonal_of(a);
    set_up_primal(*plan.f.of(a), diagonal);
    const SharedMatrix rows = plan.rows.of(a, plan.longest_row);
    const SharedMatrix columns = plan.columns.of(a, plan.longest_row);
    plan.packed_b1.take(*plan.b1.of(*columns));
    const csr::Matrix entries = columns->entries();
    for_each_row(teams_for(entries, 4),
                 EliminatePrimal{ScalarEntries(entries), pointer(plan.split.roles),
                                 Scalars(diagonal), csr::values_in<int32_t>(plan.constraints),
                                 plan.constraints.size(), Scalars(entries.data)});
    const SharedMatrix l = plan.l.of(*rows, *columns);
    const Vector of_l = diagonal_of(*l);
    require_invertible(of_l, plan.constraints, space_, "the Schur complement");
    csr::scatter(plan.diagonal = diagonal, plan.constraints, of_l);
    weigh_rows(*l);
    if (has_product()) set_up_child(1, *l);
    if (form_ == "commutator") {
      plan.packed_rows.take(*rows);
    } else {
      weigh_terms(*rows, *l, of_l);
    }
  }

  void set_up_primal(const SparseOperator& f, const Vector& diagonal_of_a) {
    Plan& plan = *plan_;
    const Vector diagonal = taken(diagonal_of_a, plan.primal);
    require_invertible(diagonal, plan.primal, space_, "a primal unknown");
    // Under convection S~ limits convergence, so only the commutator gains from a costlier F~.
    ChildRequest request{.may_be_rough = form_ != "commutator"};
    // The coordinates belong to numbered nodes, which the primal unknowns keep.
    for (const char* name : {"nodes", "fields", "coordinates"}) {
      if (!hints().contains("nodes") || !hints().contains(name)) continue;
      const UntypedArray& all = hints().at(name).array().value();
      request.defaults.hints.emplace(name, all.shape.size() == 1 ? taken(all, plan.primal) : all);
    }
    set_up_child(0, f, request);
    if (form_ != "commutator") return;
    plan.packed_f.take(f);
    for_each(f.device(), diagonal.size(),
             Invert{Scalars(diagonal), Scalars(plan.inverse_of_f), 1, false});
  }

  // A M takes a primal residual to the constraints' rows, by a factor that depends on the units. If
  // that is large, GMRES makes no progress in A's own norm, and if tiny, it overlooks those rows.
  void weigh_rows(const SparseOperator& l) {
    Plan& plan = *plan_;
    const Vector q = plan.of_diagonal.empty_like();
    const Vector in_constraints = q.empty_like();
    const Vector in_primal = Vector::empty(q.dtype, plan.primal.size(), q.device());
    const VectorScratch scratch(q.device(), plan.split.roles.size(), space_);
    fill_at_random(q);
    l.apply(q, in_constraints);
    plan.packed_b1.shared()->apply(q, in_primal);
    const auto factor = [&] {
      return norm_of(scratch, in_constraints) / norm_of(scratch, in_primal);
    };
    const double plain = factor();
    if (!std::isnormal(plain) || (plain > 1e-5 && plain < 10)) return plan.row_weights.reset();
    if (!plan.row_weights) {
      plan.row_weights = {plan.diagonal.empty_like(), plan.diagonal.empty_like()};
    }
    const RowWeights& rows = *plan.row_weights;
    const auto write = [&](double of_constraints) {
      for_each(q.device(), plan.diagonal.size(),
               WeighRow{Scalars(plan.diagonal), pointer(plan.split.roles), of_constraints,
                        Scalars(rows.weights), Scalars(rows.inverses)});
    };
    // Scaling by the diagonal balances the materials. The factor is then measured again, which also
    // balances constraints whose rows were scaled without their columns.
    write(1);
    const Vector of_constraints = taken(rows.weights, plan.constraints);
    multiply_elements(of_constraints, q, q);
    l.apply(q, in_constraints);
    plan.packed_b1.shared()->apply(q, in_primal);
    multiply_elements(of_constraints, in_constraints, in_constraints);
    multiply_elements(taken(rows.weights, plan.primal), in_primal, in_primal);
    write(1 / factor());
  }

  Vector mass_of_constraints() const {
    const Vector given = diagonal_of(*hints().at("pressure_mass").matrix()->matrix());
    const Vector all = Vector::zeros(given.dtype, plan_->split.roles.size(), given.device());
    csr::scatter(all, plan_->split.pressures, given);
    Vector diagonal = taken(all, plan_->constraints);
    require_invertible(diagonal, plan_->constraints, space_, "the hint pressure_mass");
    return diagonal;
  }

  void weigh_terms(const SparseOperator& rows, const SparseOperator& l, const Vector& of_l) {
    Plan& plan = *plan_;
    const Vector sizes = reads_mass() ? mass_of_constraints() : of_l;
    const Vector diagonal = of_l.empty_like();
    const Vector q = of_l.empty_like();
    const Vector product = of_l.empty_like();
    const Vector whole = Vector::empty(q.dtype, plan.split.roles.size(), q.device());
    const VectorScratch scratch(q.device(), q.size(), l.space());
    const SharedOperator extension = extension_by(unturned_child(0));
    struct Energies {
      double diagonal, l, s;
    };
    const auto probe = [&] {
      const auto energy = [&] { return size_of_dot(scratch, q, product); };
      Energies found{};
      multiply_elements(diagonal, q, product);
      found.diagonal = energy();
      l.apply(q, product);
      found.l = energy();
      extension->apply(q, whole);
      rows.apply(whole, product);
      found.s = energy();
      return found;
    };
    const auto or_one = [](double weight) { return std::isnormal(weight) ? weight : 1; };

    fill_at_random(q);
    for_each(q.device(), q.size(),
             TakePhase{Scalars(of_l), Scalars(sizes), Scalars(diagonal), Scalars(q)});
    const Energies rough = probe();
    double beta = 0;
    if (has_product()) {
      // Two steps of inverse iteration leave L's smoothest modes.
      for (int step = 0; step < 2; ++step) {
        multiply_elements(of_l, q, product);
        child(1)->apply(product, q);
      }
      const Energies smooth = probe();
      beta = or_one(smooth.l / smooth.s);
    }
    // The product's term already takes this share of a rough pressure.
    const double share = beta * or_one(rough.s / rough.l);
    plan.alpha =
        form_ == "product" || share > 0.8 ? 0 : (1 - share) * or_one(rough.diagonal / rough.s);
    // beta fits only L's smoothest modes. Twice that also serves those that the diagonal misses.
    plan.of_product.fill(plan.alpha > 0 ? 2 * beta : beta);
    for_each(
        q.device(), q.size(),
        Invert{Scalars(diagonal), Scalars(plan.of_diagonal), plan.alpha, spec().must_be_positive});
  }

  // The form auto ignores pressure_mass, since L's diagonal takes fewer iterations.
  bool reads_mass() const { return form_ == "pressure-mass"; }
  bool has_product() const { return form_ != "diagonal" && !reads_mass(); }

  std::string name_of_form() const {
    if (form_ != "auto") return form_;
    if (plan_->alpha == 0) return "product";
    return "diagonal and product";
  }

  SharedOperator pressures_of_x() const {
    return selection(plan_->constraints, plan_->split.roles.size(), spec().dtype);
  }

  SharedOperator triangle(SharedOperator for_s, SharedOperator for_f, bool is_coupled) const {
    const Plan& plan = *plan_;
    return successive_corrections(
        *packed_a(),
        {{std::move(for_s), nullptr, plan.constraints, plan.constraints},
         {std::move(for_f),
          is_coupled ? product_of({plan.packed_b1.shared(), pressures_of_x()}) : nullptr,
          plan.primal, plan.primal}});
  }

  // From q to [-for_f B1 q; q]. A's rows of the constraints take that to S q.
  SharedOperator extension_by(SharedOperator for_f) const {
    return product_of({triangle(nullptr, std::move(for_f), true), pressures_of_x()->adjoint()});
  }

  // L~ (C - B2 D^-1 F D^-1 B1) L~, with D = diag(F): Elman and others, "Block preconditioners based
  // on approximate commutators" (2006).
  SharedOperator commutator() const {
    const Plan& plan = *plan_;
    const SharedOperator d = diagonal_operator(plan.inverse_of_f);
    return product_of({child(1), plan.packed_rows.shared(),
                       extension_by(product_of({d, plan.packed_f.shared(), d})),
                       unturned_child(1)});
  }

  SharedOperator compose() override {
    SharedOperator for_s = diagonal_operator(plan_->of_diagonal);
    if (form_ == "commutator") {
      for_s = commutator();
    } else if (has_product()) {
      for_s = sum_of(for_s, product_of({diagonal_operator(plan_->of_product), child(1)}));
    }
    return triangle(for_s, child(0), !spec().must_be_positive);
  }

  std::string form_;
  Space space_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace
}  // namespace schur

std::unique_ptr<PreconditionerImpl> make_schur(const PreconditionerSpec& spec) {
  return std::make_unique<schur::SchurComplement>(spec);
}

}  // namespace cusk::detail
