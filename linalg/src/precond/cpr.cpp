// The constrained pressure residual method for a fully implicit reservoir (Wallis, 1983). With D
// the cells' diagonal blocks, it makes three corrections in turn:
//
//     the pressures     by child 0, for the equation W A that weights W make of each cell's;
//     the other kinds   by Jacobi sweeps on their block of D^-1 A, which follow the flow;
//     all unknowns      by D^-1.
//
// The sweeps take the place of the usual ILU, whose triangular solves would idle a GPU.

#include <cusk/internal/atomics.hpp>

#include "base/halo/positions.hpp"
#include "factor/small_inverse.hpp"
#include "operator/graph.hpp"
#include "precond/composed.hpp"
#include "precond/coupled/cells.hpp"
#include "precond/kinds.hpp"
#include "precond/pivots.hpp"

namespace cusk::detail {
namespace cpr {
namespace {

constexpr int most = most_unknowns_of_cell;

struct HasKind {
  CellView cells;
  int kind;
  bool wanted;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    return (cells.kind_of(static_cast<int32_t>(i)) == kind) == wanted;
  }
};

struct LabelKind {
  CellView cells;
  int32_t* kinds;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    kinds[i] = cells.kind_of(static_cast<int32_t>(i));
  }
};

struct MarkKind {
  HasKind has_kind;
  Reals marks;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { marks.set(i, has_kind(i) ? 1 : 0); }
};

// A matrix with a dense block for each cell.
struct CellBlocks : CellView {
  CUSK_HOST_DEVICE int64_t position(int64_t cell, int row, int column) const {
    int before = 0;
    for (int kind = 0; kind < block; ++kind) {
      before += unknown(cell, kind) < unknown(cell, column) ? 1 : 0;
    }
    return int64_t{block} * unknown(cell, row) + before;
  }
};

struct NumberBlock {
  CellBlocks cells;
  int32_t* indices;
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t cell = item / cells.block;
    for (int column = 0; column < cells.block; ++column) {
      indices[cells.position(cell, static_cast<int>(item % cells.block), column)] =
          cells.unknown(cell, column);
    }
  }
};

struct Blocks {
  CellBlocks cells;
  ScalarEntries a;
  int pressure;

  CUSK_HOST_DEVICE double diagonal(int64_t cell, int row, int column) const {
    return a.at(cells.unknown(cell, row), cells.unknown(cell, column)).re;
  }
};

// For invert_each: D, or with `sums`, D with those in place of all columns but the pressure's.
struct InvertBlock : Blocks {
  Reals sums;
  int64_t rows;
  Reals inverses;
  int64_t* first_singular;

  CUSK_HOST_DEVICE int size(int64_t /*cell*/) const { return cells.block; }
  CUSK_HOST_DEVICE double element(int64_t cell, int row, int column) const {
    return sums.data == nullptr || column == pressure
               ? diagonal(cell, row, column)
               : sums[row * rows + cells.unknown(cell, column)];
  }
  CUSK_HOST_DEVICE void store(int64_t cell, int row, SmallMatrix<double> inverse) const {
    for (int c = 0; c < inverse.size; ++c) {
      inverses.set(cells.position(cell, row, c), inverse(row, c));
    }
  }
  CUSK_HOST_DEVICE void singular(int64_t cell, int column) const {
    if (sums.data == nullptr) raise_to(*first_singular, INT64_MAX - cells.unknown(cell, column));
  }
};

// The sizes of the equations, in their own units.
struct Units {
  using IsPlainSum = void;
  double of_equation[most] = {};
  friend CUSK_HOST_DEVICE Units operator+(Units a, const Units& b) {
    for (int row = 0; row < most; ++row) a.of_equation[row] += b.of_equation[row];
    return a;
  }
};

struct MeasureUnits : Blocks {
  CUSK_HOST_DEVICE Units operator()(int64_t cell) const {
    Units units;
    for (int row = 0; row < most; ++row) {
      units.of_equation[row] = row < cells.block ? std::fabs(diagonal(cell, row, pressure)) : 0;
    }
    return units;
  }
};

// The fluxes cancel in the sum of a column, and leave the storage term. So weights that annul those
// sums are true IMPES weights, and nearly the same in all cells, which keeps W A near to symmetric.
// Where they make the pressure's entries cancel instead, those of D serve (quasi-IMPES).
struct SettleWeights : Blocks {
  Units units;
  Reals of_diagonal, weights;

