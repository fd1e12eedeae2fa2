#include <algorithm>
#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include <cusk/dense.hpp>

#include "groups.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;

constexpr std::int64_t side = 8192;
constexpr std::int64_t count = side * side;
constexpr double operand_bytes = count * sizeof(double);

// Spread evenly over [0, 1), with every bit in use.
Array<double> scattered(double seed) { return 43758.5453 * sin(arange(count) + seed) % 1; }

void require_close(const char* label, double value, double expected) {
  if (!(std::abs(value - expected) <= 1e-11 * std::abs(expected))) {
    throw Error(fmt::format("{}: {} should be {}", label, value, expected));
  }
}

class Table {
 public:
  Table(double bandwidth, std::filesystem::path cupy_log)
      : bandwidth_(bandwidth), cupy_log_(std::move(cupy_log)) {
    fmt::print(
        "| work | cusk | of copy | scratch, MB | CuPy | vs CuPy |\n|---|---|---|---|---|---|\n");
  }

  /// Times `work`, which moves `operands` whole arrays, and returns its result.
  Array<double> row(const char* label, int operands, int calls,
                    const std::function<Array<double>()>& work) const {
    reset_peak_memory();
    Array<double> result = work();
    const MemoryStats memory = memory_stats();
    const double ms = time_calls([&] { work(); }, calls).ms;
    const double cupy_ms = logged_ms(cupy_log_, label);
    const double share = operands * operand_bytes / (ms * 1e-3) / bandwidth_;
    fmt::print("| {} | {:.4g} | {} | {:.1f} | {:.4g} | {:.2f}x |\n", label, ms,
               operands > 0 ? fmt::format("{:.0f}%", 100 * share) : "",
               static_cast<double>(memory.peak_bytes - memory.bytes_in_use) / 1e6, cupy_ms,
               cupy_ms / ms);
    return result;
  }

 private:
  double bandwidth_;
  std::filesystem::path cupy_log_;
};

double host_sum(const std::vector<double>& values, std::int64_t first, std::int64_t step) {
  double total = 0;
  for (std::int64_t i = 0; i < side; ++i) total += values[first + i * step];
  return total;
}

}  // namespace

void arrays(double bandwidth, const std::filesystem::path& cupy_log) {
  const Table table(bandwidth, cupy_log);
  const Array<double> a = scattered(0.1);
  const Array<double> b = scattered(0.2);
  const Array<double> c = scattered(0.3);
  const Array<double> m = a.reshape({side, side});
  const std::vector<double> x = a.to_vector();
  const std::vector<double> y = b.to_vector();
  const auto run = [&](const char* label, int operands, int calls,
                       const std::function<Array<double>()>& work, std::int64_t at,
                       double expected) {
    require_close(label, table.row(label, operands, calls, work).reshape(-1)(at).item(), expected);
  };

  const double z = c(-1).item();
  run(
      "a*b+exp(-.5*c*c)-2*a 2^26", 4, 5, [&] { return a * b + exp(-0.5 * c * c) - 2 * a; }, -1,
      x.back() * y.back() + std::exp(-0.5 * z * z) - 2 * x.back());
  long double squares = 0;
  for (std::int64_t i = 0; i < count; ++i) squares += (x[i] - y[i]) * (x[i] - y[i]);
  run(
      "sum((a-b)**2) 2^26", 2, 5, [&] { return sum(square(a - b)); }, 0,
      static_cast<double>(squares));
  run(
      "sum axis 0 8192^2", 1, 5, [&] { return sum(m, 0); }, -1, host_sum(x, side - 1, side));
  run(
      "sum axis 1 8192^2", 1, 5, [&] { return sum(m, 1); }, -1, host_sum(x, count - side, 1));
  run(
      "transposed copy 8192^2", 2, 5, [&] { return m.transpose().copy(); }, -2,
      x[count - side - 1]);

  Array<double> out = m.copy();
  const Slice in = slice(1, -1);
  const auto stencil = [&] {
    out(in, in) = 0.25 * (m(slice(-2), in) + m(slice(2, none), in) + m(in, slice(-2)) +
                          m(in, slice(2, none)));
    return out;
  };
  const std::int64_t corner = count - side - 2;
  run("5-point slices 8192^2", 2, 5, stencil, corner,
      0.25 * (x[corner - side] + x[corner + side] + x[corner - 1] + x[corner + 1]));

  const Array<double> few = a(slice(1000));
  const Array<double> others = b(slice(1000));
  run(
      "a+b 1000", 0, 2000, [&] { return few + others; }, -1, x[999] + y[999]);
  std::vector<double> ranked = x;
  std::ranges::nth_element(ranked, ranked.begin() + count / 3);
  run(
      "sort 2^26", 0, 1, [&] { return sort(a); }, count / 3, ranked[count / 3]);
  double product = 0;
  for (std::int64_t k = 0; k < side; ++k) product += x[k] * x[k * side + 5];
  run(
      "matmul f64 8192", 0, 1, [&] { return matmul(m, m); }, 5, product);
  run(
      "cumsum 2^26", 2, 5, [&] { return cumsum(a); }, side - 1, host_sum(x, 0, 1));
  fmt::print("\n");
}

void first_use() {
  const auto a = ones<double>({64, 64});
  const auto report = [](const char* label, const std::function<Array<double>()>& work,
                         double expected) {
    const std::size_t compiled = kernel_cache_stats().compiled;
    Array<double> result;
    const double ms = time_once([&] { result = work(); });
    require_close(label, result.to_vector().back(), expected);
    fmt::print("| {} | {} | {:.1f} |\n", label,
               kernel_cache_stats().compiled > compiled ? "NVRTC" : "disk", ms);
  };
  fmt::print("| first use, in this order | from | ms |\n|---|---|---|\n");
  const auto b = ones<double>({64, 64});
  const auto c = zeros<double>({64, 64});
  report(
      "a*b+exp(-.5*c*c)-3*a", [&] { return a * b + exp(-0.5 * c * c) - 3 * a; }, -1);
  report(
      "a+b", [&] { return a + b; }, 2);
  report(
      "sum((a-c)**2)", [&] { return sum(square(a - c)); }, 4096);
  report(
      "sum axis 0", [&] { return sum(a, 0); }, 64);
  report(
      "sin(c)+pow(a,b)*tanh(c)+log(a)+1", [&] { return sin(c) + pow(a, b) * tanh(c) + log(a) + 1; },
      1);
  fmt::print("\n");
}

}  // namespace bench
