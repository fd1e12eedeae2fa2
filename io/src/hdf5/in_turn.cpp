#include "hdf5/in_turn.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/core.h>

#include <cusk/internal/turn.hpp>

namespace cusk::detail::hdf5 {

std::unique_ptr<Hdf5Source> open_in_turn(const std::filesystem::path& path, io::Mode mode,
                                         const io::OpenOptions& options) {
  using Clock = std::chrono::steady_clock;
  using namespace std::chrono_literals;
  if (mode != io::Mode::append) {
    try {
      return std::make_unique<Hdf5Source>(path, mode, options);
    } catch (const BusyError&) {
      // A reader queues only when it has to.
    }
  }
  const std::chrono::seconds patience = mode == io::Mode::read ? 5s : 60s;
  // The wait for the turn counts, or a queue behind one open File would take a minute for each.
  Clock::time_point deadline = Clock::now() + patience;
  const Turn turn(path);
  // An empty file, as mktemp leaves it, counts as missing.
  if (std::error_code unknown;
      mode == io::Mode::append && (!exists(path, unknown) || file_size(path, unknown) == 0)) {
    Container(path, io::Mode::write).commit();
  }
  deadline = std::max(deadline, Clock::now() + 2s);
  for (Backoff backoff;; backoff.sleep()) {
    try {
      return std::make_unique<Hdf5Source>(path, mode, options);
    } catch (const BusyError& error) {
      if (Clock::now() < deadline) continue;
      throw BusyError(fmt::format("{}, still after {} s", error.what(), patience.count()));
    }
  }
}

}  // namespace cusk::detail::hdf5
