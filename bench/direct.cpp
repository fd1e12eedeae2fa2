#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;

// The host takes seconds, so it is timed once.
void time_lu(const std::string& label, const sparse::Csr<double>& a) {
  const Array<double> b = sparse::gallery::rhs(a.shape(0), a.device());
  std::optional<linalg::SparseLu<double>> lu;
  Array<double> x;
  const auto time = [&](const std::function<void()>& work) {
    if (a.device().is_cpu()) return time_once(work);
    return median({time_once(work), time_once(work), time_once(work)});
  };
  const double factor_ms = time([&] { lu.emplace(a); });
  const double update_ms = time([&] { lu.value().update(a); });
  const double solve_ms = time([&] { x = lu.value().solve(b); });
  const double residual = (norm(b - matmul(a, x)) / norm(b)).item();
  if (!(residual <= 1e-10)) throw Error(fmt::format("{} leaves a residual of {}", label, residual));
  fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {:.2f} |\n", label,
             to_string(lu.value().factored_on()), lu.value().nnz(), factor_ms, update_ms, solve_ms);
  std::fflush(stdout);
}

}  // namespace

void direct() {
  fmt::print("| matrix | factored on | entries | splu | update | solve |\n");
  fmt::print("|---|---|---|---|---|---|\n");
  for (const auto& [name, n] : {std::pair{"poisson5", 100}, {"poisson5", 500}, {"convdiff7", 30}}) {
    for (const Device device : {Device::current(), Device::cpu()}) {
      time_lu(fmt::format("{}({})", name, n), sparse::gallery::make(name, n, device));
    }
  }
  fmt::print("\n");
}

}  // namespace bench
