// C. C. Paige and M. A. Saunders, "LSQR: An Algorithm for Sparse Linear Equations and Sparse Least
// Squares" (1982).

#include "krylov/bidiagonal.hpp"

namespace cusk::detail {
namespace lsqr {
namespace {

struct Lsqr {
  static constexpr int directions = 1;
  double residual, normal;
  double rho, rho_bar, step, theta_over_rho;

  CUSK_HOST_DEVICE void start(double alpha, double beta) {
    rho_bar = alpha;
    residual = beta;
  }

  CUSK_HOST_DEVICE void rotate(double alpha, double beta) {
    const Givens rotation(rho_bar, beta);
    rho = rotation.length;
    rho_bar = -rotation.cosine * alpha;
    step = rotation.cosine * residual / rho;
    theta_over_rho = rotation.sine * alpha / rho;
    residual *= rotation.sine;
    normal = std::fabs(rho_bar);
  }

  template <class K>
  CUSK_HOST_DEVICE void advance(K v, K& d, K& w, K& /*same*/) const {
    const K direction = w;
    d = d + times(step, direction);
    w = v - times(theta_over_rho, direction);
  }
};

template <class T>
using Typed = Bidiagonal<T, Lsqr>;

}  // namespace
}  // namespace lsqr

KrylovPointer make_lsqr(const Problem& problem) { return make_typed<lsqr::Typed>(problem); }

}  // namespace cusk::detail
