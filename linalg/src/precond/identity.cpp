// No preconditioner, for a child that must have one.

#include "precond/kinds.hpp"

namespace cusk::detail {
namespace {

class NoPreconditioner final : public PreconditionerImpl {
 public:
  Change set_up(const MatrixInfo& /*a*/) override { return Change::none; }
  void apply(const Vector& x, const Vector& y) const override { y.assign(x); }
  void apply_adjoint(const Vector& x, const Vector& y) const override { y.assign(x); }
  Traits traits() const override { return {.sign = Sign::positive, .crosses_ranks = true}; }
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_identity(const PreconditionerSpec& /*spec*/) {
  return std::make_unique<NoPreconditioner>();
}

}  // namespace cusk::detail
