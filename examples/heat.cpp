// Steps the heat equation u_t = u_xx + u_yy on the unit square, with one launch for each step.

#include <cmath>
#include <iostream>
#include <numbers>

#include <cusk/dense.hpp>

using namespace cusk;

int main() try {
  constexpr int n = 101;
  constexpr double h = 1.0 / (n - 1);
  constexpr double dt = 0.2 * h * h;
  constexpr double pi = std::numbers::pi;

  const auto [x, y] = meshgrid(linspace(0, 1, n), linspace(0, 1, n));
  const Array<double> mode = sin(pi * x) * sin(pi * y);
  const Array<double> u = mode.copy();
  const Array<double> time = zeros<double>({});  // What changes between replays is an array.

  const Slice in = slice(1, -1);
  const Slice before = slice(-2);
  const Slice after = slice(2, none);
  const Graph step = Graph::record([&] {
    u(in, in) += dt / (h * h) *
                 (u(before, in) + u(after, in) + u(in, before) + u(in, after) - 4 * u(in, in));
    time += dt;
  });
  step.replay(1000);

  const double error = max(abs(u - mode * exp(-2 * pi * pi * time))).item();
  std::cout << step << "at t = " << time << " the error is " << error << '\n';
  return error < 1e-4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