  CUSK_HOST_DEVICE void operator()(int64_t cell) const {
    double terms = 0;  // With their signs, they add up to one.
    for (int row = 0; row < cells.block; ++row) {
      terms +=
          std::fabs(weights[cells.position(cell, pressure, row)] * diagonal(cell, row, pressure));
    }
    const Reals chosen = terms < 2 ? weights : of_diagonal;
    double norm = 0;
    for (int row = 0; row < cells.block; ++row) {
      norm += std::fabs(chosen[cells.position(cell, pressure, row)]) * units.of_equation[row];
    }
    for (int row = 0; row < cells.block; ++row) {
      const int64_t k = cells.position(cell, pressure, row);
      weights.set(k, chosen[k] / norm);
    }
  }
};

class ConstrainedPressureResidual final : public ComposedPreconditioner {
 public:
  explicit ConstrainedPressureResidual(const PreconditionerSpec& spec)
      : ComposedPreconditioner(spec, "field") {}

  Traits traits() const override {
    Traits own = ComposedPreconditioner::traits();
    own.is_hermitian = false;
    return own;
  }

  void describe(Description& all) const override {
    const Cells& cells = plan_->cells;
    if (cells.kinds) all.used.emplace_back("fields");
    all.nested.push_back("cpr: the pressure is unknown " + std::to_string(cells.pressure) +
                         " of a cell's " + std::to_string(cells.view.block));
    ComposedPreconditioner::describe(all);
  }

  bool can_recover(Failure failure) const override {
    return failure == Failure::slow ? !has_second_child_
                                    : ComposedPreconditioner::can_recover(failure);
  }

  std::string recover(Failure failure) override {
    if (failure != Failure::slow) return ComposedPreconditioner::recover(failure);
    has_second_child_ = true;
    start_afresh();
    return "CPR was slow, so the unknowns beside the pressure got a preconditioner of their own";
  }

  LevelFacts level_facts() const override {
    LevelFacts facts = ComposedPreconditioner::level_facts();
    const CellView& cells = plan_->cells.view;
    const auto kinds = empty<int32_t>(packed_a()->shape()[0], packed_a()->device());
    for_each(kinds.device(), kinds.size(), LabelKind{cells, pointer(kinds)});
    facts.fields.count = cells.block;
    facts.fields.labels = kinds;
    return facts;
  }

 private:
  struct Plan {
    Cells cells;
    UntypedArray pressures, others;
    MatrixLayout blocks;
    Submatrix pressure_rows{pressures, std::nullopt}, other_rows{others, std::nullopt};
    Submatrix pressure_columns{std::nullopt, pressures}, other_columns{std::nullopt, others};
    Transposition for_sums{};
    MatrixProduct of_pressures{}, of_others{};
    PackedOperator weights{}, inverses{}, inverses_of_others{}, transport{};
  };

  static UntypedArray rows_of(const Cells& cells, int kind, bool wanted, Device device) {
    return positions_where(device, int64_t{cells.view.block} * cells.view.count,
                           HasKind{cells.view, kind, wanted});
  }

  void plan(const MatrixInfo& a) override {
    plan_.reset();
    if (a.is_complex()) throw ValueError("cpr takes only real matrices");
    const std::optional<Cells> cells = find_cells(a, spec().options, true);
    if (!cells) {
      throw LinAlgError(
          "cpr found no cells of 2 to 6 unknowns in A; give block_size or the hint fields, and "
          "whole cells to each rank");
    }
    const Device device = a.given().device();
    const int64_t rows = a.given().shape()[0];
    const int block = cells->view.block;
    if (block * rows > INT32_MAX) throw OverflowError("cpr's blocks are beyond 32-bit indices");
    const csr::Pattern blocks{{rows, rows},
                              csr::counting(rows + 1, csr::int32, device, 0, block),
                              allocate(csr::int32, block * rows, device)};
    for_each(device, rows, NumberBlock{{cells->view}, csr::values_out<int32_t>(blocks.indices)});
    const Space& space = a.given().space();
    plan_ = std::make_unique<Plan>(
        Plan{*cells, rows_of(*cells, cells->pressure, true, device),
             rows_of(*cells, cells->pressure, false, device),
             space.is_distributed()
                 ? MatrixLayout(blocks, space.ranks,
                                Numbering::without_ghosts(space.first_row, rows, device))
                 : MatrixLayout(blocks)});
  }

