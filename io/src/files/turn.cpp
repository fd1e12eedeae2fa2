#include <algorithm>
#include <cerrno>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cusk/internal/turn.hpp>
#include <cusk/internal/write_file.hpp>

#include "files/lease.hpp"
#include "files/output_file.hpp"
#include "files/progress.hpp"

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

thread_local const Turn* innermost_turn = nullptr;

}  // namespace

void Backoff::sleep() {
  report_progress(0, 1);
  std::this_thread::sleep_for(length_);
  length_ = std::min<std::chrono::microseconds>(2 * length_, std::chrono::milliseconds(50));
}

Turn::Turn(const fs::path& path)
    : lock_(beside(target_of(path), ".", ".cusk-lock")), outer_(innermost_turn) {
  const Turn* same = outer_;
  while (same != nullptr && same->lock_ != lock_) same = same->outer_;
  for (Backoff backoff; same == nullptr && !try_to_take();) backoff.sleep();
  innermost_turn = this;
}

bool Turn::try_to_take() {
  constexpr int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
  int number = open(lock_.c_str(), flags | O_CREAT | O_EXCL, 0666);
  if (number >= 0) {
    // Other users may write the file too, and NFS locks only what is open for writing.
    fchmod(number, 0666);
  } else {
    if (errno != EEXIST) return true;
    number = open(lock_.c_str(), flags);
    // Another user's new file is closed to us for a moment, so it counts as held while it is fresh.
    if (number < 0) return errno != ENOENT && !Lease::is_held(lock_);
  }
  const Locking locking = try_to_lock(number, true);
  // Its last holder may have removed the file since it was opened here.
  if (locking == Locking::done && is_named(number, lock_)) {
    number_ = number;
    return true;
  }
  close(number);
  if (locking != Locking::unsupported) return false;
  unlink(lock_.c_str());
  lease_ = Lease::try_to_take(fs::path(lock_).replace_extension(".cusk-turn"));
  return lease_ != nullptr;
}

Turn::~Turn() {
  innermost_turn = outer_;
  if (number_ < 0) return;
  unlink(lock_.c_str());
  // A forked child would otherwise keep the lock.
  flock(number_, LOCK_UN);
  close(number_);
}

bool Turn::is_held() { return innermost_turn != nullptr; }

}  // namespace cusk::detail
