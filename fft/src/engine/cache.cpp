#include <algorithm>
#include <list>
#include <mutex>

#include <fmt/core.h>

#include <cusk/fft/plan.hpp>
#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/trace.hpp>

#include "engine/engine.hpp"

namespace cusk {
namespace detail::spectral {
namespace {

constexpr std::size_t capacity = 64;

using Entries = std::list<std::pair<Layout, std::shared_ptr<const Engine>>>;

struct Cache {
  std::mutex mutex;
  Entries latest_first;
};

// Never destroyed: at exit, the driver may be gone first.
Cache& cache() {
  static auto* const instance = new Cache;
  return *instance;
}

// The caller holds the mutex.
std::shared_ptr<const Engine> recall(const Layout& layout) {
  Entries& entries = cache().latest_first;
  const auto found = std::find_if(entries.begin(), entries.end(),
                                  [&](const auto& entry) { return entry.first == layout; });
  if (found == entries.end()) return nullptr;
  entries.splice(entries.begin(), entries, found);
  return found->second;
}

// A planner would take long over such a size, and FFTW aborts when its tables do not fit.
void require_room(const Layout& layout) {
  double bytes = layout.single_precision ? 4 : 8;
  for (const int64_t factor : layout.lengths) bytes *= static_cast<double>(factor);
  bytes *=
      static_cast<double>(layout.outer * layout.inner * (layout.domain == Domain::complex ? 2 : 1));
  // Listing the devices starts CUDA, which small work on the CPU is spared.
  if (bytes < 1e9) return;
  for (const DeviceInfo& info : devices()) {
    if (info.device == layout.device && bytes > static_cast<double>(info.memory_bytes)) {
      throw OutOfMemoryError(
          fmt::format("signals of lengths {} take {:.3g} bytes, more than {} has",
                      to_string(layout.lengths), bytes, to_string(info.device)));
    }
  }
}

std::shared_ptr<const Engine> plan(const Layout& layout) {
  const Phase phase("fft planning");
  require_room(layout);
  log_event("fft", [&] {
    return fmt::format("planning {} {} transforms of lengths {} on {}", layout.outer * layout.inner,
                       layout.domain == Domain::complex ? "complex" : "real",
                       to_string(layout.lengths), to_string(layout.device));
  });
  if constexpr (cuda_built) {
    if (layout.device.is_cuda()) return plan_on_gpu(layout);
  }
  return plan_on_cpu(layout);
}

}  // namespace

// Plans are made and destroyed outside the lock: both can take long.
std::shared_ptr<const Engine> engine_for(const Layout& layout) {
  Entries evicted;
  std::unique_lock lock(cache().mutex);
  if (auto known = recall(layout)) return known;
  lock.unlock();
  auto engine = plan(layout);
  const std::lock_guard relock(cache().mutex);
  if (recall(layout)) return engine;
  Entries& entries = cache().latest_first;
  entries.emplace_front(layout, engine);
  // Destroying a GPU's plan waits, which a recording must not do.
  while (entries.size() > capacity && recording_number() == 0) {
    evicted.splice(evicted.end(), entries, std::prev(entries.end()));
  }
  return engine;
}

}  // namespace detail::spectral

void fft::clear_plan_cache() {
  detail::forbid_in_recording("clearing the cache of plans");
  auto& cache = detail::spectral::cache();
  detail::spectral::Entries evicted;
  const std::lock_guard lock(cache.mutex);
  evicted.swap(cache.latest_first);
}

int fft::plan_cache_size() {
  auto& cache = detail::spectral::cache();
  const std::lock_guard lock(cache.mutex);
  return static_cast<int>(cache.latest_first.size());
}

}  // namespace cusk
