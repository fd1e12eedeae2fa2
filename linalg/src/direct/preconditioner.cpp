#include "direct/preconditioner.hpp"

#include <cusk/internal/dispatch.hpp>

#include "direct/inverse.hpp"
#include "factor/factors.hpp"

namespace cusk::detail {
namespace {

template <class T>
class LuPreconditioner final : public PreconditionerImpl {
 public:
  LuPreconditioner(bool is_lenient, std::optional<std::size_t> memory_limit)
      : pivots_(is_lenient ? direct::Pivots::lenient : direct::Pivots::stable),
        memory_limit_(memory_limit) {}

  Change set_up(const MatrixInfo& matrix) override {
    const Operator& a = matrix.given();
    dense_.reset();
    if (a.as_sparse() == nullptr) {
      sparse_.reset();
      factor_densely(a);
    } else if (sparse_) {
      sparse_->refactor(a);
    } else {
      sparse_ = std::make_shared<SparseInverse<T>>(a, pivots_, memory_limit_);
    }
    factored_on_ = sparse_ ? sparse_->factored_on() : a.device();
    return Change::values;
  }

  void apply(const Vector& x, const Vector& y) const override { solve(x, y, linalg::Trans::none); }
  void apply_adjoint(const Vector& x, const Vector& y) const override {
    solve(x, y, linalg::Trans::adjoint);
  }
  Traits traits() const override { return {.strength = Strength::exact, .is_recordable = false}; }
  void describe(Description& description) const override { description.factored_on = factored_on_; }

 private:
  void factor_densely(const Operator& a) {
    if (memory_limit_) {
      direct::MemoryLimit{*memory_limit_, direct::solver_limit_option}.require(
          sizeof(T) * a.shape()[0] * a.shape()[1]);
    }
    const Array<const T> elements(entries_to_factor(a)->entries().data);
    factor::require_square("A", a.shape());
    dense_.emplace(factor::Stack<T>::of(elements.reshape(a.shape()))).require_regular();
  }

  void solve(const Vector& x, const Vector& y, linalg::Trans trans) const {
    if (sparse_) {
      sparse_->solve(Array<const T>(x), Array<T>(y), trans, false);
    } else {
      y.assign(x);
      dense_.value().solve({{}, Array<T>(y).reshape({1, 1, y.size()})}, trans);
    }
  }

  direct::Pivots pivots_;
  std::optional<std::size_t> memory_limit_;
  std::shared_ptr<SparseInverse<T>> sparse_;
  std::optional<factor::LuFactors<T>> dense_;
  Device factored_on_ = Device::cpu();
};

}  // namespace

std::unique_ptr<PreconditionerImpl> make_lu(DType dtype, bool is_lenient,
                                            std::optional<std::size_t> memory_limit) {
  return with_scalar_type(dtype, [&]<class T>(T /*type*/) -> std::unique_ptr<PreconditionerImpl> {
    return std::make_unique<LuPreconditioner<T>>(is_lenient, memory_limit);
  });
}

}  // namespace cusk::detail
