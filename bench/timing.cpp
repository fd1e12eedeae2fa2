#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>

#include <cusk/sparse.hpp>

namespace bench {

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

double time_once(const std::function<void()>& work) {
  const cusk::Stream stream = cusk::Stream::current();
  stream.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  stream.synchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

Timing time_calls(const std::function<void()>& work, int calls) {
  const double cold_ms = time_once(work);
  const auto run = [&] {
    for (int call = 0; call < calls; ++call) work();
  };
  std::vector<double> samples(7);
  for (double& sample : samples) sample = time_once(run) / calls;
  return {cold_ms, median(samples)};
}

double logged_ms(const std::filesystem::path& log, const std::string& label) {
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label + ' ')) return std::stod(line.substr(label.size()));
  }
  return NAN;
}

double copy_bandwidth() {
  const auto source = cusk::sparse::gallery::rhs(std::int64_t{1} << 28);
  const auto target = cusk::empty<double>(source.shape());
  const Timing timing = time_calls([&] { target.assign(source); }, 5);
  if (target(-1).item() != source(-1).item()) throw cusk::Error("the device copy is wrong");
  return 2e3 * static_cast<double>(source.nbytes()) / timing.ms;
}

}  // namespace bench
