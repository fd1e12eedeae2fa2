#include <algorithm>
#include <mutex>
#include <new>

#include <fmt/core.h>
#include <pthread.h>

#include <cusk/core/error.hpp>
#include <cusk/core/memory.hpp>

#include "memory/ledger.hpp"
#include "runtime/backend.hpp"
#include "runtime/per_device.hpp"

namespace cusk {
namespace {

struct Ledger {
  std::mutex mutex;
  std::shared_ptr<Allocator> replacement;
  std::optional<std::size_t> limit;
  MemoryStats stats;
};

Ledger& ledger_of(Device device) {
  static detail::PerDevice<Ledger> ledgers;
  return ledgers.get(device, [] { return new Ledger; });
}

// A child would inherit the lock from any thread that is allocating, such as a file's writer.
void lock_for_fork() { ledger_of(Device::cpu()).mutex.lock(); }
void unlock_after_fork() { ledger_of(Device::cpu()).mutex.unlock(); }
[[maybe_unused]] const int fork_handlers =
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);

[[noreturn]] void throw_out_of_memory(Device device, std::size_t bytes, std::size_t in_use,
                                      std::string_view cause) {
  throw OutOfMemoryError(fmt::format("out of memory on {}: {} bytes requested with {} in use, {}",
                                     to_string(device), bytes, in_use, cause));
}

// Counts the bytes before they are allocated, so that two threads cannot pass the limit together.
// Returns the bytes in use until now.
std::size_t reserve(Ledger& ledger, Device device, std::size_t bytes) {
  const std::lock_guard lock(ledger.mutex);
  const std::size_t in_use = ledger.stats.bytes_in_use;
  const std::size_t limit = ledger.limit.value_or(PTRDIFF_MAX);
  if (in_use > limit || bytes > limit - in_use) {
    throw_out_of_memory(device, bytes, in_use, fmt::format("and the limit is {}", limit));
  }
  ledger.stats.bytes_in_use += bytes;
  return in_use;
}

void unreserve(Ledger& ledger, std::size_t bytes) {
  const std::lock_guard lock(ledger.mutex);
  ledger.stats.bytes_in_use -= bytes;
}

}  // namespace

detail::Allocation detail::acquire(std::size_t bytes, const Stream& stream) {
  const Device device = stream.device();
  Ledger& ledger = ledger_of(device);
  Allocation allocation{nullptr, bytes, get_allocator(device)};
  const std::size_t in_use = reserve(ledger, device, bytes);
  try {
    allocation.pointer = allocation.allocator->allocate(bytes, stream);
  } catch (const std::bad_alloc&) {
    allocation.pointer = nullptr;
  } catch (...) {
    unreserve(ledger, bytes);
    throw;
  }
  if (allocation.pointer == nullptr) {
    unreserve(ledger, bytes);
    throw_out_of_memory(device, bytes, in_use, "and the allocator has no more");
  }
  const std::lock_guard lock(ledger.mutex);
  ++ledger.stats.allocations;
  ledger.stats.peak_bytes = std::max(ledger.stats.peak_bytes, in_use + bytes);
  return allocation;
}

void detail::release(const Allocation& allocation, const Stream& stream) noexcept {
  allocation.allocator->deallocate(allocation.pointer, allocation.bytes, stream);
  unreserve(ledger_of(stream.device()), allocation.bytes);
}

std::shared_ptr<Allocator> get_allocator(Device device) {
  Ledger& ledger = ledger_of(device);
  const std::lock_guard lock(ledger.mutex);
  return ledger.replacement ? ledger.replacement : detail::backend(device).default_allocator();
}

void set_allocator(Device device, std::shared_ptr<Allocator> allocator) {
  Ledger& ledger = ledger_of(device);
  const std::lock_guard lock(ledger.mutex);
  // Swapped, so that the old allocator's destructor runs after the lock is gone.
  ledger.replacement.swap(allocator);
}

void set_memory_limit(Device device, std::optional<std::size_t> bytes) {
  Ledger& ledger = ledger_of(device);
  const std::lock_guard lock(ledger.mutex);
  ledger.limit = bytes;
}

MemoryStats memory_stats(Device device) {
  Ledger& ledger = ledger_of(device);
  const std::lock_guard lock(ledger.mutex);
  MemoryStats stats = ledger.stats;
  detail::backend(device).add_pool_figures(stats);
  return stats;
}

void reset_peak_memory(Device device) {
  Ledger& ledger = ledger_of(device);
  const std::lock_guard lock(ledger.mutex);
  ledger.stats.peak_bytes = ledger.stats.bytes_in_use;
}

void trim_memory(Device device) {
  Stream::current(device).synchronize();
  detail::backend(device).trim_pool();
}

}  // namespace cusk
