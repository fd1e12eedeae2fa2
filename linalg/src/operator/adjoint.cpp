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

  SlicedEntries entries;
  K* values;
};

template <class K>
struct Mirror {
  Rows<K> adjoint;
  csr::PatternView a;
  const K* a_values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    adjoint.entries.for_each_slot(i, [&](int64_t j, int64_t k) {
      if (j >= 0) adjoint.values[k] = conjugate_of(a_values[a.place(j, i)]);
    });
  }
};

template <class K>
struct Residual {
  Rows<K> a;
  const K *x, *b;
  K* r;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    Doubled<K> sum{};
    a.entries.for_each_slot(i, [&](int64_t j, int64_t k) {
      if (j >= 0) sum = sum + product_as<Doubled<K>>(a.values[k], x[j]);
    });
    r[i] = rounded_difference(b[i], sum);
  }
};

template <class K>
struct Norm {
  Rows<K> a;
  Real<K>* norms;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    double norm = 0;
    a.entries.for_each_slot(
        i, [&](int64_t /*j*/, int64_t k) { norm = std::hypot(norm, magnitude(a.values[k])); });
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
Adjoint<T>::Adjoint(const linalg::LinearOperator<T>& a)
    : traced_(traced_transpose(a.implementation())),
      plain_(adjoint_of(a, traced_)),
      fast_(*plain_) {
  if (fast_.sliced() == nullptr) return;
  traced_.reset();
  plain_.reset();
}

template <class T>
void Adjoint<T>::residual(const Array<const T>& x, const Array<const T>& b,
                          const Array<T>& r) const {
  if (plain_) return plain_->implementation().residual(x, b, r);
  for_each(
      r.device(), r.size(),
      Residual<Kernel<T>>{Rows<Kernel<T>>(*fast_.sliced()), pointer(x), pointer(b), pointer(r)});
}

template <class T>
std::optional<Array<const Real<T>>> Adjoint<T>::row_norms() const {
  if (plain_) {
    const auto matrix = plain_->implementation().matrix();
    if (!matrix) return std::nullopt;
    return Array<const Real<T>>(csr::norm(matrix->entries(), {.axis = 1}));
  }
  const auto norms = empty<Real<T>>(fast_.shape()[0], fast_.device());
  for_each(norms.device(), norms.size(),
           Norm<Kernel<T>>{Rows<Kernel<T>>(*fast_.sliced()), pointer(norms)});
  return Array<const Real<T>>(norms);
}

template <class T>
void Adjoint<T>::refresh(const SparseOperator<T>& a) {
  using K = Kernel<T>;
  if (a.as_spread() != nullptr) {
    plain_.emplace(Unchecked{}, a.adjoint());
    fast_.refresh(plain_->implementation());
    return;
  }
  const csr::Matrix entries = a.entries();
  if (!plain_) {
    return for_each(a.device(), entries.columns(),
                    Mirror<K>{Rows<K>(*fast_.sliced()), csr::view_of(entries),
                              csr::values_in<K>(entries.data)});
  }
  csr::combine(csr::Op::conjugate, plain_->implementation().as_sparse()->entries().data,
               {entries.data, traced_.value().source});
  fast_.refresh(plain_->implementation());
}

#define CUSK_INSTANTIATE(T) template class Adjoint<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
