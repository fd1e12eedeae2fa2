// Solves -laplace(u) = f in a unit cube that is periodic along x, has u = 0 on the walls of y
// (Dirichlet), and no flux through those of z (Neumann). On cell centres, the Fourier, sine and
// cosine transforms each turn their direction's second derivative into a factor.

#include <iostream>
#include <numbers>

#include <cusk/dense.hpp>
#include <cusk/fft.hpp>

using namespace cusk;

namespace {

constexpr int n = 48;
constexpr double pi = std::numbers::pi;

Array<double> solve(const Array<double>& f) {
  const Array<double> kx = 2 * pi * fft::rfftfreq(n, 1.0 / n).reshape({-1, 1, 1});
  const Array<double> ky = pi * arange<double>(1, n + 1).reshape({-1, 1});
  const Array<double> kz = pi * arange<double>(n);
  const auto modes = fft::rfft(fft::dst(fft::dct(f), {.axis = 1}), {.axis = 0});
  // No mode is constant along y, so none is divided by zero.
  modes /= square(kx) + square(ky) + square(kz);
  return fft::idct(fft::idst(fft::irfft(modes, {.n = n, .axis = 0}), {.axis = 1}));
}

}  // namespace

int main() try {
  const Array<double> z = (arange<double>(n) + 0.5) / n;
  const Array<double> y = z.reshape({-1, 1});
  const Array<double> x = z.reshape({-1, 1, 1});

  // A known answer, with many modes along x and z.
  const Array<double> exact = exp(sin(2 * pi * x) + cos(pi * z)) * sin(pi * y);
  const Array<double> f =
      pi * pi * exact *
      (4 * (sin(2 * pi * x) - square(cos(2 * pi * x))) + 1 + (cos(pi * z) - square(sin(pi * z))));

  const double error = max(abs(solve(f) - exact)).item();
  std::cout << "the largest error is " << error << '\n';
  return error < 1e-12 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
