// H. A. van der Vorst, "Bi-CGSTAB" (1992), preconditioned from the right. Where the shadow residual
// has become orthogonal to r, r takes its place.

#include "base/vector_kernels.hpp"
#include "krylov/steps.hpp"

namespace cusk::detail {
namespace bicgstab {
namespace {

template <class K>
struct Scalars {
  Wide<K> rho, alpha, omega, beta;
  double shadow_squared, half_squared;
  bool renews;
};

template <class K>
struct Dots {
  using IsPlainSum = void;
  Wide<K> shadow_r{};
  double r_r = 0;
  friend CUSK_HOST_DEVICE Dots operator+(Dots a, Dots b) {
    return {a.shadow_r + b.shadow_r, a.r_r + b.r_r};
  }
};

// Cosines at the level of rounding are common in a run that goes on to converge.
constexpr double least_cosine = 1e-20;

struct Start {};
struct UpdateDirection {};
struct FindAlpha {};
struct HalfStep {};
struct FindOmega {};
struct FullStep {};

template <class K>
struct Kernels {
  Iteration* it;
  Scalars<K>* s;
  Diagonal<K> m;
  K *d, *r, *shadow, *p, *v, *t, *m_p, *m_r;

  CUSK_HOST_DEVICE double each(Start /*step*/, int64_t i, const Scalars<K>& /*now*/) const {
    return real_dot(r[i], r[i]);
  }
  CUSK_HOST_DEVICE void then(Start /*step*/, double squared) const {
    s->rho = from_real<Wide<K>>(squared);
    s->shadow_squared = squared;
    s->renews = true;
  }

  // p = r + beta (p - omega v).
  CUSK_HOST_DEVICE void each(UpdateDirection /*step*/, int64_t i, const Scalars<K>& now) const {
    K value = r[i];
    if (now.renews) {
      shadow[i] = value;
    } else {
      value = value + convert<K>(now.beta) * (p[i] - convert<K>(now.omega) * v[i]);
    }
    m.write(m_p, i, value);
    p[i] = value;
  }

  CUSK_HOST_DEVICE void then(FindAlpha /*step*/) const {
    const auto sigma = it->product_dot<Wide<K>>();
    const double sizes = std::sqrt(s->shadow_squared) * std::sqrt(it->product.squared);
    if (magnitude(sigma) <= (s->renews ? epsilon_of<K> : least_cosine) * sizes) {
      return it->halt(std::isfinite(sizes) ? Stop::breakdown : Stop::not_finite);
    }
    s->alpha = quotient(s->rho, sigma);
  }

  // r -= alpha v.
  CUSK_HOST_DEVICE double each(HalfStep /*step*/, int64_t i, const Scalars<K>& now) const {
    const K value = r[i] - convert<K>(now.alpha) * v[i];
    m.write(m_r, i, value);
    r[i] = value;
    return real_dot(value, value);
  }
  CUSK_HOST_DEVICE void then(HalfStep /*step*/, double squared) const { s->half_squared = squared; }

  CUSK_HOST_DEVICE void then(FindOmega /*step*/) const {
    const bool stays = s->half_squared <= it->target_squared || it->product.squared == 0;
    s->omega =
        stays ? Wide<K>{} : (1 / it->product.squared) * conjugate_of(it->product_dot<Wide<K>>());
  }

  // d += alpha M p + omega M r, r -= omega t.
  CUSK_HOST_DEVICE Dots<K> each(FullStep /*step*/, int64_t i, const Scalars<K>& now) const {
    const auto omega = convert<K>(now.omega);
    const K value = r[i] - omega * t[i];
    const K against = shadow[i];
    d[i] = d[i] + convert<K>(now.alpha) * m_p[i] + omega * m_r[i];
    r[i] = value;
    return {dot_of(against, value), real_dot(value, value)};
  }
  CUSK_HOST_DEVICE void then(FullStep /*step*/, Dots<K> dots) const {
    const bool is_stuck = s->omega == Wide<K>{} || has_diverged<K>(dots.r_r);
    s->beta = quotient(dots.shadow_r * s->alpha, s->rho * s->omega);
    s->rho = dots.shadow_r;
    s->renews = false;
    if (real_dot(s->rho, s->rho) <= least_cosine * least_cosine * s->shadow_squared * dots.r_r) {
      then(Start{}, dots.r_r);
    }
    it->count_step(dots.r_r, is_stuck ? Stop::breakdown : Stop::none);
  }
};

template <class T>
class Bicgstab final : public Method<T> {
 public:
  explicit Bicgstab(const Problem& problem)
      : Method<T>(problem, problem.m.general ? 1 : 2, sizeof(Scalars<Kernel<T>>)),
        shadow_(this->new_vector()),
        p_(this->new_vector()),
        v_(this->new_vector()),
        t_(this->new_vector()),
        m_p_(this->preconditioned(p_)),
        m_r_(this->preconditioned(this->residual())) {}

  Vector spare(int /*number*/) const override { return t_; }

  bool recall_preconditioned() const override {
    if (!this->is_general() || this->problem().row_weights) return false;
    scale(1 / this->scale_of_residual(), m_r_, t_);
    return true;
  }

 private:
  Kernels<Kernel<T>> kernels() const {
    return {this->iteration(),
            this->template scalars<Scalars<Kernel<T>>>(),
            this->diagonal(),
            pointer(this->iterate()),
            pointer(this->residual()),
            pointer(shadow_),
            pointer(p_),
            pointer(v_),
            pointer(t_),
            pointer(m_p_),
            pointer(m_r_)};
  }

  void begin(const Goal& /*goal*/) override { this->reduce(Start{}, kernels()); }

  // Moves A twice and 19 vectors.
  void step(int /*phase*/) override {
    const auto k = kernels();
    const FastOperator& a = this->problem().a;
    this->update(UpdateDirection{}, k);
    this->apply_general(p_, m_p_);
    this->multiply(a, {m_p_, v_, shadow_});
    this->decide(FindAlpha{}, k);
    this->reduce(HalfStep{}, k);
    this->apply_general(this->residual(), m_r_);
    this->multiply(a, {m_r_, t_, this->residual()});
    this->decide(FindOmega{}, k);
    this->reduce(FullStep{}, k);
  }

  Array<T> shadow_, p_, v_, t_, m_p_, m_r_;
};

}  // namespace
}  // namespace bicgstab

KrylovPointer make_bicgstab(const Problem& problem) {
  return make_typed<bicgstab::Bicgstab>(problem);
}

}  // namespace cusk::detail
