// A preconditioner or a solver M_f for each field's diagonal block of A. The additive split is
// block Jacobi over the fields, y_f = M_f x_f. The multiplicative one is block Gauss-Seidel, in the
// order of the fields' numbers: y_f = M_f (x_f - C_f y), where C_f has the columns of earlier
// fields.

#include <algorithm>

#include <cusk/core/creation.hpp>
#include <cusk/internal/distributed_rows.hpp>
#include <cusk/internal/keep_entries.hpp>
#include <cusk/linalg/error.hpp>

#include "base/vector_kernels.hpp"
#include "operator/fast_operator.hpp"
#include "precond/kinds.hpp"

namespace cusk::detail {
namespace {

struct LabelInTurn {
  int64_t first_row, count;
  int32_t* labels;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    labels[i] = static_cast<int32_t>((first_row + i) % count);
  }
};

struct IsInFields {
  const int32_t* labels;
  int first, last;
  CUSK_HOST_DEVICE bool operator()(int64_t /*row*/, int64_t column, int64_t /*k*/) const {
    return labels[column] >= first && labels[column] <= last;
  }
};

struct NumberInField {
  csr::Indices rows;
  int64_t first;
  int64_t* numbers;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { numbers[rows[i]] = first + i; }
};

// The entries of some of A's rows that lie in the columns of a range of fields.
csr::Traced entries_within(const csr::Traced& rows, const Array<int32_t>& labels, int first,
                           int last) {
  const csr::Traced kept =
      csr::keep_entries(rows.pattern, IsInFields{pointer(labels), first, last});
  return {kept.pattern, taken(rows.source, kept.source)};
}

struct Field {
  int number;
  UntypedArray rows;  // Its unknowns among A's.
  csr::Traced block;
  std::shared_ptr<const RowLayout> layout{};  // The block's, across ranks.
  std::optional<csr::Traced> coupling{};
  Vector x{}, y{};

  std::shared_ptr<PreconditionerNode> child{};
  std::optional<FastOperator> c{};
  mutable SharedOperator adjoint_of_c{};
};

class FieldSplit final : public PreconditionerImpl {
 public:
  explicit FieldSplit(PreconditionerSpec spec) : spec_(std::move(spec)) {
    const auto split = spec_.options.settings.find("split");
    is_multiplicative_ = split != spec_.options.settings.end() && split->second == "multiplicative";
  }

  Change set_up(const MatrixInfo& matrix) override {
    const csr::Matrix a = matrix.entries();
    const Halo* halo = matrix.matrix()->halo();
    const bool is_new = matrix.given().space().any(!has_pattern(a, halo));
    if (is_new) plan(a, halo);
    bool has_new_memory = is_new;
    for (Field& field : fields_) {
      try {
        has_new_memory = set_up_field(field, a.data) || has_new_memory;
      } catch (const linalg::LinAlgError& error) {
        throw linalg::LinAlgError("within field " + std::to_string(field.number) + ", " +
                                  error.what());
      }
    }
    return has_new_memory ? Change::pattern : Change::values;
  }

  // Beside the children's work and the couplings, it moves 4 vectors and 2 lists of rows.
  void apply(const Vector& x, const Vector& y) const override {
    const Vector& solved = with_ghosts_ ? *with_ghosts_ : y;
    for (const Field& field : fields_) {
      take(field.x, x, field.rows);
      if (field.c) {
        if (with_ghosts_) halo_.value().complete(solved);
        field.c->apply(solved, field.y);
        add_scaled(field.x, -1, field.y, field.x);
      }
      field.child->apply(field.x, field.y);
      store(field, solved);
    }
    if (with_ghosts_) y.assign(solved(slice(y.size())));
  }

