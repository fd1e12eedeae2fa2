// Not BLAS: these products can be recorded in a loop, and the residual has twice the precision.

#include <cusk/internal/compensated.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce_ranges.hpp>

#include "operator/operator.hpp"

namespace cusk::detail {
namespace {

// y = A x, or with IsResidual, y = b - A x.
template <class K, bool IsResidual>
struct RowTimes {
  using Sum = std::conditional_t<IsResidual, Doubled<K>, K>;
  const K* a;
  int64_t columns, row_step, column_step;
  bool conjugated;
  const K *x, *b;
  K* y;

  CUSK_HOST_DEVICE Span span(int64_t /*row*/) const { return {0, columns}; }
  CUSK_HOST_DEVICE Sum term(int64_t row, int64_t k) const {
    const K entry = a[row * row_step + k * column_step];
    return product_as<Sum>(conjugated ? conjugate_of(entry) : entry, x[k]);
  }
  CUSK_HOST_DEVICE void store(int64_t row, Sum sum) const {
    if constexpr (IsResidual) {
      y[row] = rounded_difference(b[row], sum);
    } else {
      y[row] = sum;
    }
  }
};

template <class T>
class DenseOperator final : public Operator<T> {
 public:
  DenseOperator(const Array<const T>& a, bool conjugated)
      : Operator<T>(a.shape(), a.device()), a_(a), conjugated_(conjugated) {}

  void apply(const Array<const T>& x, const Array<T>& y) const override { run<false>(x, x, y); }
  void residual(const Array<const T>& x, const Array<const T>& b,
                const Array<T>& r) const override {
    run<true>(x, b, r);
  }
  std::shared_ptr<const Operator<T>> adjoint() const override {
    return dense_operator(a_.transpose(), !conjugated_);
  }

  std::shared_ptr<const SparseOperator<T>> matrix() const override {
    const DType index_type = csr::index_type_for(greater(a_.size(), a_.shape(0) + a_.shape(1)));
    const UntypedArray row = csr::counting(a_.shape(1), index_type, a_.device());
    const csr::Matrix full{
        csr::Pattern{a_.shape(),
                     csr::counting(a_.shape(0) + 1, index_type, a_.device(), 0, a_.shape(1)),
                     csr::flat(broadcast_to(row, a_.shape()))},
        csr::flat(a_.untyped())};
    return sparse_operator<T>(conjugated_ ? csr::conjugate(full) : full);
  }

 private:
  template <bool IsResidual>
  void run(const Array<const T>& x, const Array<const T>& b, const Array<T>& y) const {
    reduce_ranges(
        a_.device(), a_.shape(0),
        RowTimes<Kernel<T>, IsResidual>{pointer(a_), a_.shape(1), a_.strides()[0], a_.strides()[1],
                                        conjugated_, pointer(x), pointer(b), pointer(y)});
  }

  Array<const T> a_;
  bool conjugated_;
};

}  // namespace

template <class T>
std::shared_ptr<const Operator<T>> dense_operator(const Array<const T>& a, bool conjugated) {
  return std::make_shared<DenseOperator<T>>(a, conjugated);
}

#define CUSK_INSTANTIATE(T) \
  template std::shared_ptr<const Operator<T>> dense_operator(const Array<const T>&, bool);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
