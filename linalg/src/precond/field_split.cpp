// A preconditioner or a solver M_f for each field's diagonal block of A. The additive split is
// block Jacobi over the fields, y_f = M_f x_f. The multiplicative one is block Gauss-Seidel, in the
// order of the fields' numbers: y_f = M_f (x_f - C_f y), where C_f has the columns of earlier
// fields.

#include "precond/composed.hpp"
#include "precond/coupled/fields.hpp"
#include "precond/kinds.hpp"

namespace cusk::detail {
namespace {

class FieldSplit final : public ComposedPreconditioner {
 public:
  explicit FieldSplit(const PreconditionerSpec& spec)
      : ComposedPreconditioner(spec, "field"),
        is_multiplicative_(keyword("split", "additive") == "multiplicative") {}

  Traits traits() const override {
    Traits own = ComposedPreconditioner::traits();
    own.strength = Strength::weak;
    own.is_hermitian = own.is_hermitian && !is_multiplicative_;
    own.is_coupled = false;
    return own;
  }

  void describe(Description& all) const override {
    all.used.emplace_back(hints().contains("fields") ? "fields" : "block_size");
    ComposedPreconditioner::describe(all);
  }

 private:
  struct Field {
    int number;
    UntypedArray rows;
    Subset earlier_rows;
    Submatrix block{rows, rows}, coupling{rows, earlier_rows};
    PackedOperator packed_coupling{};
  };

  Array<int32_t> labels_for(const Operator& a) const {
    if (auto given = given_fields(hints())) return *std::move(given);
    if (const auto count = spec().options.precond_options.block_size) {
      return labels_in_turn(a, *count);
    }
    throw ValueError(
        "field-split needs the hint fields, or the block_size of fields that take turns");
  }

  void plan(const MatrixInfo& a) override {
    fields_.clear();
    const Array<int32_t> labels = labels_for(a.given());
    for (int number = 0, last = last_field(labels, a.given().space()); number <= last; ++number) {
      const UntypedArray rows = rows_in_fields(labels, number, number);
      if (!a.given().space().any(rows.size() > 0)) continue;
      Subset earlier;
      if (is_multiplicative_ && !fields_.empty()) earlier = rows_in_fields(labels, 0, number - 1);
      fields_.push_back({number, rows, earlier});
    }
  }

  void fill(const SparseOperator& a) override {
    for (Field& field : fields_) {
      if (field.earlier_rows) field.packed_coupling.take(*field.coupling.of(a));
      set_up_child(field.number, *field.block.of(a));
    }
  }

  SharedOperator compose() override {
    const Operator& a = *packed_a();
    std::vector<SubspaceCorrection> steps;
    for (const Field& field : fields_) {
      steps.push_back({child(field.number), nullptr, field.rows, field.rows});
      if (!field.earlier_rows) continue;
      steps.back().coupling = product_of({field.packed_coupling.shared(),
                                          selection(*field.earlier_rows, a.shape()[1], a.dtype())});
    }
    return successive_corrections(a, std::move(steps));
  }

  bool is_multiplicative_;
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_field_split(const PreconditionerSpec& spec) {
  return std::make_unique<FieldSplit>(spec);
}

}  // namespace cusk::detail
