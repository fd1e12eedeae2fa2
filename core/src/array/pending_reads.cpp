#include <cstdint>
#include <vector>

#include <cusk/internal/pending_reads.hpp>

namespace cusk::detail {
namespace {

struct Watcher {
  std::weak_ptr<PendingRead> read;
  std::uint32_t recording;  ///< Work from outside a recording must not become part of it.
};

// Static objects are destroyed after a thread's own, and may still compute.
thread_local bool thread_has_ended = false;

struct Watchers {
  ~Watchers() { thread_has_ended = true; }

  void prune() {
    std::erase_if(all, [](const Watcher& watcher) {
      const auto read = watcher.read.lock();
      return !read || read->is_done();
    });
  }

  std::vector<Watcher> all;
};

thread_local Watchers watchers;

}  // namespace

void watch_writes(const std::shared_ptr<PendingRead>& read) {
  if (thread_has_ended) return;
  watchers.prune();
  watchers.all.push_back({read, recording_number()});
}

void announce_write(const UntypedArray* target) {
  if (thread_has_ended) return;
  watchers.prune();
  // A copy, because their work may write too.
  for (const Watcher& watcher : std::vector(watchers.all)) {
    const auto read = watcher.read.lock();
    if (read && watcher.recording == recording_number()) read->before_write(target);
  }
}

}  // namespace cusk::detail
