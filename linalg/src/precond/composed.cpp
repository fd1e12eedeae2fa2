#include "precond/composed.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace cusk::detail {

Change ComposedPreconditioner::set_up(const MatrixInfo& a) {
  require_row_survey(a, spec_.name);
  adjoint_.reset();
  const auto version = [&] { return std::pair(builds_, tree_ ? tree_->generation() : 0); };
  const auto before = version();
  build(a, a_.take(*a.matrix(), a.packed()) || !suits_plan(a));
  return version() == before ? Change::values : Change::pattern;
}

void ComposedPreconditioner::build(const MatrixInfo& a, bool is_new) {
  if (is_new) {
    tree_.reset();
    children_.clear();
    plan(a);
  }
  // All that values can change of the tree, and of a method that is built on it.
  const auto outline = [&] {
    std::vector<bool> all{row_weights().has_value()};
    for (const auto& child : children_) all.push_back(sign_of_child(child.first) == Sign::negative);
    return all;
  };
  const std::vector<bool> before = outline();
  is_known_hermitian_ = a.is_known_hermitian();
  fill(*a.with_narrow_indices());
  if (!is_new && outline() == before) return;
  tree_ = compose();
  ++builds_;
}

void ComposedPreconditioner::start_afresh() {
  adjoint_.reset();
  build(MatrixInfo(*a_.unpacked()), true);
}

void ComposedPreconditioner::apply_adjoint(const Vector& x, const Vector& y) const {
  if (!adjoint_) adjoint_ = adjoint_of(*tree_);
  adjoint_->apply(x, y);
}

void ComposedPreconditioner::set_up_child(int number, const SparseOperator& block,
                                          const ChildRequest& request) try {
  MatrixInfo info(block);
  if (request.keeps_symmetry && is_known_hermitian_) info.take_as_hermitian();
  Child& child = children_[number];
  if (child.node) {
    child.node->set_up(info);
  } else {
    child.node = spec_.make_child(number, info, request);
  }
  const bool is_weak = child.node->traits().strength == Strength::weak;
  child.is_strong = !is_weak || (child.node->as_diagonal() && info.is_dominant());
  child.rows = info.row_survey_so_far();
} catch (const LinAlgError& error) {
  throw LinAlgError(fmt::format("within {}, {}", name_of(number), error.what()));
}

SharedOperator ComposedPreconditioner::child(int number) const {
  const SharedOperator node = unturned_child(number);
  const bool is_turned = spec_.must_be_positive && sign_of_child(number) == Sign::negative;
  return is_turned ? scaled_by(-1, node) : node;
}

std::string ComposedPreconditioner::keyword(const std::string& name,
                                            const std::string& usual) const {
  const auto setting = spec_.options.settings.find(name);
  return setting != spec_.options.settings.end() ? setting->second : usual;
}

Traits ComposedPreconditioner::traits() const {
  Traits all{.strength = Strength::multilevel,
             .sign = spec_.must_be_positive ? Sign::positive : Sign::of_matrix,
             .crosses_ranks = true,
             .is_coupled = true};
  for (const auto& [number, child] : children_) {
    const Traits& own = child.node->traits();
    if (!child.is_strong) all.strength = Strength::weak;
    all.is_hermitian = all.is_hermitian && own.is_hermitian;
    all.varies = all.varies || own.varies;
    all.is_recordable = all.is_recordable && own.is_recordable;
  }
  return all;
}

void ComposedPreconditioner::describe(Description& all) const {
  for (const auto& [number, child] : children_) {
    const std::string prefix = fmt::format("{}.{}", title_, number);
    const Description own = child.node->describe();
    all.nested.push_back(fmt::format("{}: {}", prefix, child.node->name()));
    for (const std::string& line : own.nested) {
      all.nested.push_back(fmt::format("{}.{}", prefix, line));
    }
    for (const std::string& name : own.used) {
      all.used.push_back(fmt::format("{}.{}", title_, name));
      all.used.push_back(fmt::format("{}.{}", prefix, name));
      if (hints().contains(name)) all.used.push_back(name);
    }
  }
}

// A tree that stalls has mostly left out too much coupling, which no child can mend.
bool ComposedPreconditioner::can_recover(Failure failure) const {
  return failure != Failure::stalled && std::ranges::any_of(children_, [&](const auto& child) {
           return child.second.node->impl().can_recover(failure);
         });
}

std::string ComposedPreconditioner::recover(Failure failure) {
  std::string changes;
  for (const auto& [number, child] : children_) {
    if (!child.node->impl().can_recover(failure)) continue;
    changes += fmt::format("{}{} ({})", changes.empty() ? "" : ". ", child.node->recover(failure),
                           name_of(number));
  }
  return changes;
}

std::vector<std::string> ComposedPreconditioner::conclude(const Feedback& feedback) {
  std::vector<std::string> changes;
  for (const auto& [number, child] : children_) {
    for (const std::string& change : child.node->conclude(feedback)) {
      changes.push_back(fmt::format("{} ({})", change, name_of(number)));
    }
  }
  return changes;
}

bool ComposedPreconditioner::has_aged() const {
  return std::ranges::any_of(
      children_, [](const auto& child) { return child.second.node->impl().has_aged(); });
}

LevelFacts ComposedPreconditioner::level_facts() const {
  LevelFacts all{};
  Fields& fields = all.fields;
  for (const auto& [number, child] : children_) {
    if (child.node->traits().strength != Strength::multilevel || !child.rows) continue;
    const LevelFacts own = child.node->impl().level_facts();
    const RowSurvey& rows = *child.rows;
    all.is_rescaled_by_guess = all.is_rescaled_by_guess || own.is_rescaled_by_guess;
    all.null_pivots += own.null_pivots;
    int& span = own.is_scalar && own.follows_jumps ? fields.followed_span : fields.other_span;
    span = std::max(span, rows.coupled_span);
    const bool has_unit_diagonal = rows.least_exponent >= -1 && rows.largest_exponent <= 0;
    fields.may_hide_jumps = fields.may_hide_jumps || own.is_rescaled_by_guess ||
                            (has_unit_diagonal && (own.may_be_scaled || own.is_rescaled));
  }
  return all;
}

}  // namespace cusk::detail
