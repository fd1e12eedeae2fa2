// D. C.-L. Fong and M. A. Saunders, "LSMR: An Iterative Algorithm for Sparse Least-Squares
// Problems" (2011), whose names these are.

#include "krylov/bidiagonal.hpp"

namespace cusk::detail {
namespace lsmr {
namespace {

struct Lsmr {
  static constexpr int directions = 2;
  double residual, normal;
  double alpha_bar, zeta, zeta_bar, rho, rho_bar, cosine_bar, sine_bar;
  double beta_dot, beta_dot_dot, rho_dot, theta_tilde, tau_tilde;
  double of_h_bar, step, theta_over_rho;

  CUSK_HOST_DEVICE void start(double alpha, double beta) {
    alpha_bar = alpha;
    zeta_bar = alpha * beta;
    beta_dot_dot = beta;
    rho = rho_bar = cosine_bar = rho_dot = 1;
  }

  CUSK_HOST_DEVICE void rotate(double alpha, double beta) {
    const Givens first(alpha_bar, beta);
    const double theta = first.sine * alpha;
    const double theta_bar = sine_bar * first.length;
    const Givens second(cosine_bar * first.length, theta);
    const double last_zeta = zeta;
    alpha_bar = first.cosine * alpha;
    zeta = second.cosine * zeta_bar;
    zeta_bar *= -second.sine;
    of_h_bar = theta_bar * first.length / (rho * rho_bar);
    rho = first.length;
    rho_bar = second.length;
    cosine_bar = second.cosine;
    sine_bar = second.sine;
    step = zeta / (rho * rho_bar);
    theta_over_rho = theta / rho;

    // The rest estimates |r|.
    const Givens third(rho_dot, theta_bar);
    tau_tilde = (last_zeta - theta_tilde * tau_tilde) / third.length;
    theta_tilde = third.sine * rho_bar;
    rho_dot = third.cosine * rho_bar;
    beta_dot = third.cosine * first.cosine * beta_dot_dot - third.sine * beta_dot;
    beta_dot_dot *= -first.sine;
    residual = std::hypot(beta_dot - (zeta - theta_tilde * tau_tilde) / rho_dot, beta_dot_dot);
    normal = std::fabs(zeta_bar) / residual;
  }

  template <class K>
  CUSK_HOST_DEVICE void advance(K v, K& d, K& h, K& h_bar) const {
    const K old_h = h;
    const K direction = old_h - times(of_h_bar, h_bar);
    d = d + times(step, direction);
    h_bar = direction;
    h = v - times(theta_over_rho, old_h);
  }
};

template <class T>
using Typed = Bidiagonal<T, Lsmr>;

}  // namespace
}  // namespace lsmr

KrylovPointer make_lsmr(const Problem& problem) { return make_typed<lsmr::Typed>(problem); }

}  // namespace cusk::detail
