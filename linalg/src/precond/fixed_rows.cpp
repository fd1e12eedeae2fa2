#include "precond/fixed_rows.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/for_each.hpp>

#include "krylov/iteration.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct Weigh {
  const K* diagonal;
  double ordinary_size;
  K* weights;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const double size = magnitude(diagonal[i]);
    weights[i] = from_real<K>(size / penalty_ratio < ordinary_size ? 1 : ordinary_size / size);
  }
};

template <class K>
struct Select {
  const K *diagonal, *v;
  bool in_fixed_rows;
  K* part;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    part[i] = (diagonal[i] == K{}) != in_fixed_rows ? v[i] : K{};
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
bool FixedRows<T>::follow(std::optional<FixedRows>& rows, const csr::Matrix& a,
                          const std::optional<RowRule>& rule, bool weighs) {
  const bool had_weights = rows && rows->weights_;
  if (!rule) {
    rows.reset();
    return had_weights;
  }
  const double ordinary_size = weighs ? rule->ordinary_size.value_or(0) : 0;
  const bool is_new = !rows || had_weights != (ordinary_size > 0) ||
                      rows->diagonal_.size() != a.rows() || rows->diagonal_.device() != a.device();
  if (is_new) {
    rows.emplace().diagonal_ = empty<T>(a.rows(), a.device());
    if (ordinary_size > 0) rows->weights_ = empty<T>(a.rows(), a.device());
  }
  find_rows(a, *rule, rows->diagonal_);
  if (const auto& weights = rows->weights_) {
    for_each(a.device(), a.rows(),
             Weigh<Kernel<T>>{pointer(rows->diagonal_), ordinary_size, pointer(*weights)});
  }
  return is_new && (had_weights || ordinary_size > 0);
}

template <class T>
void FixedRows<T>::select(bool in_fixed_rows, const Array<const T>& v, const Array<T>& part) const {
  for_each(v.device(), v.size(),
           Select<Kernel<T>>{pointer(diagonal_), pointer(v), in_fixed_rows, pointer(part)});
}

template <class T>
void FixedRows<T>::settle(const Array<const T>& x, const Array<const T>& r,
                          const Array<T>& settled) const {
  for_each(x.device(), x.size(),
           Settle<Kernel<T>>{pointer(diagonal_), pointer(x), pointer(r), pointer(settled)});
}

template <class T>
void FixedRows<T>::drop_rounding(const Array<const T>& x, const Array<T>& r) const {
  for_each(x.device(), x.size(),
           DropRounding<Kernel<T>>{pointer(diagonal_), pointer(x), pointer(r)});
}

#define CUSK_INSTANTIATE(T) template class FixedRows<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
