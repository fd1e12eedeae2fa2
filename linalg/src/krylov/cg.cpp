// Conjugate gradients (Hestenes and Stiefel). The flexible form takes Polak and Ribiere's beta, as
// in Y. Notay, "Flexible Conjugate Gradients" (2000). A diagonal M cannot vary, so it needs neither
// that nor a vector for z = M r.

#include "krylov/cg_scalars.hpp"
#include "operator/fused_product.hpp"

namespace cusk::detail {
namespace plain_cg {
namespace {

using namespace cg;

struct Dots {
  using IsPlainSum = void;
  double r_z = 0;
  double other = 0;
  friend CUSK_HOST_DEVICE Dots operator+(Dots a, Dots b) {
    return {a.r_z + b.r_z, a.other + b.other};
  }
};

template <class K>
struct Kernels : ScalarSteps {
  using ScalarSteps::then;
  Diagonal<K> m;
  K *d, *r, *z, *p, *q;  // z is r, unless M is general.

  // The addresses cannot tell, on a rank that has no rows.
  bool is_general, is_flexible;

  CUSK_HOST_DEVICE double each(Start /*step*/, int64_t i, Scalars /*now*/) const {
    const K residual = r[i];
    p[i] = K{};
    return sign * real_dot(residual, m.times(i, residual));
  }

  // For a general M. Unless the method is flexible, z is q.
  CUSK_HOST_DEVICE Dots each(WeighResidual /*step*/, int64_t i, Scalars now) const {
    return {real_dot(r[i], z[i]), is_flexible && now.alpha != 0 ? real_dot(q[i], z[i]) : 0};
  }
  CUSK_HOST_DEVICE void then(WeighResidual /*step*/, Dots dots) const {
    take_rho(dots.r_z, is_flexible ? -s->alpha * dots.other : dots.r_z);
  }

  // d += alpha p, p = z + beta p. Moving d here, a step late, saves reading p for it.
  CUSK_HOST_DEVICE void each(UpdateDirection /*step*/, int64_t i, Scalars now) const {
    const K direction = p[i];
    const K moved = d[i] + times(now.alpha, direction);
    p[i] = m.times(i, z[i]) + times(now.beta, direction);
    d[i] = moved;
  }

  // q = A p, alpha = rho / p^H q.
  CUSK_HOST_DEVICE double operator()(int64_t i, K product, bool /*nothing*/) const {
    const K direction = p[i];
    q[i] = product;
    return real_dot(direction, product);
  }

  // r -= alpha q.
  CUSK_HOST_DEVICE Dots each(UpdateResidual /*step*/, int64_t i, Scalars now) const {
    const K residual = r[i] - times(now.alpha, q[i]);
    const K weighed = m.times(i, residual);
    r[i] = residual;
    return {real_dot(residual, weighed), real_dot(residual, residual)};
  }
  CUSK_HOST_DEVICE void then(UpdateResidual /*step*/, Dots dots) const {
    if (is_general) return it->count_step(dots.other);
    s->beta = dots.r_z / s->rho;
    s->rho = dots.r_z;
    it->count_step(dots.other, judge_rho(dots.r_z));
  }
};

template <class K>
struct TakeLastStep {
  Kernels<K> k;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { k.d[i] = k.d[i] + times(k.s->alpha, k.p[i]); }
};

template <class T>
class Cg final : public Method<T> {
 public:
  Cg(const Problem& problem, bool flexible)
      : Method<T>(problem, usual_period(problem), sizeof(Scalars)),
        is_flexible_(flexible),
        p_(this->new_vector()),
        q_(this->new_vector()),
        z_(this->residual()) {
    if (this->is_general()) z_ = flexible ? this->new_vector() : q_;
  }

  Vector spare(int /*number*/) const override { return q_; }

 private:
  using K = Kernel<T>;

  Kernels<K> kernels() const {
    return {{this->iteration(), this->template scalars<Scalars>(),
             this->problem().is_negative ? -1.0 : 1.0},
            this->diagonal(),
            pointer(this->iterate()),
            pointer(this->residual()),
            pointer(z_),
            pointer(p_),
            pointer(q_),
            this->is_general(),
            is_flexible_};
  }

  void begin(const Goal& /*goal*/) override { this->reduce(Start{}, kernels()); }

  // Moves A and 10 vectors; 12 with a diagonal M.
  void step(int /*phase*/) override {
    const Kernels<K> k = kernels();
    if (this->is_general()) {
      this->apply_general(this->residual(), z_);
      this->reduce(WeighResidual{}, k);
    }
    this->update(UpdateDirection{}, k);
    with_product(this->problem().a, p_, q_, k, [&](const auto& terms, Tiling tiling) {
      reduce_vector(this->scratch(), q_.size(), terms, WithSum<FindStepLength, Kernels<K>>{k},
                    tiling.heading(this->turn()));
    });
    this->reduce(UpdateResidual{}, k);
  }

  void complete(KrylovState& /*state*/) override {
    for_each(p_.device(), p_.size(), TakeLastStep<K>{kernels()});
  }

  bool is_flexible_;
  Array<T> p_, q_, z_;
};

}  // namespace
}  // namespace plain_cg

KrylovPointer make_cg(const Problem& problem, bool flexible) {
  return make_typed<plain_cg::Cg>(problem, flexible);
}

}  // namespace cusk::detail
