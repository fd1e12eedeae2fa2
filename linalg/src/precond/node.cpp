#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {
namespace {

class AdjointOfNode final : public Operator {
 public:
  explicit AdjointOfNode(std::shared_ptr<const PreconditionerNode> node)
      : Operator(node->shape(), node->dtype(), node->device(), node->space()),
        node_(std::move(node)) {}

  bool recordable() const override { return false; }
  SharedOperator adjoint() const override { return node_; }

  void apply(const Vector& x, const Vector& y) const override {
    // An update may have changed the size.
    require_vector_for(node_->shape(), node_->device(), "x", x, node_->shape()[0]);
    node_->impl().apply_adjoint(x, y);
  }

 private:
  std::shared_ptr<const PreconditionerNode> node_;
};

}  // namespace

PreconditionerNode::PreconditionerNode(std::string name, std::vector<std::string> reads, Make make,
                                       const MatrixInfo& a)
    : Operator(a.given().shape(), a.given().dtype(), a.given().device(), a.given().space()),
      name_(std::move(name)),
      reads_(std::move(reads)),
      make_(std::move(make)) {
  set_up(a);
}

// The implementation is taken out for each change, so that an exception cannot leave it half done.
std::unique_ptr<PreconditionerImpl> PreconditionerNode::take_impl() {
  impl();
  ++generation_;
  return std::move(impl_);
}

void PreconditionerNode::set_up(const MatrixInfo& a) {
  std::unique_ptr<PreconditionerImpl> kept = impl_ ? take_impl() : nullptr;
  const Operator& given = a.given();
  if (!given.is_square()) {
    throw ShapeError(fmt::format("{} needs a square matrix, not shape {}", name_,
                                 to_string(given.whole_shape())));
  }
  if (!a.matrix()) {
    throw ValueError(fmt::format(
        "{} needs a matrix's entries, and this operator is a function; make a Preconditioner from "
        "a matrix of your own, and pass it as M",
        name_));
  }
  const bool is_new = given.space().any(!kept || !has_shape_of(given));
  if (is_new) {
    kept.reset();
    kept = make_();
  }
  take_shape_of(given);
  if (kept->traits().needs_hermitian && !a.is_hermitian()) {
    throw LinAlgError(explain_asymmetry(given, name_).value() + "; try ilu0");
  }
  const bool is_local = space().is_distributed() && !kept->traits().crosses_ranks;
  const Change change =
      is_local ? kept->set_up(MatrixInfo(*a.matrix()->own_block())) : kept->set_up(a);
  const Sign sign = std::exchange(traits_, kept->traits()).sign;
  if (traits_.sign == Sign::of_matrix) {
    traits_.sign = a.diagonal().is_negative() ? Sign::negative : Sign::positive;
  }
  if (!space().any(is_new || change == Change::pattern || sign != traits_.sign)) --generation_;
  impl_ = std::move(kept);
}

std::string PreconditionerNode::recover(Failure failure) {
  std::unique_ptr<PreconditionerImpl> kept = take_impl();
  std::string change = kept->recover(failure);
  impl_ = std::move(kept);
  return change;
}

std::vector<std::string> PreconditionerNode::conclude(const Feedback& feedback) {
  std::unique_ptr<PreconditionerImpl> kept = take_impl();
  std::vector<std::string> changes = kept->conclude(feedback);
  if (!feedback.undoes_recovery) --generation_;
  impl_ = std::move(kept);
  return changes;
}

Description PreconditionerNode::describe() const {
  Description description{reads_, {}, {}};
  impl().describe(description);
  return description;
}

const PreconditionerImpl& PreconditionerNode::impl() const {
  if (!impl_) throw ValueError("this preconditioner's last update failed");
  return *impl_;
}

SharedOperator PreconditionerNode::adjoint() const {
  return std::make_shared<AdjointOfNode>(shared_from_this());
}

}  // namespace cusk::detail