  void apply_adjoint(const Vector& x, const Vector& y) const override {
    if (with_ghosts_) throw ValueError("a multiplicative field split has no adjoint across ranks");
    const Vector rest = x.copy();
    const Vector moved = x.empty_like();
    for (auto k = fields_.size(); k-- > 0;) {
      const Field& field = fields_[k];
      take(field.x, rest, field.rows);
      field.child->impl().apply_adjoint(field.x, field.y);
      store(field, y);
      if (!field.c) continue;
      if (!field.adjoint_of_c) field.adjoint_of_c = field.c->packed()->unpacked()->adjoint();
      field.adjoint_of_c->apply(field.y, moved);
      add_scaled(rest, -1, moved, rest);
    }
  }

  Traits traits() const override {
    Traits all{.sign = spec_.must_be_positive ? Sign::positive : Sign::of_matrix,
               .is_hermitian = !is_multiplicative_,
               .crosses_ranks = true};
    for (const Field& field : fields_) {
      const Traits& own = field.child->traits();
      all.is_hermitian = all.is_hermitian && own.is_hermitian;
      all.varies = all.varies || own.varies;
      all.is_recordable = all.is_recordable && own.is_recordable;
    }
    return all;
  }

  void describe(Description& all) const override {
    all.used.emplace_back(spec_.options.hints.contains("fields") ? "fields" : "block_size");
    for (const Field& field : fields_) {
      const std::string title = "field." + std::to_string(field.number);
      const std::string prefix = title + ".";
      const Description own = field.child->describe();
      all.nested.push_back(title + ": " + field.child->name());
      for (const std::string& line : own.nested) all.nested.push_back(prefix + line);
      for (const std::string& name : own.used) {
        all.used.insert(all.used.end(), {"field." + name, prefix + name});
      }
    }
  }

  // A split that stalls has mostly left out too much coupling, which no child can mend.
  bool can_recover(Failure failure) const override {
    return failure != Failure::stalled &&
           std::any_of(fields_.begin(), fields_.end(), [&](const Field& field) {
             return field.child->impl().can_recover(failure);
           });
  }

  std::string recover(Failure failure) override {
    std::string changes;
    for (const Field& field : fields_) {
      if (!field.child->impl().can_recover(failure)) continue;
      changes += (changes.empty() ? "" : ". ") + in_field(field, field.child->recover(failure));
    }
    return changes;
  }

  std::vector<std::string> conclude(const Feedback& feedback) override {
    std::vector<std::string> changes;
    for (const Field& field : fields_) {
      for (const std::string& change : field.child->conclude(feedback)) {
        changes.push_back(in_field(field, change));
      }
    }
    return changes;
  }

  bool has_aged() const override {
    return std::any_of(fields_.begin(), fields_.end(),
                       [](const Field& field) { return field.child->impl().has_aged(); });
  }

 private:
  static std::string in_field(const Field& field, const std::string& change) {
    return change + " (field " + std::to_string(field.number) + ")";
  }

  bool has_pattern(const csr::Pattern& a, const Halo* halo) const {
    return pattern_ && csr::same_pattern(a, *pattern_) &&
           !(halo_ && csr::find_difference(halo_->numbering().ghosts.untyped(),
                                           halo->numbering().ghosts.untyped()));
  }

  // Each column's field, ghosts included.
  Array<int32_t> labels_for(const csr::Pattern& a, const Halo* halo) const {
    auto labels = empty<int32_t>(a.columns(), a.device());
    if (const auto hint = spec_.options.hints.find("fields"); hint != spec_.options.hints.end()) {
      assign(csr::part(labels.untyped(), 0, a.rows()), hint->second.array().value());
    } else if (const auto count = spec_.options.precond_options.block_size) {
      for_each(a.device(), a.rows(),
               LabelInTurn{space_of(halo).first_row, *count, pointer(labels)});
    } else {
      throw ValueError(
          "field-split needs the hint fields, or the block_size of fields that take turns");
    }
    if (halo != nullptr) halo->complete(labels.untyped());
    return labels;
  }

