// Preloaded, this stands in for the file systems of clusters. The environment says how it fails:
//
//   FLOCK_FAILS_WITH, FALLOCATE_FAILS_WITH   every such call fails with that errno
//   KILLED_AT_CHANGE                         a kill comes just before that pwrite or ftruncate
//   FAILING_WRITE                            that pwrite finds the disk full
//   FAILING_SYNC                             that fsync fails, and what was written since the one
//                                            before is lost, as on NFS with a full quota
//
// Calls are counted from 1. The last two write "fault" to standard error when they strike. With
// PRINTS_TOTALS=1, the numbers of bytes written and of syncs go there at exit.

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <vector>

#include <sys/syscall.h>
#include <unistd.h>

namespace {

struct Unsynced {
  int file;
  off_t at;
  std::string old_bytes;
};

// Never destroyed, since files are still written while the program exits.
struct State {
  std::mutex mutex;
  std::vector<Unsynced> unsynced;
  long changes = 0;
  long writes = 0;
  long syncs = 0;
  std::size_t bytes = 0;
};

State& state() {
  static auto* const only = new State;
  return *only;
}

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stol(text) : 0;
}

int fail_with(long code) {
  errno = static_cast<int>(code);
  return -1;
}

void count_change() {
  if (++state().changes == setting("KILLED_AT_CHANGE")) std::raise(SIGKILL);
}

int strike(int code) {
  std::fputs("fault\n", stderr);
  return fail_with(code);
}

[[gnu::destructor]] void print_totals() {
  if (setting("PRINTS_TOTALS") == 0) return;
  std::fprintf(stderr, "%zu %ld\n", state().bytes, state().syncs);
}

template <class... Arguments>
int unless_set(const char* name, long call, Arguments... arguments) {
  const long code = setting(name);
  return code != 0 ? fail_with(code) : static_cast<int>(syscall(call, arguments...));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int flock(int file, int operation) {
  return unless_set("FLOCK_FAILS_WITH", SYS_flock, file, operation);
}

int fallocate(int file, int mode, off_t at, off_t count) {
  return unless_set("FALLOCATE_FAILS_WITH", SYS_fallocate, file, mode, at, count);
}

ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  const std::lock_guard lock(state().mutex);
  count_change();
  state().bytes += count;
  if (++state().writes == setting("FAILING_WRITE")) return strike(ENOSPC);
  if (state().syncs + 1 == setting("FAILING_SYNC")) {
    std::string old_bytes(count, '\0');
    syscall(SYS_pread64, file, old_bytes.data(), count, at);
    state().unsynced.push_back({file, at, old_bytes});
  }
  return syscall(SYS_pwrite64, file, bytes, count, at);
}

ssize_t pwrite64(int file, const void* bytes, size_t count, off_t at) {
  return pwrite(file, bytes, count, at);
}

int ftruncate(int file, off_t size) noexcept {
  const std::lock_guard lock(state().mutex);
  count_change();
  return static_cast<int>(syscall(SYS_ftruncate, file, size));
}

int ftruncate64(int file, off_t size) noexcept { return ftruncate(file, size); }

int fsync(int /*file*/) {
  const std::lock_guard lock(state().mutex);
  if (++state().syncs != setting("FAILING_SYNC")) return 0;
  for (auto& unsynced = state().unsynced; !unsynced.empty(); unsynced.pop_back()) {
    const auto& [file, at, old_bytes] = unsynced.back();
    syscall(SYS_pwrite64, file, old_bytes.data(), old_bytes.size(), at);
  }
  return strike(EIO);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
