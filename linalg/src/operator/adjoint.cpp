#include "operator/adjoint.hpp"

#include <cusk/internal/compensated.hpp>
#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/sliced_entries.hpp>
#include <cusk/sparse/reductions.hpp>

#include "base/scalars.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct SlicedCopy {
  template <class T>
  explicit SlicedCopy(const SlicedMatrix<T>& a)
      : entries{a.pattern.view(), a.block}, values(pointer(a.values)) {}

  template <class Work>
  CUSK_HOST_DEVICE void for_each_entry(int64_t row, const Work& work) const {
    entries.for_each_slot(row, [&](int64_t column, int64_t k) {
      if (column >= 0) work(column, values[k]);
    });
  }

  SlicedEntries entries;
  K* values;
};

template <class K>
struct CopyValues {
  SlicedCopy<K> adjoint;
  csr::PatternView a;
  const K* a_values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    adjoint.entries.for_each_slot(i, [&](int64_t j, int64_t k) {
      if (j >= 0) adjoint.values[k] = conjugate_of(a_values[a.place(j, i)]);
    });
  }
};

template <class K, class View>
struct Residual {
  View a;
  const K *x, *b;
  K* r;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    Doubled<K> sum{};
    a.for_each_entry(i,
                     [&](int64_t j, K value) { sum = sum + product_as<Doubled<K>>(value, x[j]); });
    r[i] = rounded_difference(b[i], sum);
  }
};

template <class K, class View>
struct Norm {
  View a;
  Real<K>* norms;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    double norm = 0;
    a.for_each_entry(i, [&](int64_t /*j*/, K value) { norm = std::hypot(norm, magnitude(value)); });
    norms[i] = static_cast<Real<K>>(norm);
  }
};

std::optional<AdjointSlices> view_of_adjoint(const FastOperator& a) {
  if (!a.is_sliced()) return std::nullopt;
  return with_scalar_type(a.dtype(), [&]<class T>(T /*type*/) {
    const SlicedMatrix<T>& sliced = a.sliced<T>();
    return sliced.block == 1 ? adjoint_slices_of(sliced.pattern, sliced.values, a.shape())
                             : std::nullopt;
  });
}

}  // namespace

Adjoint::Adjoint(const Operator& a, const FastOperator& packed)
    : fast_([&] {
        const auto view = view_of_adjoint(packed);
        return view ? FastOperator({a.shape()[1], a.shape()[0]}, *view) : copy_of(a);
      }()) {}

FastOperator Adjoint::copy_of(const Operator& a) {
  if (a.as_sparse() == nullptr || a.space().is_distributed()) {
    return FastOperator(plain_ = adjoint_of(a));
  }
  const csr::Matrix entries = a.as_sparse()->entries();
  const csr::Traced traced = csr::transposed(entries);
  const SharedOperator plain = sparse_operator(
      csr::combined(csr::Op::conjugate, traced.pattern, {entries.data, traced.source}));
  FastOperator fast(plain);
  if (!fast.is_sliced()) {
    traced_ = traced;
    plain_ = plain;
  }
  return fast;
}

template <class Work>
void Adjoint::visit_entries(const Work& work) const {
  with_scalar_type(fast_.dtype(), [&]<class T>(T /*type*/) {
    using K = Kernel<T>;
    if (const AdjointSlices* slices = fast_.adjoint_slices()) return work(K{}, slices->view<K>());
    work(K{}, SlicedCopy<K>(fast_.sliced<T>()));
  });
}

void Adjoint::residual(const Vector& x, const Vector& b, const Vector& r) const {
  if (plain_) return plain_->residual(x, b, r);
  visit_entries([&]<class K, class View>(K /*type*/, const View& view) {
    for_each(r.device(), r.size(), Residual<K, View>{view, x.in<K>(), b.in<K>(), r.out<K>()});
  });
}

std::optional<Vector> Adjoint::row_norms() const {
  if (plain_) {
    const auto matrix = plain_->matrix();
    if (!matrix) return std::nullopt;
    return csr::norm(matrix->entries(), {.axis = 1});
  }
  Vector norms = Vector::empty(real_type(fast_.dtype()), fast_.shape()[0], fast_.device());
  visit_entries([&]<class K, class View>(K /*type*/, const View& view) {
    for_each(norms.device(), norms.size(), Norm<K, View>{view, norms.out<Real<K>>()});
  });
  return norms;
}

void Adjoint::refresh(const SparseOperator& a) {
  if (fast_.adjoint_slices() != nullptr) return;
  const csr::Matrix entries = a.entries();
  if (!plain_) {
    return with_scalar_type(a.dtype(), [&]<class T>(T /*type*/) {
      using K = Kernel<T>;
      for_each(a.device(), entries.columns(),
               CopyValues<K>{SlicedCopy<K>(fast_.sliced<T>()), csr::view_of(entries),
                             csr::values_in<K>(entries.data)});
    });
  }
  if (traced_) {
    csr::combine(csr::Op::conjugate, plain_->as_sparse()->entries().data,
                 {entries.data, traced_->source});
  } else {
    plain_ = a.adjoint();
  }
  fast_.refresh(*plain_);
}

}  // namespace cusk::detail