  void fill(const SparseOperator& a) override {
    Plan& plan = *plan_;
    const Blocks blocks{{plan.cells.view}, ScalarEntries(a.entries()), plan.cells.pressure};
    const SharedMatrix inverses = inverted(a, blocks, std::nullopt);
    plan.inverses.take(*inverses);
    const Vector sums = fill_transport(a, *inverses);

    const SharedMatrix all_weights = inverted(a, blocks, sums);
    const int64_t count = plan.cells.view.count;
    Units units = a.space().allreduce(sum_on_host(a.device(), count, MeasureUnits{blocks}));
    for (double& unit : units.of_equation) unit /= static_cast<double>(a.whole_shape()[0]);
    for_each(a.device(), count,
             SettleWeights{blocks, units, Reals(inverses->entries().data),
                           Reals(all_weights->entries().data)});
    const SharedMatrix weights = plan.pressure_rows.of(*all_weights);
    plan.weights.take(*weights);
    const SharedMatrix pressure = plan.of_pressures.of(*weights, *plan.pressure_columns.of(a));
    ChildRequest scalar;
    scalar.defaults.precond_options.block_size = 1;
    set_up_child(0, *pressure, scalar);
  }

  SharedMatrix inverted(const SparseOperator& a, const Blocks& blocks,
                        const std::optional<Vector>& sums) const {
    const UntypedArray values = allocate(a.dtype(), plan_->blocks.pattern().nnz(), a.device());
    const FirstRow singular(a.device());
    invert_each<double>(a.device(), blocks.cells.count, blocks.cells.block,
                        InvertBlock{blocks, sums ? Reals(*sums) : Reals(), a.shape()[0],
                                    Reals(values), singular.word()});
    if (const auto row =
            sums ? std::nullopt : a.space().earliest(singular.found(), a.space().first_row)) {
      refuse_pivot("cpr", *row, "its cell's block is singular");
    }
    return plan_->blocks.with(values);
  }

  // Returns the sums of A's columns beside the pressure's, for one kind of equation after another.
  Vector fill_transport(const SparseOperator& a, const SparseOperator& inverses) {
    Plan& plan = *plan_;
    const SharedMatrix columns = plan.other_columns.of(a);
    {
      const SharedMatrix rows = plan.other_rows.of(inverses);
      plan.inverses_of_others.take(*rows);
      const SharedMatrix transport = plan.of_others.of(*rows, *columns);
      if (has_second_child_) {
        set_up_child(1, *transport);
      } else {
        plan.transport.take(*transport);
      }
    }
    const int64_t rows = a.shape()[0];
    const SharedMatrix turned = plan.for_sums.of(*columns);
    Vector sums = Vector::empty(a.dtype(), plan.cells.view.block * rows, a.device());
    const Vector marks = Vector::empty(a.dtype(), rows, a.device());
    const Vector of_kind = Vector::empty(a.dtype(), plan.others.size(), a.device());
    for (int kind = 0; kind < plan.cells.view.block; ++kind) {
      for_each(a.device(), rows, MarkKind{{plan.cells.view, kind, true}, Reals(marks)});
      turned->apply(marks, of_kind);
      csr::scatter(csr::part(sums, kind * rows, rows), plan.others, of_kind);
    }
    return sums;
  }

  // Each sweep carries a correction one cell downstream.
  SharedOperator sweeps() const {
    const SharedOperator& transport = plan_->transport.shared();
    std::vector<SubspaceCorrection> steps(
        spec().options.precond_options.sweeps.value_or(most_sweeps), {nullptr, transport});
    steps.front().coupling = nullptr;
    return successive_corrections(*transport, std::move(steps));
  }

  SharedOperator compose() override {
    const Plan& plan = *plan_;
    const SharedOperator for_others = has_second_child_ ? child(1) : sweeps();
    return successive_corrections(
        *packed_a(),
        {{.solve = product_of({child(0), plan.weights.shared()}), .to = plan.pressures},
         {.solve = product_of({for_others, plan.inverses_of_others.shared()}),
          .coupling = packed_a(),
          .to = plan.others},
         {.solve = plan.inverses.shared(), .coupling = packed_a()}});
  }

  std::unique_ptr<Plan> plan_;
  bool has_second_child_ = false;
};

}  // namespace
}  // namespace cpr

std::unique_ptr<PreconditionerImpl> make_cpr(const PreconditionerSpec& spec) {
  return std::make_unique<cpr::ConstrainedPressureResidual>(spec);
}

}  // namespace cusk::detail
