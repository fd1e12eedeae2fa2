// Files in the page cache, in $TMPDIR, beside the HDF5 library and SciPy.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include <cusk/dense.hpp>
#include <cusk/io.hpp>

#include "groups.hpp"
#include "plain_hdf5.hpp"
#include "timing.hpp"

namespace bench {
namespace {

using namespace cusk;
namespace fs = std::filesystem;

constexpr std::int64_t doubles_in_a_gib = 1 << 27;
constexpr double mib = 1 << 20;

struct ScratchFile {
  explicit ScratchFile(std::string_view name)
      : path(fs::temp_directory_path() / fmt::format("cusk-bench-{}-{}", getpid(), name)) {}
  ~ScratchFile() { std::remove(path.c_str()); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  fs::path path;
};

double resident_mib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / mib;
}

double peak_resident_mib(const std::function<void()>& work) {
  double peak = resident_mib();
  std::jthread sampler([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
      peak = std::max(peak, resident_mib());
    }
  });
  work();
  sampler = {};
  return peak;
}

// A first run, and the median of some more. `run` returns its own time.
Timing repeated(const std::function<double()>& run, int more = 3) {
  const double cold_ms = run();
  std::vector<double> samples(more);
  std::ranges::generate(samples, run);
  return {cold_ms, median(samples)};
}

// Smooth, with all the digits in use, as a simulation's fields are.
Array<double> field(std::int64_t size) {
  const Array<double> x = linspace<double>(0, 1000, size);
  return Array<double>(sin(x) * exp(-1e-3 * x)).reshape({-1, 8192});
}

void require_equal(const Array<double>& actual, const Array<double>& expected) {
  if (!all(actual == expected).item()) throw Error("a file did not give back what was written");
}

struct Transfers {
  Timing write, read;
  double close_ms = 0;
  double growth_mib = 0;
};

Transfers time_cusk(const fs::path& path, const Array<double>& u, const io::WriteOptions& options,
                    double idle_mib) {
  Transfers times{};
  const auto write = [&] {
    io::File file(path, io::Mode::write);
    const double ms = time_once([&] { file.write("u", u, options); });
    times.close_ms = time_once([&] { file.close(); });
    return ms;
  };
  const auto target = empty<double>(u.shape());
  const auto read = [&] {
    target.assign(0);
    return time_once([&] { io::File(path).read_into("u", target); });
  };
  const double peak_mib = peak_resident_mib([&] {
    times.write = repeated(write, 1);  // Each must wait for the disk afterwards.
    times.read = repeated(read);
  });
  times.growth_mib = peak_mib - idle_mib;
  require_equal(target, u);
  return times;
}

void print_row(std::string_view work, const Timing& ours, double theirs_ms, double growth_mib) {
  fmt::print("| {} | {:.0f} | {:.0f} | {:.0f} | {:.1f}x | {:.0f} |\n", work, ours.ms, ours.cold_ms,
             theirs_ms, theirs_ms / ours.ms, growth_mib);
}

void compare(std::string_view work, const fs::path& path, const Array<double>& u,
             const Transfers& ours) {
  PlainHdf5 plain(u.nbytes());
  const auto target = zeros<double>(u.shape());
  const Timing read =
      repeated([&] { return time_once([&] { plain.read(path, "u", target.data()); }); });
  require_equal(target, u);
  const ScratchFile copy("copy.h5");
  const double write_ms = time_once([&] { plain.write_like(path, "u", copy.path, u.data()); });
  require_equal(io::load(copy.path), u);
  print_row(fmt::format("{}, read", work), ours.read, read.ms, ours.growth_mib);
  print_row(fmt::format("{}, write", work), ours.write, write_ms, ours.growth_mib);
  fmt::print("| the file has {:.0f} MiB, and the library's {:.0f}; `close()` | {:.0f} | | | | |\n",
             static_cast<double>(file_size(path)) / mib,
             static_cast<double>(file_size(copy.path)) / mib, ours.close_ms);
}

// Steps of a simulation, each awaited, for as long as the write goes on.
std::vector<double> steps_during(const io::PendingWrite& write, const Array<double>& u) {
  std::vector<double> steps;
  do {
    steps.push_back(time_once([&] { u.assign(-u); }));
  } while (!write.done());
  return steps;
}

void asynchronous_writes() {
  const ScratchFile scratch("async.h5");
  io::File file(scratch.path, io::Mode::write);
  const Array<double> u = field(doubles_in_a_gib);
  const double alone_ms = time_calls([&] { u.assign(-u); }, 1).ms;
  trim_memory();
  fmt::print(
      "| 1 GiB, asynchronously | the stream is held up | then a step, alone {:.2f} | the "
      "longest | the write |\n|---|---|---|---|---|\n",
      alone_ms);
  for (const std::string name : {"first", "second", "third"}) {
    const Array<double> expected = u.copy();
    io::PendingWrite write;
    const double held_ms = time_once([&] { write = file.write_async(name, u); });
    std::vector<double> steps;
    const double write_ms = time_once([&] { steps = steps_during(write, u); });
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.0f} |\n", name, held_ms, median(steps),
               std::ranges::max(steps), write_ms);
    require_equal(file.read(name), expected);
  }
  file.close();
  fmt::print("\n");
}

