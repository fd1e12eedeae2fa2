// Metropolis walkers in a harmonic well, whose variance tends to one. A run that is resumed from
// its checkpoint ends with the same bits as one that never stopped.

#include <cmath>
#include <filesystem>
#include <iostream>

#include <cusk/dense.hpp>
#include <cusk/io.hpp>
#include <cusk/random.hpp>

using namespace cusk;

namespace {

struct Run {
  random::Generator rng;
  Array<double> x;
  int step = 0;

  void go_on_to(int last) {
    for (; step < last; ++step) {
      const Array<double> proposal = x + rng.normal(x.shape(), {.scale = 2});
      const Array<double> chance = exp((square(x) - square(proposal)) / 2);
      x.assign(where(rng.random(x.shape()) < chance, proposal, x));
    }
  }
};

void save(const Run& run, const std::filesystem::path& path) {
  const auto [seed, stream, position, spawned] = run.rng.state();
  io::File file(path, io::Mode::write);
  file.write("x", run.x);
  file.write("generator", asarray({seed, stream, position, spawned}));
  file.set_attribute("x", "step", run.step);
  file.close();
}

Run resume(const std::filesystem::path& path) {
  const io::File file(path);
  const auto state = file.read<std::uint64_t>("generator").to_vector();
  return {random::Generator::from_state({state.at(0), state.at(1), state.at(2), state.at(3)}),
          file.read("x"), file.attribute<int>("x", "step")};
}

}  // namespace

int main() try {
  Run run{random::Generator(42), zeros<double>(50'000)};
  run.go_on_to(40);
  save(run, "walkers.h5");
  run.go_on_to(100);

  Run resumed = resume("walkers.h5");
  resumed.go_on_to(100);

  const bool identical = resumed.x.to_vector() == run.x.to_vector();
  const double variance = var(resumed.x).item();
  std::cout << "the variance is " << variance << ", and the resumed run "
            << (identical ? "is identical" : "differs") << '\n';
  return identical && std::abs(variance - 1) < 0.03 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
