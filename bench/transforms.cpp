#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include <cusk/dense.hpp>
#include <cusk/fft.hpp>
#include <cusk/random.hpp>

#include "groups.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;

class Table {
 public:
  Table(double bandwidth, std::filesystem::path cupy_log)
      : bandwidth_(bandwidth), cupy_log_(std::move(cupy_log)) {
    fmt::print("| work | cusk | cold | CuPy | ratio | of copy | work arrays |\n");
    fmt::print("|---|---|---|---|---|---|---|\n");
  }

  /// `work` must read or write its result's size `passes` times.
  template <class Work>
  auto time(const std::string& label, int passes, const Work& work) const {
    const Timing timing = time_calls([&] { work(); }, 5);
    reset_peak_memory();
    auto result = work();
    const MemoryStats memory = memory_stats();
    const auto bytes = static_cast<double>(result.nbytes());
    const double cupy_ms = logged_ms(cupy_log_, label);
    fmt::print("| {} | {:.3f} | {:.1f} | {:.3f} | {:.2f}x | {:.0f}% | {:.2f} |\n", label, timing.ms,
               timing.cold_ms, cupy_ms, cupy_ms / timing.ms,
               1e5 * passes * bytes / timing.ms / bandwidth_,
               static_cast<double>(memory.peak_bytes - memory.bytes_in_use) / bytes);
    std::fflush(stdout);
    return result;
  }

 private:
  double bandwidth_;
  std::filesystem::path cupy_log_;
};

void require_below(double bound, const Array<double>& error, std::string_view what) {
  if (!(std::abs(error.item()) <= bound)) {
    throw Error(fmt::format("{} is off by {}", what, error.item()));
  }
}

void time_transforms(const Table& table) {
  constexpr int n = 256;
  constexpr double pi = std::numbers::pi;
  const auto x = random::Generator(1).random({n, n, n});
  const Array<std::complex<double>> z = x.astype<std::complex<double>>();
  const Array<double> k = arange<double>(n);
  const Array<double> j = k.reshape({-1, 1});
  const Array<double> i = k.reshape({-1, 1, 1});

  const auto spectrum = table.time("fftn c128 256^3", 2, [&] { return fft::fftn(z); });
  const Array<double> phase = 2 * pi / n * (i + 2 * j + 3 * k);
  require_below(1e-6, sum(x * cos(phase)) - spectrum(1, 2, 3).item().real(), "fftn");

  const auto back =
      table.time("irfftn(rfftn) f64 256^3", 4, [&] { return fft::irfftn(fft::rfftn(x)); });
  require_below(1e-14, max(abs(back - x)), "the round trip");

  const auto cosines = table.time("dctn f64 256^3", 2, [&] { return fft::dctn(x); });
  const Array<double> mode =
      cos(pi / n * (i + 0.5)) * cos(2 * pi / n * (j + 0.5)) * cos(3 * pi / n * (k + 0.5));
  require_below(1e-6, 8 * sum(x * mode) - cosines(1, 2, 3), "dctn");

  const auto again = table.time("idctn f64 256^3", 2, [&] { return fft::idctn(cosines); });
  require_below(1e-13, max(abs(again - x)), "idctn");
}

void time_draws(const Table& table) {
  constexpr std::int64_t n = std::int64_t{1} << 27;
  const auto time = [&](const std::string& label, const auto& draw) {
    const auto values = table.time(label, 1, [&] { return draw(random::Generator(1), n); });
    const DeviceScope on(Device::cpu());
    const double last = draw(random::Generator(1).advance(n - 1), 1).item();
    require_below(1e-14, values(-1).to(Device::cpu()) - last, label);
  };
  time("uniform f64 2^27",
       [](random::Generator rng, std::int64_t size) { return rng.random(size); });
  // The faster of CuPy's two generators is the peer, so both are shown.
  for (const char* label : {"normal f64 2^27", "normal f64 2^27 (cuRAND)"}) {
    time(label, [](random::Generator rng, std::int64_t size) { return rng.standard_normal(size); });
  }
}

}  // namespace

void transforms_and_draws(double bandwidth, const std::filesystem::path& cupy_log) {
  const Table table(bandwidth, cupy_log);
  time_transforms(table);
  time_draws(table);
  fmt::print("\n");
}

}  // namespace bench