double scipy_mmread_ms(const fs::path& path) {
  const ScratchFile log("scipy.log");
  const std::string command = fmt::format(
      "python3 -W ignore -c 'import sys, timeit, scipy.io; print(\"mmread\", 1e3 * "
      "sorted(timeit.repeat("
      "lambda: scipy.io.mmread(sys.argv[1]), number=1, repeat=3))[1])' '{}' >'{}'",
      path.string(), log.path.string());
  // NOLINTNEXTLINE(bugprone-command-processor): the peer is a Python library
  return std::system(command.c_str()) == 0 ? logged_ms(log.path, "mmread") : NAN;
}

}  // namespace

void hdf5() {
  const Array<double> large = field(4 * doubles_in_a_gib);
  const Array<double> small = field(doubles_in_a_gib);
  require_equal(small, small);
  const double idle_mib = resident_mib();
  asynchronous_writes();
  // Both before the baselines, whose buffers would count as cusk's memory.
  const ScratchFile plain("plain.h5");
  const ScratchFile packed("packed.h5");
  const Transfers contiguous = time_cusk(plain.path, large, {}, idle_mib);
  const Transfers gzip = time_cusk(packed.path, small, {.gzip = 4, .shuffle = true}, idle_mib);
  fmt::print(
      "| work | cusk | cold | HDF5 and cudaMemcpy | ratio | host MiB, over {:.0f} |\n"
      "|---|---|---|---|---|---|\n",
      idle_mib);
  compare("4 GiB contiguous", plain.path, large, contiguous);
  compare("1 GiB, shuffle and gzip 4", packed.path, small, gzip);
  fmt::print("\n");
}

void checkpoints() {
  const ScratchFile scratch("checkpoints.h5");
  const Array<double> u = field(doubles_in_a_gib / 4);
  const auto print = [&](std::string_view work, const std::function<void()>& run) {
    const double ms = repeated([&] { return time_once(run); }).ms;
    require_equal(io::load(scratch.path), u);
    fmt::print("| {} | {:.0f} | {:.0f} |\n", work, ms,
               static_cast<double>(file_size(scratch.path)) / mib);
  };
  fmt::print("| 256 MiB, with the sync | time | the file's MiB |\n|---|---|---|\n");
  print("`save` as a new file", [&] { io::save(scratch.path, u); });
  print("`save` over a name", [&] { io::save(scratch.path, u, {.name = "data"}); });
  print("`write_part` over flushed data", [&] {
    io::File file(scratch.path, io::Mode::append);
    file.write_part("data", {}, u);
    file.close();
  });

  fmt::print("\n| steps, with a group each | time | host MiB |\n|---|---|---|\n");
  io::File file(scratch.path, io::Mode::append);
  for (int step = 0; step < 40'000;) {
    const double ms = time_once([&] {
      for (const int end = step + 10'000; step < end; ++step) {
        file.write(fmt::format("{}/u", step), u(0, slice(0, 100)));
        if (step % 100 == 0) file.flush();
      }
    });
    fmt::print("| up to {} | {:.0f} | {:.0f} |\n", step, ms, resident_mib());
  }
  file.close();
  fmt::print("\n");
}

void matrix_market() {
  const ScratchFile scratch("a.mtx");
  const auto a = sparse::gallery::poisson7(193).to_coo();
  a.data().assign(sparse::gallery::rhs(a.nnz()));
  const double write_ms = time_once([&] { io::mmwrite(scratch.path, a); });
  const Timing read = repeated([&] {
    sparse::Coo<double> loaded = a;
    const double ms = time_once([&] { loaded = io::mmread(scratch.path); });
    require_equal(loaded.data(), a.data());
    if (any(loaded.row() != a.row() || loaded.col() != a.col()).item()) {
      throw Error("wrong indices");
    }
    return ms;
  });
  const double scipy_ms = scipy_mmread_ms(scratch.path);
  fmt::print(
      "| entries | MiB | `mmread` | cold | SciPy | ratio | `mmwrite` "
      "|\n|---|---|---|---|---|---|---|\n"
      "| {} | {:.0f} | {:.0f} | {:.0f} | {:.0f} | {:.2f}x | {:.0f} |\n\n",
      a.nnz(), static_cast<double>(file_size(scratch.path)) / mib, read.ms, read.cold_ms, scipy_ms,
      scipy_ms / read.ms, write_ms);
}

}  // namespace bench
