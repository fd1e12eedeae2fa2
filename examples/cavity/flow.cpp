#include "flow.hpp"

#include <algorithm>

#include <cusk/io.hpp>

using namespace cusk;

namespace {

using Field = Flow::Field;

// Of two neighbours along an axis, or of three.
constexpr Slice whole = slice();
constexpr Slice low = slice(-1);
constexpr Slice high = slice(1, none);
constexpr Slice before = slice(-2);
constexpr Slice in = slice(1, -1);
constexpr Slice after = slice(2, none);

// -h^2 times the Laplacian, with no flux through the walls.
sparse::Csr<double> pressure_matrix(int n) {
  const auto difference = (sparse::eye(n, n, 1) - sparse::eye(n))(slice(n - 1));
  const auto line = matmul(difference.transpose(), difference);
  return kronsum(line, line);
}

// These return expressions, which fuse into the statement that uses them.

auto laplacian(const Field& f) {
  return f(before, in) + f(after, in) + f(in, before) + f(in, after) - 4 * f(in, in);
}

auto outflow(const Field& u, const Field& v) {
  return u(in, high) - u(in, low) + v(high, in) - v(low, in);
}

}  // namespace

Flow::Flow(int cells)
    : n_(cells),
      h_(1.0 / cells),
      // Within the limits of diffusion, and of central differences in advection.
      dt_(0.8 * std::min(0.25 * h_ * h_ * reynolds, 2 / reynolds)),
      u_(zeros<double>({n_ + 2, n_ + 1})),
      v_(zeros<double>({n_ + 1, n_ + 2})),
      u_predicted_(u_.copy()),
      v_predicted_(v_.copy()),
      p_(zeros<double>({n_, n_})),
      source_(p_.copy()),
      solver_(pressure_matrix(n_), {.rtol = 1e-6, .null_space = linalg::NullSpace::constant()}),
      prediction_(Graph::record([this] { predict(); })),
      projection_(Graph::record([this] { project(); })) {}

void Flow::predict() const {
  u_(0) = -u_(1);
  u_(-1) = 2 - u_(-2);
  v_(whole, 0) = -v_(whole, 1);
  v_(whole, -1) = -v_(whole, -2);

  // Each flux of momentum is four times its true value.
  const Field uv = (u_(low) + u_(high)) * (v_(whole, low) + v_(whole, high));
  const double diffusion = dt_ / (reynolds * h_ * h_);
  const double advection = 0.25 * dt_ / h_;
  u_predicted_(in, in) =
      u_(in, in) + diffusion * laplacian(u_) -
      advection * (square(u_(in, after) + u_(in, in)) - square(u_(in, in) + u_(in, before)) +
                   uv(high, in) - uv(low, in));
  v_predicted_(in, in) =
      v_(in, in) + diffusion * laplacian(v_) -
      advection * (square(v_(after, in) + v_(in, in)) - square(v_(in, in) + v_(before, in)) +
                   uv(in, high) - uv(in, low));
  source_.assign(-h_ / dt_ * outflow(u_predicted_, v_predicted_));
}

void Flow::project() const {
  u_(in, in) = u_predicted_(in, in) - dt_ / h_ * (p_(whole, high) - p_(whole, low));
  v_(in, in) = v_predicted_(in, in) - dt_ / h_ * (p_(high) - p_(low));
}

linalg::Report Flow::advance() {
  prediction_.replay();
  linalg::Report report = solver_.solve(source_.reshape(-1), p_.reshape(-1));
  if (!report.converged()) throw Error(to_string(report));
  projection_.replay();
  ++steps_;
  return report;
}

// The pressure is the next solve's guess, so the last bits depend on it.
void Flow::save(const std::filesystem::path& path) const {
  io::save_all(path, {{"u", u_}, {"v", v_}, {"p", p_}, {"steps", steps_}});
}

void Flow::restore(const std::filesystem::path& path) {
  const io::File file(path);
  file.read_into("p", p_);
  file.read_into("u", u_);
  file.read_into("v", v_);
  steps_ = file.read<std::int64_t>("steps").item();
}

Field Flow::velocity() const {
  Field vectors = zeros<double>({n_, n_, 3});
  vectors(ellipsis, 0) = 0.5 * (u_(in, low) + u_(in, high));
  vectors(ellipsis, 1) = 0.5 * (v_(low, in) + v_(high, in));
  return vectors;
}

Field Flow::stream_function() const {
  Field psi = zeros<double>({n_ + 1, n_ + 1});
  psi(high) = h_ * cumsum(u_(in), 0);
  return psi;
}

double Flow::largest_divergence() const { return max(abs(outflow(u_, v_))).item() / h_; }
