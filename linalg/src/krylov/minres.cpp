// C. C. Paige and M. A. Saunders, "Solution of Sparse Indefinite Systems of Linear Equations"
// (1975). Lanczos's vectors y, and z = M y, are left unnormalized. With M the method minimizes
// another norm than the tolerance's, so it then carries r itself as well.

#include <array>

#include "krylov/steps.hpp"

namespace cusk::detail {
namespace minres {
namespace {

struct Scalars {
  double beta, alpha;
  double cosine, sine, delta_bar, epsilon, phi_bar;
  double norm_of_a, singular;
  double of_y, of_z, of_last, of_older, phi, of_next;  ///< The vectors' coefficients.
};

struct Copy {};
struct Start {};
struct FindAlpha {};
struct Orthogonalize {};
struct Rotate {};
struct Advance {};

template <class K>
struct Kernels {
  Iteration* it;
  Scalars* s;
  Diagonal<K> m;
  bool is_bold;  // Read only at the start.
  bool has_m;    // Otherwise r is not kept.
  K *d, *r;
  K *y, *z, *w, *next_y, *next_z, *older_w;

  CUSK_HOST_DEVICE void each(Copy /*step*/, int64_t i, const Scalars& /*now*/) const {
    if (has_m) m.write(z, i, y[i] = r[i]);
    w[i] = older_w[i] = K{};
  }

  CUSK_HOST_DEVICE double each(Start /*step*/, int64_t i, const Scalars& /*now*/) const {
    return real_dot(y[i], z[i]);
  }
  CUSK_HOST_DEVICE void then(Start /*step*/, double squared) const {
    const Stop stop = unless_positive(squared, Stop::indefinite_preconditioner);
    if (stop != Stop::none) return it->halt(stop);
    *s = {};
    s->beta = s->phi_bar = std::sqrt(squared);
    s->cosine = -1;
    s->norm_of_a = is_bold ? 0 : 0.01;
    s->singular = is_bold ? 16 * epsilon_of<K> : 4 * std::sqrt(epsilon_of<K>);
    it->product.factor = 1 / s->beta;
  }

  CUSK_HOST_DEVICE void then(FindAlpha /*step*/) const {
    s->alpha = it->product.dot.re / s->beta;
    s->of_y = s->alpha / s->beta;
  }

  CUSK_HOST_DEVICE double each(Orthogonalize /*step*/, int64_t i, const Scalars& now) const {
    const K value = next_y[i] - times(now.of_y, y[i]);
    const K weighed = m.write(next_z, i, value);
    next_y[i] = value;
    return real_dot(value, weighed);
  }
  CUSK_HOST_DEVICE void then(Orthogonalize /*step*/, double squared) const {
    it->product.squared = squared;
  }

  // For a general M.
  CUSK_HOST_DEVICE double each(Rotate /*step*/, int64_t i, const Scalars& /*now*/) const {
    return real_dot(next_y[i], next_z[i]);
  }
  CUSK_HOST_DEVICE void then(Rotate /*step*/, double squared) const {
    if (squared < 0) return it->halt(Stop::indefinite_preconditioner);
    if (!std::isfinite(squared)) return it->halt(Stop::not_finite);
    Scalars c = *s;
    const double beta = std::sqrt(squared);
    const double delta = c.cosine * c.delta_bar + c.sine * c.alpha;
    const double gamma_bar = c.sine * c.delta_bar - c.cosine * c.alpha;
    const double gamma = std::hypot(gamma_bar, beta);
    c.delta_bar = -c.cosine * beta;
    c.norm_of_a = greater(c.norm_of_a, std::hypot(c.alpha, beta));
    // This is |A r| / |r|. In an inconsistent system it falls to about the root of epsilon, and
    // then d diverges.
    if (std::hypot(gamma_bar, c.delta_bar) <= c.singular * c.norm_of_a) {
      return it->halt(Stop::singular);
    }
    c.of_z = 1 / (c.beta * gamma);
    c.of_last = delta / gamma;
    c.of_older = c.epsilon / gamma;
    c.epsilon = c.sine * beta;
    c.cosine = gamma_bar / gamma;
    c.sine = beta / gamma;
    c.phi = c.cosine * c.phi_bar;
    c.phi_bar *= c.sine;
    c.of_next = c.phi / gamma;
    it->product.factor = 1 / beta;
    it->product.keep = beta / c.beta;
    c.beta = beta;
    *s = c;
  }
  CUSK_HOST_DEVICE void then(Rotate step) const { then(step, it->product.squared); }

  CUSK_HOST_DEVICE double each(Advance /*step*/, int64_t i, const Scalars& now) const {
    const K direction =
        times(now.of_z, z[i]) - times(now.of_last, w[i]) - times(now.of_older, older_w[i]);
    const K moved = d[i] + times(now.phi, direction);
    K residual{};
    if (has_m) {
      r[i] = residual = times(now.sine * now.sine, r[i]) - times(now.of_next, next_y[i]);
    }
    older_w[i] = direction;
    d[i] = moved;
    return real_dot(residual, residual);
  }
  CUSK_HOST_DEVICE void then(Advance /*step*/, double squared) const {
    it->count_step(has_m ? squared : s->phi_bar * s->phi_bar);
  }
};

template <class T>
class Minres final : public Method<T> {
 public:
  explicit Minres(const Problem& problem)
      : Method<T>(problem, 2, sizeof(Scalars)),
        y_{this->preconditioned(this->residual()), this->new_operand()},
        z_{this->preconditioned(y_[0]), this->preconditioned(y_[1])},
        w_{this->new_vector(), this->new_vector()},
        room_(room_beside<T>(problem.a)) {}

  Vector spare(int /*number*/) const override { return w_[0]; }

 private:
  // The vectors of each pair take turns.
  Kernels<Kernel<T>> kernels(int own) const {
    return {this->iteration(),
            this->template scalars<Scalars>(),
            this->diagonal(),
            is_bold_,
            !this->problem().m.is_identity(),
            pointer(this->iterate()),
            pointer(this->residual()),
            pointer(y_[own]),
            pointer(z_[own]),
            pointer(w_[own]),
            pointer(y_[1 - own]),
            pointer(z_[1 - own]),
            pointer(w_[1 - own])};
  }

  void begin(const Goal& goal) override {
    is_bold_ = goal.bold;
    this->update(Copy{}, kernels(0));
    this->apply_general(y_[0], z_[0]);
    this->reduce(Start{}, kernels(0));
  }

  // Moves A and 12 vectors; 17 with a diagonal M.
  void step(int own) override {
    const auto k = kernels(own);
    this->multiply(this->problem().a, {z_[own], y_[1 - own], z_[own], room_});
    this->decide(FindAlpha{}, k);
    this->reduce(Orthogonalize{}, k);
    this->apply_general(y_[1 - own], z_[1 - own]);
    if (this->is_general()) {
      this->reduce(Rotate{}, k);
    } else {
      this->decide(Rotate{}, k);
    }
    this->reduce(Advance{}, k);
  }

  std::array<Array<T>, 2> y_, z_, w_;
  std::optional<Array<T>> room_;
  bool is_bold_ = false;
};

}  // namespace
}  // namespace minres

KrylovPointer make_minres(const Problem& problem) { return make_typed<minres::Minres>(problem); }

}  // namespace cusk::detail
