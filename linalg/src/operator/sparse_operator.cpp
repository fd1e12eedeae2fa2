#include <cusk/internal/products.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "operator/operator.hpp"

namespace cusk::detail {
namespace {

template <class T, class Index>
class CsrOperator final : public SparseOperator<T> {
 public:
  explicit CsrOperator(const csr::Matrix& a) : SparseOperator<T>(a.shape, a.device()), a_(a) {}

  void apply(const Array<const T>& x, const Array<T>& y) const override { multiply(a_, x, y); }
  void residual(const Array<const T>& x, const Array<const T>& b,
                const Array<T>& r) const override {
    detail::residual(a_, x, b, r);
  }
  std::shared_ptr<const Operator<T>> adjoint() const override {
    return sparse_operator<T>(a_.adjoint().untyped());
  }
  std::shared_ptr<const SparseOperator<T>> matrix() const override {
    return sparse_operator<T>(entries());
  }

  csr::Matrix entries() const override { return a_.untyped(); }
  sparse::Packed<T> pack() const override { return sparse::Packed<T>(a_); }
  Change refresh(const sparse::Packed<T>& packed) const override {
    return detail::refresh(packed, a_);
  }
  std::optional<Coordinates> find_non_finite() const override { return find_non_finite_entry(a_); }
  std::optional<Coordinates> find_non_hermitian() const override {
    return find_asymmetry(entries(), Mirror::conjugate, symmetry_tolerance<T>());
  }

 private:
  sparse::Csr<T, Index> a_;
};

}  // namespace

template <class T>
std::shared_ptr<const SparseOperator<T>> sparse_operator(const csr::Matrix& a) {
  if (a.index_type().bytes == 4) return std::make_shared<CsrOperator<T, int32_t>>(a);
  return std::make_shared<CsrOperator<T, int64_t>>(a);
}

#define CUSK_INSTANTIATE(T) \
  template std::shared_ptr<const SparseOperator<T>> sparse_operator(const csr::Matrix&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
