#include "operator/adjoint.hpp"

#include <cusk/internal/compensated.hpp>
#include <cusk/internal/csr_patterns.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/sliced_entries.hpp>
#include <cusk/sparse/reductions.hpp>

namespace cusk::detail {
namespace {

template <class K>
struct Rows {
  template <class T>
  explicit Rows(const SlicedMatrix<T>& a)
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
  Rows<K> adjoint;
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

template <class T>
std::optional<csr::Traced> traced_transpose(const Operator<T>& a) {
  if (a.as_sparse() == nullptr || a.as_spread() != nullptr) return std::nullopt;
  return csr::transposed(a.as_sparse()->entries());
}

template <class T>
linalg::LinearOperator<T> adjoint_of(const linalg::LinearOperator<T>& a,
                                     const std::optional<csr::Traced>& traced) {
  if (!traced) return a.adjoint();
  const UntypedArray values = a.implementation().as_sparse()->entries().data;
  return {Unchecked{}, sparse_operator<T>(csr::combined(csr::Op::conjugate, traced->pattern,
                                                        {values, traced->source}))};
}

}  // namespace

template <class T>
Adjoint<T>::Adjoint(const linalg::LinearOperator<T>& a, const FastOperator<T>& packed)
    : fast_([&] {
        const auto mirrored = packed.sliced() ? mirror(*packed.sliced(), a.shape()) : std::nullopt;
        return mirrored ? FastOperator<T>({a.shape(1), a.shape(0)}, *mirrored) : copy_of(a);
      }()) {}

template <class T>
FastOperator<T> Adjoint<T>::copy_of(const linalg::LinearOperator<T>& a) {
  const auto traced = traced_transpose(a.implementation());
  const linalg::LinearOperator<T> plain = adjoint_of(a, traced);
  FastOperator<T> fast(plain);
  if (fast.sliced() == nullptr) {
    traced_ = traced;
    plain_ = plain;
  }
  return fast;
}

template <class T>
template <class Work>
void Adjoint<T>::visit_entries(const Work& work) const {
  if (fast_.mirrored() != nullptr) return work(fast_.mirrored()->view());
  work(Rows<Kernel<T>>(*fast_.sliced()));
}

template <class T>
void Adjoint<T>::residual(const Array<const T>& x, const Array<const T>& b,
                          const Array<T>& r) const {
  if (plain_) return plain_->implementation().residual(x, b, r);
  visit_entries([&]<class View>(const View& view) {
    for_each(r.device(), r.size(),
             Residual<Kernel<T>, View>{view, pointer(x), pointer(b), pointer(r)});
  });
}

template <class T>
std::optional<Array<const Real<T>>> Adjoint<T>::row_norms() const {
  if (plain_) {
    const auto matrix = plain_->implementation().matrix();
    if (!matrix) return std::nullopt;
    return Array<const Real<T>>(csr::norm(matrix->entries(), {.axis = 1}));
  }
  const auto norms = empty<Real<T>>(fast_.shape()[0], fast_.device());
  visit_entries([&]<class View>(const View& view) {
    for_each(norms.device(), norms.size(), Norm<Kernel<T>, View>{view, pointer(norms)});
  });
  return Array<const Real<T>>(norms);
}

template <class T>
void Adjoint<T>::refresh(const SparseOperator<T>& a) {
  using K = Kernel<T>;
  if (fast_.mirrored() != nullptr) return;
  if (a.as_spread() != nullptr) {
    plain_.emplace(Unchecked{}, a.adjoint());
    fast_.refresh(plain_->implementation());
    return;
  }
  const csr::Matrix entries = a.entries();
  if (!plain_) {
    return for_each(a.device(), entries.columns(),
                    CopyValues<K>{Rows<K>(*fast_.sliced()), csr::view_of(entries),
                                  csr::values_in<K>(entries.data)});
  }
  csr::combine(csr::Op::conjugate, plain_->implementation().as_sparse()->entries().data,
               {entries.data, traced_.value().source});
  fast_.refresh(plain_->implementation());
}

#define CUSK_INSTANTIATE(T) template class Adjoint<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
