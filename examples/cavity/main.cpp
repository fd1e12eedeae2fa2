// The lid-driven cavity: cavity FOLDER [CELLS [STEPS]]
//
// Runs up to step STEPS, by default to t = 15, from FOLDER's checkpoint if there is one. It leaves
// frames for ParaView and a picture, and compares a steady flow with the published one.

#include <charconv>
#include <chrono>
#include <cmath>
#include <iostream>
#include <utility>
#include <vector>

#include "picture.hpp"
#include "series.hpp"

using namespace cusk;

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double steady_time = 15;
constexpr int steps_per_checkpoint = 1000;

int number_in(std::string_view text, int least, int most) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    throw ValueError("'" + std::string(text) + "' is not a whole number from " +
                     std::to_string(least) + " to " + std::to_string(most));
  }
  return number;
}

// u on the vertical centre line, from Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), table I.
double distance_from_published(const Flow& flow) {
  const std::vector<std::pair<double, double>> published{
      {0.0547, -0.03717}, {0.1016, -0.06434}, {0.1719, -0.10150}, {0.2813, -0.15662},
      {0.4531, -0.21090}, {0.5000, -0.20581}, {0.6172, -0.13641}, {0.7344, 0.00332},
      {0.8516, 0.23151},  {0.9531, 0.68717}};
  const int n = flow.cells();
  const Array<double> u = flow.velocity()(ellipsis, 0);
  const auto line = (0.5 * (u(slice(), (n - 1) / 2) + u(slice(), n / 2))).to_vector();
  double distance = 0;
  for (const auto& [y, expected] : published) {
    const double place = y * n - 0.5;
    const auto below = static_cast<int>(place);
    const double found = std::lerp(line.at(below), line.at(below + 1), place - below);
    distance = std::max(distance, std::abs(found - expected));
  }
  return distance;
}

void run(Flow& flow, std::int64_t last_step, const std::filesystem::path& folder) {
  Series series(folder, flow);
  const std::int64_t first_step = flow.steps();
  std::int64_t iterations = 0;
  Seconds saving{};
  const auto start = Clock::now();
  while (flow.steps() < last_step) {
    iterations += flow.advance().iterations;
    if (flow.steps() % Series::steps_per_frame == 0) series.add_frame();
    if (flow.steps() % steps_per_checkpoint == 0 || flow.steps() == last_step) {
      const auto stopped = Clock::now();
      series.flush();  // First, so that no checkpoint is ahead of the frames.
      flow.save(folder / "checkpoint.h5");
      saving += Clock::now() - stopped;
    }
  }
  const Seconds took = Clock::now() - start;
  const auto steps = static_cast<double>(flow.steps() - first_step);
  if (steps == 0) return;
  std::cout << "steps " << first_step + 1 << " to " << last_step << " on " << Device::current()
            << ": " << steps / took.count() << " a second, with "
            << static_cast<double>(iterations) / steps << " iterations each; "
            << steps / (took - saving).count() << " between checkpoints\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4) throw ValueError("usage: cavity FOLDER [CELLS [STEPS]]");
  const std::filesystem::path folder = argv[1];
  Flow flow(argc > 2 ? number_in(argv[2], 32, 16384) : 64);
  const std::int64_t last_step = argc > 3 ? number_in(argv[3], 1, INT32_MAX)
                                          : std::llround(steady_time / flow.time_step()) + 1;
  create_directories(folder);
  if (exists(folder / "checkpoint.h5")) flow.restore(folder / "checkpoint.h5");

  run(flow, last_step, folder);
  draw_streamlines(folder / "streamlines.svg", flow);
  std::cout << "at t = " << flow.time() << " the largest divergence is "
            << flow.largest_divergence() << '\n';
  if (flow.time() < steady_time) return 0;
  const double distance = distance_from_published(flow);
  std::cout << "the centre line is within " << distance << " of the published one\n";
  return distance < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
