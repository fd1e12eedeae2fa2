#include "operator/vector_kernels.hpp"
#include "precond/approximation.hpp"
#include "precond/diagonal.hpp"

namespace cusk::detail {
namespace {

template <class T>
class Jacobi final : public Approximation<T> {
 public:
  Jacobi(const csr::Pattern& a, bool absolute)
      : inverse_(empty<T>(a.rows(), a.device())), absolute_(absolute) {}

  bool refresh(const Inspection<T>& a) override {
    invert_diagonal(a.entries(), inverse_, linalg::Precond::jacobi, absolute_);
    return true;
  }

  void apply(const Array<const T>& x, const Array<T>& y) const override {
    multiply_elements<T>(inverse_, x, y);
  }
  std::optional<Array<T>> as_diagonal() const override { return inverse_; }

 private:
  Array<T> inverse_;
  bool absolute_;
};

}  // namespace

template <class T>
ApproximationPointer<T> make_jacobi(const csr::Pattern& a, bool absolute) {
  return std::make_unique<Jacobi<T>>(a, absolute);
}

#define CUSK_INSTANTIATE(T) template ApproximationPointer<T> make_jacobi(const csr::Pattern&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
