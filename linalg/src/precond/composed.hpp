#pragma once

#include <map>

#include <cusk/internal/preconditioner.hpp>

#include "operator/composite.hpp"
#include "operator/corrections.hpp"

namespace cusk::detail {

/// A preconditioner that is a tree of operators, with other preconditioners among its leaves. It
/// passes the solver's questions on to those children.
class ComposedPreconditioner : public PreconditionerImpl {
 public:
  Change set_up(const MatrixInfo& a) final;
  void apply(const Vector& x, const Vector& y) const final { tree_->apply(x, y); }
  void apply_adjoint(const Vector& x, const Vector& y) const final;

  /// Hermitian if the children are, and weak unless each is near its block's inverse.
  Traits traits() const override;
  void describe(Description& all) const override;

  bool can_recover(Failure failure) const override;
  std::string recover(Failure failure) override;
  std::vector<std::string> conclude(const Feedback& feedback) override;
  bool has_aged() const final;
  LevelFacts level_facts() const override;

 protected:
  /// `children` is their name in the dotted options.
  ComposedPreconditioner(PreconditionerSpec spec, std::string children)
      : spec_(std::move(spec)), title_(std::move(children)) {}

  /// Forgets all that belongs to the last pattern. It comes before the first fill() too.
  virtual void plan(const MatrixInfo& a) = 0;

  /// Whether new values in the same pattern need no new plan.
  virtual bool suits_plan(const MatrixInfo& /*a*/) { return true; }

  /// Computes the leaves from A, which has 32-bit indices.
  virtual void fill(const SparseOperator& a) = 0;

  /// Puts the leaves together, after the first fill() of a plan.
  virtual SharedOperator compose() = 0;

  /// Makes the child at its first call.
  void set_up_child(int number, const SparseOperator& block, const ChildRequest& request = {});

  /// The first is negated where the child is negative and MINRES needs it positive.
  SharedOperator child(int number) const;
  SharedOperator unturned_child(int number) const { return children_.at(number).node; }
  Sign sign_of_child(int number) const { return children_.at(number).node->traits().sign; }

  /// Plans and fills again, from the packed copy of A.
  void start_afresh();

  const PreconditionerSpec& spec() const { return spec_; }
  const linalg::Hints& hints() const { return spec_.options.hints; }
  std::string keyword(const std::string& name, const std::string& usual) const;
  const SharedOperator& packed_a() const { return a_.shared(); }

 private:
  struct Child {
    std::shared_ptr<PreconditionerNode> node;
    bool is_strong;
    std::optional<RowSurvey> rows;  // Of its block.
  };

  void build(const MatrixInfo& a, bool is_new);
  std::string name_of(int number) const { return title_ + " " + std::to_string(number); }

  PreconditionerSpec spec_;
  std::string title_;
  PackedOperator a_;
  std::map<int, Child> children_;
  SharedOperator tree_;
  mutable SharedOperator adjoint_;
  int64_t builds_ = 0;
  bool is_known_hermitian_ = false;
};

}  // namespace cusk::detail
