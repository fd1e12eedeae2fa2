#include "multigrid/smoother/polynomial.hpp"

#include "base/scalars.hpp"
#include "base/vector_kernels.hpp"
#include "multigrid/smoother/harmonic_ritz.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// v -= part u, and then the terms of next^H v.
template <class K>
struct SubtractAndDot {
  Reals v, u, next;
  K part;

  CUSK_HOST_DEVICE K operator()(int64_t i) const {
    const K value = v.get<K>(i) - part * u.get<K>(i);
    v.set(i, value);
    return dot_of(next.get<K>(i), value);
  }
};

// Arnoldi's Hessenberg matrix of A / M. A relaxation multiplies with I - A / M.
template <class K>
std::vector<std::complex<double>> hessenberg_of(const Level& level, const VectorScratch& scratch,
                                                const Vector& start) {
  const int steps = level.degree();
  const Device device = level.x.buffer.device();
  const Space& space = scratch.space();
  const auto one = asarray({1.0, 0.0}, device);
  std::vector<Vector> basis{start.copy()};
  normalize(scratch, basis.front());
  std::vector<std::complex<double>> hessenberg;
  for (int step = 0; step < steps; ++step) {
    const Vector v = basis.front().empty_like();
    level.run({Action::relax, &level.a, &basis.back(), &v, nullptr, &level.m, pointer(one)});
    basis.push_back(v);
    K part{};
    for (int row = 0; row <= step + 1; ++row) {
      part = space.allreduce(
          sum_on_host(scratch, v.size(),
                      SubtractAndDot<K>{Reals(v), Reals(basis[std::max(row - 1, 0)]),
                                        Reals(basis[row]), part}));
      const std::complex<double> entry(real_part(part), imaginary_part(part));
      hessenberg.push_back((row == step ? 1.0 : 0.0) - (row <= step ? entry : std::sqrt(entry)));
    }
    hessenberg.resize(std::size_t{1} * (step + 1) * (steps + 1));
    if (real_part(part) > 0) scale(1 / std::sqrt(real_part(part)), v, v);
  }
  return hessenberg;
}

// The product of 1 - factor z, in Horner's form: 1 - last z (1 - ... (1 - first z)).
std::vector<std::complex<double>> as_stages(const std::vector<std::complex<double>>& factors) {
  std::vector<std::complex<double>> coefficients(factors.size() + 1);
  coefficients[0] = 1;
  for (const std::complex<double> factor : factors) {
    for (std::size_t n = factors.size(); n > 0; --n) {
      coefficients[n] += factor * coefficients[n - 1];
    }
  }
  std::vector<std::complex<double>> stages;
  for (std::size_t n = factors.size(); n > 0; --n) {
    stages.push_back(coefficients[n] == 0.0 ? 0.0 : coefficients[n] / coefficients[n - 1]);
  }
  return stages;
}

void fit_to(const Level& level, const VectorScratch& scratch, const Vector& start) {
  const bool is_complex = is_complex_type(level.x.dtype);
  const auto factors = inverse_harmonic_ritz_values(
      is_complex ? hessenberg_of<Complex<double>>(level, scratch, start)
                 : hessenberg_of<double>(level, scratch, start),
      level.degree());
  std::vector<double> parts;
  for (const std::complex<double> weight : level.third ? as_stages(factors) : factors) {
    parts.push_back(weight.real());
    if (is_complex) parts.push_back(weight.imag());
  }
  level.weights.assign(asarray(parts, Device::cpu()).reshape(level.weights.shape()));
}

// Replaces an error with what the relaxations leave of it.
void relax_error(const Level& level, const Vector& error) {
  const UntypedArray* x = &error;
  for (int step = 0; step < level.degree(); ++step) {
    const UntypedArray* out = step % 2 == 0 ? &level.x : &level.other;
    level.run({level.third ? Action::stage : Action::relax, &level.a, x, out, nullptr, &level.m,
               level.weight(step), nullptr, nullptr, &error});
    x = out;
  }
  error.assign(*x);
}

}  // namespace

// A random vector hardly holds the outlying eigenvalues of a few distorted elements, and the
// polynomial may be huge there. So whatever it amplifies is added to the vector, for a new fit.
void fit_polynomial(const Level& level) {
  constexpr int most_fits = 4;
  constexpr int power_steps = 4;
  const Space space = level.off_diagonal ? level.off_diagonal->halo_of_a().space() : Space{};
  const VectorScratch scratch(level.x.buffer.device(), level.x.size(), space);
  const Vector start = Vector(level.x).empty_like();
  const Vector amplified = start.empty_like();
  fill_at_random(start, space.first_row + 1);
  normalize(scratch, start);
  fit_to(level, scratch, start);
  for (int fits = 1; fits < most_fits; ++fits) {
    const double growth =
        power_iteration(scratch, amplified, power_steps, [&] { relax_error(level, amplified); });
    if (!std::isfinite(growth) || growth <= 1) return;
    add_scaled(start, 0.3, amplified, start);
    fit_to(level, scratch, start);
  }
}

}  // namespace cusk::detail::amg
