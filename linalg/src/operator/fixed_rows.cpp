#include "operator/fixed_rows.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/for_each.hpp>

#include "base/scalars.hpp"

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

bool FixedRows::follow(std::optional<FixedRows>& rows, const csr::Matrix& a,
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
    rows.emplace().diagonal_ = Vector::empty(a.data.dtype, a.rows(), a.device());
    if (ordinary_size > 0) rows->weights_ = Vector::empty(a.data.dtype, a.rows(), a.device());
  }
  find_rows(a, *rule, rows->diagonal_);
  if (const auto& weights = rows->weights_) {
    with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
      for_each(a.device(), a.rows(),
               Weigh<K>{rows->diagonal_.in<K>(), ordinary_size, weights->out<K>()});
    });
  }
  return is_new && (had_weights || ordinary_size > 0);
}

void FixedRows::select(bool in_fixed_rows, const Vector& v, const Vector& part) const {
  with_kernel_type(diagonal_.dtype, [&]<class K>(K /*type*/) {
    for_each(v.device(), v.size(),
             Select<K>{diagonal_.in<K>(), v.in<K>(), in_fixed_rows, part.out<K>()});
  });
}

void FixedRows::settle(const Vector& x, const Vector& r, const Vector& settled) const {
  with_kernel_type(diagonal_.dtype, [&]<class K>(K /*type*/) {
    for_each(x.device(), x.size(),
             Settle<K>{diagonal_.in<K>(), x.in<K>(), r.in<K>(), settled.out<K>()});
  });
}

void FixedRows::drop_rounding(const Vector& x, const Vector& r) const {
  with_kernel_type(diagonal_.dtype, [&]<class K>(K /*type*/) {
    for_each(x.device(), x.size(), DropRounding<K>{diagonal_.in<K>(), x.in<K>(), r.out<K>()});
  });
}

}  // namespace cusk::detail
