#include "krylov/cg_kernels.hpp"

#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

template <class K>
struct Pointers {
  K* d;
  K* r;
  K* p;
  K* q;
  const K* inverse_diagonal;
  CgScalars* scalars;

  CUSK_HOST_DEVICE K precondition(int64_t i, K residual) const {
    return inverse_diagonal != nullptr ? inverse_diagonal[i] * residual : residual;
  }
  CUSK_HOST_DEVICE bool running() const { return scalars->iteration.running != 0; }
};

template <class T>
Pointers<Kernel<T>> pointers_of(const CgWork<T>& work) {
  return {pointer(work.d),
          pointer(work.r),
          pointer(work.p),
          pointer(work.q),
          work.inverse_diagonal ? pointer(*work.inverse_diagonal) : nullptr,
          pointer_to<CgScalars>(work.scalars)};
}

struct ResidualDots {
  double r_r = 0;
  double r_z = 0;
  friend CUSK_HOST_DEVICE ResidualDots operator+(ResidualDots a, ResidualDots b) {
    return {a.r_r + b.r_r, a.r_z + b.r_z};
  }
};

CUSK_HOST_DEVICE Stop judge_positive(double value) {
  if (!std::isfinite(value)) return Stop::not_finite;
  return value > 0 ? Stop::none : Stop::not_positive_definite;
}

CUSK_HOST_DEVICE int runs(Stop stop, int64_t count, int64_t pause_at) {
  return stop == Stop::none && count < pause_at ? 1 : 0;
}

template <class K>
struct ScaleResidual {
  Pointers<K> v;
  double scale;
  CUSK_HOST_DEVICE ResidualDots operator()(int64_t i) const {
    const K r = convert<K>(scale * convert<Wide<K>>(v.r[i]));
    const K z = v.precondition(i, r);
    v.r[i] = r;
    v.d[i] = K{};
    v.p[i] = K{};
    return {real_dot(r, r), real_dot(r, z)};
  }
};

// rho grows by at most the condition number, so past this the matrix is singular to double
// precision.
constexpr double max_growth = 0x1p52;

struct InitializeScalars {
  CgScalars* scalars;
  double target;
  CUSK_HOST_DEVICE void operator()(ResidualDots dots) const {
    *scalars = {{0, judge_positive(dots.r_z), 0, 0, dots.r_r, target * target},
                dots.r_z,
                max_growth * dots.r_z,
                0,
                0};
  }
};

struct Resume {
  CgScalars* scalars;
  int64_t pause_at;
  CUSK_HOST_DEVICE void operator()(int64_t /*only*/) const {
    Iteration& iteration = scalars->iteration;
    iteration.pause_at = pause_at;
    iteration.running = runs(iteration.stop, iteration.count, pause_at);
  }
};

template <class K>
struct UpdateDirection {
  Pointers<K> v;
  Real<K> alpha = 0;
  Real<K> beta = 0;

  CUSK_HOST_DEVICE bool begin() {
    alpha = static_cast<Real<K>>(v.scalars->alpha);
    beta = static_cast<Real<K>>(v.scalars->beta);
    return v.running();
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const K p = v.p[i];
    const K d = v.d[i];
    const K z = v.precondition(i, v.r[i]);
    v.d[i] = d + alpha * p;
    v.p[i] = z + beta * p;
  }
};

template <class K, class View>
struct MultiplyAndDot {
  Pointers<K> v;
  View a;
  CUSK_HOST_DEVICE bool begin() const { return v.running(); }
  CUSK_HOST_DEVICE double operator()(int64_t row) const {
    const K q = a.row_times(row, v.p);
    const K p = v.p[row];
    v.q[row] = q;
    return real_dot(p, q);
  }
};

template <class K>
struct Curvature {
  Pointers<K> v;
  CUSK_HOST_DEVICE bool begin() const { return v.running(); }
  CUSK_HOST_DEVICE double operator()(int64_t i) const { return real_dot(v.p[i], v.q[i]); }
};

struct SetStepLength {
  CgScalars* scalars;
  CUSK_HOST_DEVICE void operator()(double curvature) const {
    const Stop stop = judge_positive(curvature);
    scalars->alpha = stop == Stop::none ? scalars->rho / curvature : 0;
    scalars->iteration.stop = stop;
    scalars->iteration.running = stop == Stop::none ? 1 : 0;
  }
};

