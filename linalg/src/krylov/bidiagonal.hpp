#pragma once

// Golub and Kahan's bidiagonalization, which LSQR and LSMR share. u and v are left unnormalized,
// with norms beta and alpha. For files listed as KERNELS.
//
// A `Recurrence` is a method's own scalars, with
//
//     start(alpha, beta)
//     rotate(alpha, beta)         which sets `residual` and `normal`: |r| and |A^H r| / |r|, and
//                                 `rho` and `theta_over_rho`: a row of the bidiagonal's R factor
//     advance(v, d, first, last)  for each element of v, d and its `directions`

#include <array>

#include "krylov/steps.hpp"

namespace cusk::detail {

struct Givens {
  CUSK_HOST_DEVICE Givens(double a, double b)
      : length(std::hypot(a, b)), cosine(a / length), sine(b / length) {}
  double length, cosine, sine;
};

template <class T, class Recurrence>
class Bidiagonal final : public Method<T> {
 public:
  explicit Bidiagonal(const Problem& problem)
      : Method<T>(problem, 2, sizeof(Scalars)),
        v_(this->new_vector()),
        directions_(empty<T>({Recurrence::directions, v_.size()}, v_.device())),
        room_for_u_(room_beside<T>(problem.a)),
        room_for_v_(room_beside<T>(*problem.adjoint)) {}

  Vector spare(int number) const override { return number == 0 ? v_ : directions_(0); }

  struct Scalars {
    double alpha, beta, inverse_alpha;
    double norm_of_a, normal_target, normal_ceiling;
    Recurrence own;
  };

  struct FindBeta {};
  struct Start {};
  struct Rotate {};
  struct Advance {};

  template <class K>
  struct Kernels {
    Iteration* it;
    Scalars* s;
    double normal_target, normal_reduction;  // Read only at the start.
    K *d, *u, *v, *first_direction, *last_direction;

    CUSK_HOST_DEVICE static double inverse(double norm) { return norm > 0 ? 1 / norm : 0; }

    CUSK_HOST_DEVICE double each(FindBeta /*step*/, int64_t i, const Scalars& /*now*/) const {
      return real_dot(u[i], u[i]);
    }
    CUSK_HOST_DEVICE void then(FindBeta /*step*/, double squared) const {
      s->beta = std::sqrt(squared);
      it->product.factor = inverse(s->beta);
    }
    CUSK_HOST_DEVICE void then(FindBeta step) const {
      then(step, it->product.squared);
      it->product.keep = s->beta * s->inverse_alpha;
    }

    CUSK_HOST_DEVICE void find_alpha() const {
      s->alpha = std::sqrt(it->product.squared);
      it->product.factor = s->inverse_alpha = inverse(s->alpha);
      it->product.keep = s->alpha * inverse(s->beta);
    }

    CUSK_HOST_DEVICE void then(Start /*step*/) const {
      find_alpha();
      const Stop stop = unless_positive(s->alpha, Stop::target_reached);
      if (stop != Stop::none) return it->halt(stop);
      s->own = {};
      s->own.start(s->alpha, s->beta);
      s->norm_of_a = s->alpha;
      s->normal_target = normal_target;
      s->normal_ceiling = normal_reduction * s->alpha;
    }
    CUSK_HOST_DEVICE void each(Start /*step*/, int64_t i, const Scalars& now) const {
      last_direction[i] = K{};
      first_direction[i] = times(now.inverse_alpha, v[i]);
    }

    CUSK_HOST_DEVICE void then(Rotate /*step*/) const {
      s->norm_of_a = greater(s->norm_of_a, std::hypot(s->alpha, s->beta));
      find_alpha();
      Recurrence own = s->own;
      const double coupling = own.theta_over_rho;
      own.rotate(s->alpha, s->beta);
      // R^H R is the matrix of CG on the normal equations, whose coefficients these are.
      it->log[it->logged] = {0, 1 / (own.rho * own.rho), coupling * coupling};
      s->own = own;
    }

    CUSK_HOST_DEVICE void each(Advance /*step*/, int64_t i, const Scalars& now) const {
      now.own.advance(times(now.inverse_alpha, v[i]), d[i], first_direction[i], last_direction[i]);
    }
    CUSK_HOST_DEVICE void then(Advance /*step*/) const {
      const double enough = greater(lesser(s->normal_target * s->norm_of_a, s->normal_ceiling),
                                    epsilon_of<K> * s->norm_of_a);
      it->count_step(s->own.residual * s->own.residual,
                     s->own.normal <= enough ? Stop::target_reached : Stop::none);
    }
  };

 private:
  Kernels<Kernel<T>> kernels(const Goal& goal = {}) const {
    return {this->iteration(),     this->template scalars<Scalars>(), goal.normal_target,
            goal.normal_reduction, pointer(this->iterate()),          pointer(this->residual()),
            pointer(v_),           pointer(directions_(0)),           pointer(directions_(-1))};
  }

  void update_v() {
    this->multiply(*this->problem().adjoint, {this->residual(), v_, std::nullopt, room_for_v_});
  }

  void begin(const Goal& goal) override {
    const auto k = kernels(goal);
    this->reduce(FindBeta{}, k, this->residual().size());
    update_v();
    this->decide(Start{}, k);
    this->update(Start{}, k);
  }

  // Moves A, its adjoint and 11 vectors, or LSMR's 13.
  void step(int /*phase*/) override {
    const auto k = kernels();
    this->multiply(this->problem().a, {v_, this->residual(), std::nullopt, room_for_u_});
    this->decide(FindBeta{}, k);
    update_v();
    this->decide(Rotate{}, k);
    this->update(Advance{}, k);
    this->decide(Advance{}, k);
  }

  void complete(KrylovState& /*standing*/) override {
    if (!this->is_general()) return;
    this->apply_general(this->iterate(), v_);
    this->iterate().assign(v_);
  }

  Array<T> v_, directions_;
  std::optional<Array<T>> room_for_u_, room_for_v_;
};

}  // namespace cusk::detail
