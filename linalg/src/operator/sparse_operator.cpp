#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/matrix_info.hpp>
#include <cusk/internal/operator.hpp>
#include <cusk/internal/products.hpp>

#include "operator/unpack.hpp"

namespace cusk::detail {
namespace {

// Calls `work` with a sparse::Csr that shares the arrays.
template <class T, class Work>
auto with_csr_of(const csr::Matrix& a, const Work& work) {
  return a.index_type().bytes == 4 ? work(sparse::Csr<T, int32_t>(a))
                                   : work(sparse::Csr<T, int64_t>(a));
}

template <class Work>
auto with_csr(const csr::Matrix& a, const Work& work) {
  return with_scalar_type(a.data.dtype,
                          [&]<class T>(T /*type*/) { return with_csr_of<T>(a, work); });
}

template <class T>
class PackedCsr final : public PackedMatrix {
 public:
  explicit PackedCsr(const sparse::Packed<T>& packed) : packed_(packed) {}

  void apply(const Vector& x, const Vector& y) const override {
    multiply(packed_, Array<const T>(x), Array<T>(y));
  }

  Change refresh(const SparseOperator& a) override {
    if (a.halo() != nullptr) return Change::pattern;
    return with_csr_of<T>(a.entries(),
                          [&](const auto& given) { return detail::refresh(packed_, given); });
  }

  Slices slices() const override {
    const SlicedMatrix<T>* sliced = std::get_if<SlicedMatrix<T>>(&packed_.state().storage);
    return sliced != nullptr ? Slices(sliced) : Slices();
  }

  SharedMatrix unpacked() const override {
    return sparse_operator(
        std::visit([&](const auto& kept) { return unpack(kept); }, packed_.state().storage));
  }

 private:
  csr::Matrix unpack(const SlicedMatrix<T>& a) const {
    return unpack_pattern(a.pattern, a.block, packed_.shape()).with(a.values.untyped());
  }

  template <class Index>
  static csr::Matrix unpack(const ColumnPanels<T, Index>& a) {
    csr::Matrix sum = csr::to(a.panels.front().untyped(), a.panels.front().device());
    for (std::size_t k = 1; k < a.panels.size(); ++k) {
      const csr::Matrix panel = a.panels[k].untyped();
      const csr::Union both = csr::unite(sum, panel);
      sum =
          csr::combined(csr::Op::add, both.pattern, {sum.data, both.in_a}, {panel.data, both.in_b});
    }
    return sum;
  }

  sparse::Packed<T> packed_;
};

class StoredMatrix final : public SparseOperator {
 public:
  explicit StoredMatrix(const csr::Matrix& a)
      : SparseOperator(a.shape, a.data.dtype, a.device()), a_(a) {}
  csr::Matrix entries() const override { return a_; }

 private:
  csr::Matrix a_;
};

}  // namespace

void SparseOperator::apply(const Vector& x, const Vector& y) const {
  with_csr(entries(), [&]<class T, class Index>(const sparse::Csr<T, Index>& a) {
    multiply(a, Array<const T>(x), Array<T>(y));
  });
}

void SparseOperator::residual(const Vector& x, const Vector& b, const Vector& r) const {
  with_csr(entries(), [&]<class T, class Index>(const sparse::Csr<T, Index>& a) {
    detail::residual(a, Array<const T>(x), Array<const T>(b), Array<T>(r));
  });
}

SharedOperator SparseOperator::adjoint() const {
  return sparse_operator(
      with_csr(entries(), [](const auto& a) -> csr::Matrix { return a.adjoint().untyped(); }));
}

SharedMatrix SparseOperator::matrix() const { return sparse_operator(entries()); }

SharedMatrix SparseOperator::with_values(const UntypedArray& values) const {
  return sparse_operator({entries(), values});
}

std::shared_ptr<PackedMatrix> SparseOperator::pack() const {
  return with_csr(entries(), []<class T, class Index>(const sparse::Csr<T, Index>& a) {
    return std::shared_ptr<PackedMatrix>(std::make_shared<PackedCsr<T>>(sparse::Packed<T>(a)));
  });
}

std::optional<Coordinates> SparseOperator::find_non_finite() const {
  return with_csr(entries(), [](const auto& a) { return find_non_finite_entry(a); });
}

std::optional<Coordinates> SparseOperator::find_non_hermitian() const {
  return find_asymmetry(entries(), Mirror::conjugate, symmetry_tolerance_for(dtype()));
}

SharedMatrix sparse_operator(const csr::Matrix& a) { return std::make_shared<StoredMatrix>(a); }

}  // namespace cusk::detail
