#include "base/vector_kernels.hpp"
#include "operator/diagonal.hpp"
#include "precond/kinds.hpp"

namespace cusk::detail {
namespace {

class Jacobi final : public PreconditionerImpl {
 public:
  explicit Jacobi(bool takes_magnitudes) : takes_magnitudes_(takes_magnitudes) {}

  Change set_up(const MatrixInfo& matrix) override {
    const csr::Matrix a = matrix.entries();
    if (!inverse_) inverse_ = Vector::empty(a.data.dtype, a.rows(), a.device());
    invert_diagonal(a, *inverse_, "jacobi", takes_magnitudes_);
    return Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override {
    multiply_elements(inverse_.value(), x, y);
  }
  void apply_adjoint(const Vector& x, const Vector& y) const override {
    multiply_conjugates(inverse_.value(), x, y);
  }
  std::optional<Vector> as_diagonal() const override { return inverse_; }
  Traits traits() const override {
    return {.sign = takes_magnitudes_ ? Sign::positive : Sign::of_matrix};
  }

 private:
  bool takes_magnitudes_;
  std::optional<Vector> inverse_;
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_jacobi(const PreconditionerSpec& spec) {
  return std::make_unique<Jacobi>(spec.must_be_positive);
}

}  // namespace cusk::detail
