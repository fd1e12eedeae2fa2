// Conjugate gradients with all of a step's sums in one reduction: A. Chronopoulos and C. Gear,
// "s-step iterative methods for symmetric linear systems" (1989). The product is w = A z, and
// q = A p follows by recurrence. p^H q is expanded in full, as by E. D'Azevedo, V. Eijkhout and
// C. Romine (1993), and so does not rest on an orthogonality that rounding erodes.

#include "krylov/steps.hpp"
#include "operator/fused_product.hpp"

namespace cusk::detail {
namespace single_reduction_cg {
namespace {

struct Scalars {
  double rho;        ///< r^H z
  double curvature;  ///< p^H q
  double alpha, beta;
};

struct Dots {
  using IsPlainSum = void;
  double r_r = 0, r_z = 0, z_w = 0, z_q = 0;
  friend CUSK_HOST_DEVICE Dots operator+(Dots a, Dots b) {
    return {a.r_r + b.r_r, a.r_z + b.r_z, a.z_w + b.z_w, a.z_q + b.z_q};
  }
};

struct Start {};
struct Advance {};
struct PlanNextStep {};

template <class K>
struct Kernels {
  Iteration* it;
  Scalars* s;
  Diagonal<K> m;
  K *d, *r, *z, *w, *p, *q;
  double sign;
  bool is_start;

  CUSK_HOST_DEVICE void each(Start /*step*/, int64_t i, Scalars /*now*/) const {
    p[i] = q[i] = K{};
    m.write(z, i, r[i]);
  }

  // p = z + beta p, q = w + beta q, d += alpha p, r -= alpha q.
  CUSK_HOST_DEVICE void each(Advance /*step*/, int64_t i, Scalars now) const {
    const K direction = z[i] + times(now.beta, p[i]);
    const K product = w[i] + times(now.beta, q[i]);
    const K moved = d[i] + times(now.alpha, direction);
    const K residual = r[i] - times(now.alpha, product);
    p[i] = direction;
    q[i] = product;
    d[i] = moved;
    r[i] = residual;
    m.write(z, i, residual);
  }

  // w = A z.
  struct Operands {
    K r, z, q;
  };
  CUSK_HOST_DEVICE bool begin() const { return it->running != 0; }
  CUSK_HOST_DEVICE Operands load(int64_t i) const { return {r[i], z[i], q[i]}; }
  CUSK_HOST_DEVICE Dots operator()(int64_t i, K product, Operands own) const {
    w[i] = product;
    return {real_dot(own.r, own.r), real_dot(own.r, own.z), real_dot(own.z, product),
            real_dot(own.z, own.q)};
  }
  CUSK_HOST_DEVICE void then(PlanNextStep /*step*/, Dots dots) const {
    const Scalars last = is_start ? Scalars{} : *s;
    const double beta = is_start ? 0 : dots.r_z / last.rho;
    const double curvature = dots.z_w + beta * (2 * dots.z_q + beta * last.curvature);
    Stop trouble = unless_positive(sign * dots.r_z, Stop::indefinite_preconditioner);
    if (trouble == Stop::none) trouble = unless_positive(sign * curvature, Stop::indefinite_matrix);
    *s = {dots.r_z, curvature, dots.r_z / curvature, beta};
    if (is_start) {
      if (trouble != Stop::none) it->halt(trouble);
      return;
    }
    // Only a singular matrix lets the residual grow so far.
    if (trouble == Stop::none && has_diverged<K>(dots.r_r)) trouble = Stop::indefinite_matrix;
    it->log[it->logged] = {0, last.alpha, last.beta};
    it->count_step(dots.r_r, trouble);
  }
};

template <class T>
class SingleReductionCg final : public Method<T> {
 public:
  explicit SingleReductionCg(const Problem& problem)
      : Method<T>(problem, usual_period(problem), sizeof(Scalars)),
        z_(this->preconditioned(this->residual())),
        w_(this->new_vector()),
        p_(this->new_vector()),
        q_(this->new_vector()) {}

  Vector spare(int /*number*/) const override { return w_; }

 private:
  using K = Kernel<T>;

  template <class Step>
  void take(Step update, bool is_start) {
    const Kernels<K> k{this->iteration(),
                       this->template scalars<Scalars>(),
                       this->diagonal(),
                       pointer(this->iterate()),
                       pointer(this->residual()),
                       pointer(z_),
                       pointer(w_),
                       pointer(p_),
                       pointer(q_),
                       this->problem().is_negative ? -1.0 : 1.0,
                       is_start};
    this->update(update, k);
    this->apply_general(this->residual(), z_);
    with_product(this->problem().a, z_, w_, k, [&](const auto& terms, Tiling tiling) {
      reduce_vector(this->scratch(), w_.size(), terms, WithSum<PlanNextStep, Kernels<K>>{k},
                    tiling.heading(this->turn()));
    });
  }

  void begin(const Goal& /*goal*/) override { take(Start{}, true); }

  // Moves A and 12 vectors; 16 with a diagonal M.
  void step(int /*phase*/) override { take(Advance{}, false); }

  Array<T> z_, w_, p_, q_;
};

}  // namespace
}  // namespace single_reduction_cg

KrylovPointer make_single_reduction_cg(const Problem& problem) {
  return make_typed<single_reduction_cg::SingleReductionCg>(problem);
}

}  // namespace cusk::detail
