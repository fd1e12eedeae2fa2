#include "multigrid/smoother/polynomial.hpp"

#include "base/vector_kernels.hpp"
#include "multigrid/smoother/harmonic_ritz.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// v -= part u, and then the terms of next^H v.
struct SubtractAndDot {
  Reals v, u, next;
  Complex<double> part;

  CUSK_HOST_DEVICE Complex<double> operator()(int64_t i) const {
    const Complex<double> value = v.get<Complex<double>>(i) - part * u.get<Complex<double>>(i);
    v.set(i, value);
    return dot_of(next.get<Complex<double>>(i), value);
  }
};

}  // namespace

void fit_polynomial(const Level& level) {
  constexpr int steps = polynomial_degree;
  const Device device = level.x.buffer.device();
  const Space space = level.off_diagonal ? level.off_diagonal->halo_of_a().space() : Space{};
  const VectorScratch scratch(device, level.x.size(), space);
  const auto one = asarray({1.0, 0.0}, device);
  std::vector<Vector> basis{Vector(level.x)};
  fill_at_random(basis.front());
  normalize(scratch, basis.front());
  // Arnoldi's method, on I - A / M, which is what a relaxation multiplies with.
  std::vector<std::complex<double>> hessenberg(std::size_t{steps + 1} * steps);
  for (int step = 0; step < steps; ++step) {
    const Vector v = basis.front().empty_like();
    level.run({Action::relax, &level.a, &basis.back(), &v, nullptr, &level.m, pointer(one)});
    basis.push_back(v);
    Complex<double> part{};
    for (int row = 0; row <= step + 1; ++row) {
      part = space.allreduce(sum_on_host(
          scratch, v.size(),
          SubtractAndDot{Reals(v), Reals(basis[std::max(row - 1, 0)]), Reals(basis[row]), part}));
      const std::complex<double> entry =
          row <= step ? std::complex(part.re, part.im) : std::sqrt(part.re);
      hessenberg[step * (steps + 1) + row] = (row == step ? 1.0 : 0.0) - entry;
    }
    if (part.re > 0) scale(1 / std::sqrt(part.re), v, v);
  }
  std::vector<double> weights;
  for (const std::complex<double> weight : inverse_harmonic_ritz_values(hessenberg, steps)) {
    weights.insert(weights.end(), {weight.real(), weight.imag()});
  }
  level.weights.assign(asarray(weights, Device::cpu()).reshape({steps, 2}));
}

}  // namespace cusk::detail::amg
