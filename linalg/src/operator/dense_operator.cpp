// Not BLAS: these products can be recorded in a loop, and the residual has twice the precision.

#include <cusk/internal/compensated.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/operator.hpp>
#include <cusk/internal/reduce_ranges.hpp>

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

class DenseOperator final : public Operator {
 public:
  DenseOperator(const UntypedArray& a, bool conjugated)
      : Operator(a.shape, a.dtype, a.buffer.device()), a_(a), conjugated_(conjugated) {}

  void apply(const Vector& x, const Vector& y) const override { run<false>(x, x, y); }
  void residual(const Vector& x, const Vector& b, const Vector& r) const override {
    run<true>(x, b, r);
  }
  SharedOperator adjoint() const override { return dense_operator(transpose(a_), !conjugated_); }

  SharedMatrix matrix() const override {
    const DType index_type = csr::index_type_for(greater(a_.size(), shape()[0] + shape()[1]));
    const UntypedArray row = csr::counting(shape()[1], index_type, device());
    const csr::Matrix full{
        csr::Pattern{shape(), csr::counting(shape()[0] + 1, index_type, device(), 0, shape()[1]),
                     csr::flat(broadcast_to(row, shape()))},
        csr::flat(a_)};
    return sparse_operator(conjugated_ ? csr::conjugate(full) : full);
  }

 private:
  template <bool IsResidual>
  void run(const Vector& x, const Vector& b, const Vector& y) const {
    with_kernel_type(dtype(), [&]<class K>(K /*type*/) {
      reduce_ranges(
          device(), shape()[0],
          RowTimes<K, IsResidual>{csr::values_in<K>(a_), shape()[1], a_.strides[0], a_.strides[1],
                                  conjugated_, x.in<K>(), b.in<K>(), y.out<K>()});
    });
  }

  UntypedArray a_;
  bool conjugated_;
};

}  // namespace

SharedOperator dense_operator(const UntypedArray& a, bool conjugated) {
  return std::make_shared<DenseOperator>(a, conjugated);
}

}  // namespace cusk::detail