template <class K>
struct UpdateResidual {
  Pointers<K> v;
  Real<K> alpha = 0;

  CUSK_HOST_DEVICE bool begin() {
    alpha = static_cast<Real<K>>(v.scalars->alpha);
    return v.running();
  }
  CUSK_HOST_DEVICE ResidualDots operator()(int64_t i) const {
    const K r = v.r[i] - alpha * v.q[i];
    const K z = v.precondition(i, r);
    v.r[i] = r;
    return {real_dot(r, r), real_dot(r, z)};
  }
};

// It writes only what changes. Holding all the scalars would take the kernel past 32 registers, and
// so cost it a resident block.
struct TestResidual {
  CgScalars* scalars;
  CUSK_HOST_DEVICE void operator()(ResidualDots dots) const {
    const CgScalars old = *scalars;
    CgScalars& next = *scalars;
    Stop stop = judge_positive(dots.r_z);
    if (stop == Stop::none && dots.r_z > old.rho_limit) stop = Stop::not_positive_definite;
    if (dots.r_r <= old.iteration.target_squared) stop = Stop::target_reached;
    const int64_t count = old.iteration.count + 1;
    next.iteration.stop = stop;
    next.iteration.count = count;
    next.iteration.running = runs(stop, count, old.iteration.pause_at);
    next.iteration.residual_squared = dots.r_r;
    next.rho = dots.r_z;
    next.beta = dots.r_z / old.rho;
  }
};

template <class K>
struct FormIterate {
  Pointers<K> v;
  const K* x;
  double unscale;
  double alpha = 0;

  CUSK_HOST_DEVICE bool begin() {
    alpha = v.scalars->alpha;
    return true;
  }
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    using W = Wide<K>;
    const W correction = convert<W>(v.d[i]) + alpha * convert<W>(v.p[i]);
    v.p[i] = convert<K>(convert<W>(x[i]) + unscale * correction);
  }
};

}  // namespace

template <class T>
void CgSteps<T>::start(const CgWork<T>& work, double scale, double target) {
  const auto v = pointers_of(work);
  transform_reduce(work.scratch, work.r.size(), ScaleResidual<Kernel<T>>{v, scale},
                   InitializeScalars{v.scalars, target});
}

template <class T>
void CgSteps<T>::resume(const CgWork<T>& work, int64_t pause_at) {
  for_each(work.r.device(), 1, Resume{pointer_to<CgScalars>(work.scalars), pause_at});
}

// Reads r, p and d, and writes p and d. Moving d here, a step late, saves reading p for it.
template <class T>
void CgSteps<T>::update_direction(const CgWork<T>& work, bool backwards) {
  for_each(work.r.device(), work.r.size(), UpdateDirection<Kernel<T>>{pointers_of(work)},
           Tiling{512, 2, backwards});
}

// Reads A and p, and writes q.
template <class T>
void CgSteps<T>::find_step_length(const CgWork<T>& work, const FastOperator<T>& a, bool backwards) {
  const auto v = pointers_of(work);
  if (const SlicedMatrix<T>* sliced = a.sliced()) {
    sliced->visit([&]<class View>(const View& view) {
      transform_reduce(work.scratch, work.r.size(), MultiplyAndDot<Kernel<T>, View>{v, view},
                       SetStepLength{v.scalars}, sliced->pattern.tiling.heading(backwards));
    });
  } else {
    a.apply(work.p, work.q);
    transform_reduce(work.scratch, work.r.size(), Curvature<Kernel<T>>{v},
                     SetStepLength{v.scalars});
  }
}

// Reads r and q, and writes r.
template <class T>
void CgSteps<T>::update_residual(const CgWork<T>& work, bool backwards) {
  const auto v = pointers_of(work);
  transform_reduce(work.scratch, work.r.size(), UpdateResidual<Kernel<T>>{v},
                   TestResidual{v.scalars}, reduction_tiling.heading(backwards));
}

template <class T>
void CgSteps<T>::form_iterate(const CgWork<T>& work, const Array<const T>& x, double scale) {
  for_each(x.device(), x.size(), FormIterate<Kernel<T>>{pointers_of(work), pointer(x), 1 / scale});
}

#define CUSK_INSTANTIATE(T) template struct CgSteps<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
