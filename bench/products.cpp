#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "groups.hpp"
#include "timing.hpp"
#include "vendor.hpp"

namespace bench {
namespace {

using namespace cusk;

struct System {
  const char* name;
  std::int64_t n;
};

constexpr std::array<System, 9> systems{{{"poisson7", 256},
                                         {"poisson27", 160},
                                         {"poisson5", 4096},
                                         {"aniso5", 2048},
                                         {"jumps7", 200},
                                         {"fem15", 160},
                                         {"elasticity", 72},
                                         {"convdiff7", 200},
                                         {"powerlaw", 1 << 22}}};

// Times products into one y, and holds each to the first, which is cuSPARSE's.
class CheckedTimer {
 public:
  explicit CheckedTimer(Array<double> y) : y_(std::move(y)) {}

  Timing operator()(const std::function<void()>& product) {
    if (!product) return {NAN, NAN};
    y_.assign(NAN);
    const Timing timing = time_calls(product, 10);
    const std::vector<double> result = y_.to_vector();
    if (expected_.empty()) expected_ = result;
    for (std::size_t i = 0; i < result.size(); ++i) {
      // Terms reach a few hundred and may cancel; sums of positive terms reach 1e5.
      if (!(std::abs(result[i] - expected_[i]) <= 1e-11 * (1 + std::abs(expected_[i])))) {
        throw Error(fmt::format("row {} is {}, and cuSPARSE gives {}", i, result[i], expected_[i]));
      }
    }
    return timing;
  }

 private:
  Array<double> y_;
  std::vector<double> expected_;
};

}  // namespace

void products(double bandwidth) {
  fmt::print(
      "| system | cuSPARSE fast | repeatable | sliced ELL | CSR | cold | vs repeatable | of copy "
      "| packed | cold | vs best CSR | vs sliced ELL | of copy | packing |\n"
      "|---|---|---|---|---|---|---|---|---|---|---|---|---|---|\n");
  double log_ratios = 0;
  for (const auto& [name, n] : systems) {
    const auto a = sparse::gallery::make(name, n);
    const auto x = sparse::gallery::rhs(a.shape(1));
    const auto y = empty<double>(a.shape(0));
    CheckedTimer time(y);
    const Timing repeatable = time(vendor_product(VendorAlgorithm::csr_repeatable, a, x, y));
    const Timing fast = time(vendor_product(VendorAlgorithm::csr_fast, a, x, y));
    const Timing ell = time(vendor_product(VendorAlgorithm::sliced_ell, a, x, y));
    const Timing csr = time([&] { matmul(a, x, y); });
    const Timing packing = time_calls([&] { const sparse::Packed<double> dropped(a); }, 1);
    const sparse::Packed<double> snapshot(a);
    const Timing packed = time([&] { matmul(snapshot, x, y); });

    const auto percent_of_copy = [&](std::size_t matrix_bytes, const Timing& timing) {
      return 1e5 * static_cast<double>(matrix_bytes + x.nbytes() + y.nbytes()) / timing.ms /
             bandwidth;
    };
    const double ratio = std::min(fast.ms, repeatable.ms) / packed.ms;
    log_ratios += std::log(ratio);
    fmt::print(
        "| {}({}) | {:.3f} | {:.3f} | {:.3f} | {:.3f} | {:.2f} | {:.2f}x | {:.0f}% | {:.3f} | "
        "{:.2f} "
        "| {:.2f}x | {:.2f}x | {:.0f}% | {:.2f} |\n",
        name, n, fast.ms, repeatable.ms, ell.ms, csr.ms, csr.cold_ms, repeatable.ms / csr.ms,
        percent_of_copy(a.indptr().nbytes() + a.indices().nbytes() + a.data().nbytes(), csr),
        packed.ms, packed.cold_ms, ratio, ell.ms / packed.ms,
        percent_of_copy(snapshot.nbytes(), packed), packing.ms);
  }
  fmt::print("\nPacked against cuSPARSE's best CSR algorithm, geometric mean: {:.2f}x\n\n",
             std::exp(log_ratios / systems.size()));
}

}  // namespace bench
