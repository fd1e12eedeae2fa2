#include "files/lease.hpp"

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <string>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/descriptor.hpp"

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

// The same for two processes only if a process id means the same to both.
std::string process_namespace() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code unknown;
  return boot + fs::read_symlink("/proc/self/ns/pid", unknown).string();
}

enum class State { absent, held, lapsed };

State state_of(const fs::path& path) {
  std::string place;
  pid_t holder = 0;
  // Opening the file also makes NFS fetch its time anew.
  std::ifstream(path) >> place >> holder;
  std::error_code missing;
  const fs::file_time_type renewed = fs::last_write_time(path, missing);
  if (missing) return State::absent;
  const bool is_dead =
      holder > 0 && place == process_namespace() && kill(holder, 0) != 0 && errno == ESRCH;
  const bool has_expired = fs::file_time_type::clock::now() - renewed > Lease::term;
  return is_dead || has_expired ? State::lapsed : State::held;
}

// A second lease guards the removal. Otherwise two waiters could both find the lease lapsed, and
// the slower would remove the one that the faster has just taken.
void remove_if_lapsed(const fs::path& path) {
  if (state_of(path) != State::lapsed) return;
  const auto guard = Lease::try_to_take(path.string() + "~");
  if (guard && state_of(path) == State::lapsed) unlink(path.c_str());
}

}  // namespace

std::unique_ptr<Lease> Lease::try_to_take(const fs::path& path) {
  remove_if_lapsed(path);
  const int number = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  if (number < 0 && errno == EEXIST) return nullptr;
  return std::make_unique<Lease>(path, number);
}

bool Lease::is_held(const fs::path& path) { return state_of(path) == State::held; }

Lease::Lease(fs::path path, int number) : path_(std::move(path)), number_(number) {
  if (number_ < 0) return;
  // Without the name, as on a full disk, the lease still lapses in time.
  const std::string holder = fmt::format("{} {}\n", process_namespace(), getpid());
  std::ignore = write(number_, holder.data(), holder.size());
  renewer_ = std::jthread([this](const std::stop_token& stop) { renew_until(stop); });
}

void Lease::renew_until(const std::stop_token& stop) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, term / 15, [&] { return stop.stop_requested(); })) {
    futimens(number_, nullptr);
  }
}

Lease::~Lease() {
  if (number_ < 0) return;
  renewer_ = {};
  if (is_named(number_, path_)) unlink(path_.c_str());
  close(number_);
}

}  // namespace cusk::detail
