#include <fmt/core.h>

#include <cusk/c.h>
#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;

void check(cusk_status status) {
  if (status != CUSK_SUCCESS) throw Error(cusk_last_error());
}

template <class T>
cusk_array described(const Array<T>& array) {
  return cusk_device_array(array.data(), array.size(),
                           std::is_integral_v<T> ? CUSK_INT32 : CUSK_FLOAT64);
}

// In microseconds. The two take turns, so that a drift of the clocks hits both alike.
std::pair<double, double> time_both(const sparse::Csr<double>& a, NativeStream stream) {
  const auto b = sparse::gallery::rhs(a.shape(0));
  const auto x = empty<double>(a.shape(0));
  linalg::Solver<double> solver(a, {.method = linalg::Method::cg});
  cusk_matrix c_matrix = nullptr;
  cusk_solver c_solver = nullptr;
  check(cusk_set_stream(stream));
  check(cusk_matrix_create_csr(&c_matrix, a.shape(0), a.shape(1), described(a.indptr()),
                               described(a.indices()), described(a.data()), 0));
  check(cusk_solver_create(&c_solver, c_matrix));
  check(cusk_solver_set_option(c_solver, "method", "cg"));
  const cusk_array c_b = described(b);
  const cusk_array c_x = described(x);

  std::vector<double> through_cpp;
  std::vector<double> through_c;
  for (int repeat = 0; repeat < 501; ++repeat) {
    x.assign(0);
    through_cpp.push_back(time_once([&] {
      if (!solver.solve(b, x).converged()) throw Error("the solve did not converge");
    }));
    x.assign(0);
    through_c.push_back(time_once([&] { check(cusk_solver_solve(c_solver, c_b, c_x)); }));
  }
  check(cusk_solver_destroy(c_solver));
  check(cusk_matrix_destroy(c_matrix));
  check(cusk_set_stream(nullptr));
  return {1e3 * median(through_cpp), 1e3 * median(through_c)};
}

}  // namespace

void c_interface() {
  fmt::print("| system | stream | C++, µs | C, µs | difference |\n|---|---|---|---|---|\n");
  for (const std::int64_t n : {10, 100}) {
    for (const bool has_own_stream : {false, true}) {
      const StreamScope ordered(has_own_stream ? Stream() : Stream::current());
      const auto [cpp, c] = time_both(sparse::gallery::poisson5(n),
                                      has_own_stream ? Stream::current().native() : nullptr);
      fmt::print("| poisson5({}) | {} | {:.1f} | {:.1f} | {:.1f} |\n", n,
                 has_own_stream ? "the caller's" : "default", cpp, c, c - cpp);
    }
  }
  fmt::print("\n");
}

}  // namespace bench
