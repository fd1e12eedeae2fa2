#include <algorithm>
#include <random>

#include <fmt/core.h>

#include <cusk/linalg.hpp>

#include "groups.hpp"
#include "timing.hpp"
#include "vendor.hpp"

namespace bench {
namespace {

using namespace cusk;

void print_row(const std::string& label, const Timing& timing,
               const std::filesystem::path& cupy_log, const std::string& note) {
  const double cupy_ms = logged_ms(cupy_log, label);
  fmt::print("| {} | {:.3f} | {:.1f} | {:.3f} | {:.2f}x | {} |\n", label, timing.ms, timing.cold_ms,
             cupy_ms, cupy_ms / timing.ms, note);
  std::fflush(stdout);
}

Array<double> random_matrices(const Shape& shape) {
  auto a = empty<double>(shape, Device::cpu());
  std::mt19937_64 bits(a.size());
  std::generate_n(a.data(), a.size(), [&] { return std::generate_canonical<double, 53>(bits); });
  return a.to(Device::current());
}

void time_solve(const std::string& label, const Array<double>& a, const Array<double>& b,
                const std::filesystem::path& cupy_log) {
  Array<double> x;
  reset_peak_memory();
  const Timing timing = time_calls([&] { x = linalg::solve(a, b); }, 1);
  const MemoryStats memory = memory_stats();
  const double copies = static_cast<double>(memory.peak_bytes - memory.bytes_in_use) /
                        static_cast<double>(a.nbytes());
  const double error =
      max(linalg::matrix_norm(matmul(a, x) - b) / linalg::matrix_norm(a) / linalg::matrix_norm(x))
          .item();
  if (!(error <= 1e-14)) throw Error(fmt::format("{} leaves a backward error of {}", label, error));
  print_row(label, timing, cupy_log, fmt::format("work memory of {:.3f} copies of a", copies));
}

void time_eigsh(const std::string& label, const sparse::Csr<double>& a, linalg::Which which,
                const std::filesystem::path& cupy_log) {
  linalg::Eigenpairs<double, double> found;
  const auto work = [&] { found = linalg::eigsh(a, 10, {.which = which, .tol = 1e-8}); };
  const Timing timing{time_once(work), median({time_once(work), time_once(work), time_once(work)})};
  if (!found.report.converged()) throw Error(to_string(found.report));
  const auto x = empty<double>(a.shape(0));
  const auto product = empty<double>(a.shape(0));
  const auto multiply = vendor_product(VendorAlgorithm::csr_repeatable, a, x, product);
  for (int j = 0; j < 10; ++j) {
    x.assign(found.eigenvectors(slice(), j));
    multiply();
    const double value = found.eigenvalues(j).item();
    const double residual = (norm(product - value * x) / norm(x)).item() / value;
    if (!(residual <= 1.001e-8)) {
      throw Error(fmt::format("pair {} has the residual {}", j, residual));
    }
  }
  print_row(label, timing, cupy_log,
            fmt::format("{}, {} iterations, {} products", found.report.method,
                        found.report.iterations, found.report.products));
}

}  // namespace

void factorizations(const std::filesystem::path& cupy_log) {
  fmt::print("| work | cusk | cold | CuPy | ratio | note |\n|---|---|---|---|---|---|\n");
  const auto large = random_matrices({8192, 8192});
  time_solve("solve f64 8192", large, large(0, slice(), newaxis), cupy_log);
  const auto many = random_matrices({100'000, 8, 8});
  time_solve("solve f64 100000 x 8x8", many, many(ellipsis, slice(1)), cupy_log);
  const auto a = sparse::gallery::fem15(100);
  time_eigsh("eigsh k=10 LA fem15(100)", a, linalg::Which::largest, cupy_log);
  time_eigsh("eigsh k=10 SA fem15(100)", a, linalg::Which::smallest, cupy_log);
  fmt::print("\n");
}

}  // namespace bench
