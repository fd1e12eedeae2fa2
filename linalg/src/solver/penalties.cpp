#include "solver/penalties.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>

#include "krylov/iteration.hpp"
#include "precond/diagonal.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct Weigh {
  const K* diagonal;
  double ordinary_size;
  K* weights;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    weights[i] = from_real<K>(diagonal[i] == K{} ? 1 : ordinary_size / magnitude(diagonal[i]));
  }
};

template <class K>
struct Select {
  const K *diagonal, *v;
  bool in_penalty_rows;
  K* part;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    part[i] = (diagonal[i] == K{}) != in_penalty_rows ? v[i] : K{};
  }
};

template <class K>
struct Settle {
  const K *diagonal, *x, *r;
  K* settled;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    settled[i] = diagonal[i] == K{} ? x[i] : x[i] + quotient(r[i], diagonal[i]);
  }
};

template <class K>
struct DropRounding {
  const K *diagonal, *x;
  K* r;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (magnitude(r[i]) <= 4 * epsilon_of<K> * magnitude(diagonal[i]) * magnitude(x[i])) r[i] = K{};
  }
};

}  // namespace

template <class T>
Penalties<T>::Penalties(const csr::Pattern& a, bool weighs)
    : diagonal_(empty<T>(a.rows(), a.device())) {
  if (weighs) weights_ = empty<T>(a.rows(), a.device());
}

template <class T>
void Penalties<T>::refresh(const csr::Matrix& a, double ordinary_size) const {
  find_penalties(a, ordinary_size, diagonal_);
  if (!weights_) return;
  for_each(a.device(), a.rows(),
           Weigh<Kernel<T>>{pointer(diagonal_), ordinary_size, pointer(*weights_)});
}

template <class T>
void Penalties<T>::select(bool in_penalty_rows, const Array<const T>& v,
                          const Array<T>& part) const {
  for_each(v.device(), v.size(),
           Select<Kernel<T>>{pointer(diagonal_), pointer(v), in_penalty_rows, pointer(part)});
}

template <class T>
void Penalties<T>::settle(const Array<const T>& x, const Array<const T>& r,
                          const Array<T>& settled) const {
  for_each(x.device(), x.size(),
           Settle<Kernel<T>>{pointer(diagonal_), pointer(x), pointer(r), pointer(settled)});
}

template <class T>
void Penalties<T>::drop_rounding(const Array<const T>& x, const Array<T>& r) const {
  for_each(x.device(), x.size(),
           DropRounding<Kernel<T>>{pointer(diagonal_), pointer(x), pointer(r)});
}

#define CUSK_INSTANTIATE(T) template class Penalties<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