  void plan(const csr::Matrix& a, const Halo* halo) {
    fields_.clear();
    pattern_ = csr::retained(a);
    if (halo != nullptr) halo_ = *halo;
    if (halo != nullptr && is_multiplicative_) {
      with_ghosts_ = Vector::zeros(a.data.dtype, a.columns(), a.device());
    }
    const Array<int32_t> labels = labels_for(a, halo);
    const csr::Sorted sorted = csr::sort_keys(
        csr::converted(csr::part(labels.untyped(), 0, a.rows()), a.index_type()), most_fields - 1);
    const std::vector<int64_t> starts =
        Array<int64_t>(csr::offsets_of(sorted.keys, most_fields, csr::int64)).to_vector();
    for (int number = 0; number < most_fields; ++number) {
      const int64_t count = starts[number + 1] - starts[number];
      if (!space_of(halo).any(count > 0)) continue;
      const UntypedArray rows = csr::part(sorted.order, starts[number], count);
      const csr::Traced entries = csr::chosen_rows(a, rows);
      Field field{number, rows, entries_within(entries, labels, number, number)};
      renumber_block(field, halo);
      if (is_multiplicative_ && !fields_.empty()) {
        field.coupling = entries_within(entries, labels, 0, number - 1);
      }
      field.x = Vector::empty(a.data.dtype, count, a.device());
      field.y = field.x.empty_like();
      fields_.push_back(std::move(field));
    }
  }

  // Gives the block's columns the numbers that they have within their field.
  static void renumber_block(Field& field, const Halo* halo) {
    csr::Pattern& block = field.block.pattern;
    const int64_t count = block.rows();
    const int64_t first = halo != nullptr ? halo->ranks()->items_before(count) : 0;
    const auto numbers = zeros<int64_t>(block.columns(), block.device());
    for_each(block.device(), count,
             NumberInField{csr::to_read(field.rows), first, pointer(numbers)});
    if (halo != nullptr) halo->complete(numbers.untyped());
    const UntypedArray columns = taken(numbers.untyped(), block.indices);
    if (halo == nullptr) {
      block = {{count, count}, block.indptr, csr::converted(columns, block.index_type())};
      return;
    }
    const Numbering numbering = Numbering::covering(first, count, {columns});
    block = {{count, numbering.size()}, block.indptr, numbering.local(columns)};
    field.layout = std::make_shared<RowLayout>(
        halo->ranks(), first, LocalRows{csr::Matrix{block, UntypedArray()}, numbering});
  }

  // Returns whether a recording of apply() has gone out of date.
  bool set_up_field(Field& field, const UntypedArray& values) const {
    if (field.coupling) {
      const SharedMatrix c = sparse_operator(field.coupling->with(values));
      field.adjoint_of_c.reset();
      if (!field.c || field.c->refresh(*c) == Change::pattern) field.c.emplace(c);
    }
    const csr::Matrix entries = field.block.with(values);
    const SharedMatrix block =
        field.layout
            ? distributed_operator(std::make_shared<DistributedRows>(field.layout, entries.data))
            : sparse_operator(entries);
    if (!field.child) {
      field.child = spec_.make_child(field.number, MatrixInfo(*block));
      return true;
    }
    const int64_t before = field.child->generation();
    field.child->set_up(MatrixInfo(*block));
    return before != field.child->generation();
  }

  void store(const Field& field, const Vector& y) const {
    if (spec_.must_be_positive && field.child->traits().sign == Sign::negative) {
      scale(-1, field.y, field.y);
    }
    csr::scatter(y, field.rows, field.y);
  }

  PreconditionerSpec spec_;
  bool is_multiplicative_;
  std::optional<csr::Pattern> pattern_;
  std::optional<Halo> halo_;
  std::optional<Vector> with_ghosts_;  // y, where a coupling needs other ranks' parts of it.
  std::vector<Field> fields_;
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_field_split(const PreconditionerSpec& spec) {
  return std::make_unique<FieldSplit>(spec);
}

}  // namespace cusk::detail
