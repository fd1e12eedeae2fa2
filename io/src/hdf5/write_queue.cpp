#include "hdf5/write_queue.hpp"

#include <algorithm>

#include <cusk/internal/host_memory.hpp>
#include <cusk/internal/overlap.hpp>

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

constexpr std::size_t most_pending = 64;

Storable copy_of(const Storable& item, Device device) {
  const csr::Matrix* a = item.matrix();
  if (a == nullptr) return Storable(copy(*item.array(), device));
  return Storable(
      csr::Matrix{csr::Pattern{a->shape, copy(a->indptr, device), copy(a->indices, device)},
                  copy(a->data, device)});
}

}  // namespace

WriteQueue::~WriteQueue() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

Storable WriteQueue::copy_to_host(const Storable& item, int64_t bytes) {
  // A disk that is slower than the simulation must not fill the host's memory.
  const auto budget = static_cast<int64_t>(host_memory_bytes() / 4);
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return host_bytes_ == 0 || host_bytes_ + bytes <= budget; });
  }
  return copy_of(item, Device::cpu());
}

Snapshot WriteQueue::snapshot(const Storable& item) {
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return pending_.size() < most_pending; });
  }
  const std::vector<UntypedArray> arrays = arrays_of(item);
  const Device device = arrays[0].buffer.device();
  if (device.is_cuda()) {
    try {
      Snapshot taken{copy_of(item, device), Stream(device)};
      // Handed over now, the copy waits only for the work that was submitted before it.
      const StreamScope scope(taken.stream);
      for (const UntypedArray& array : arrays_of(taken.item)) array.data();
      return taken;
    } catch (const OutOfMemoryError&) {
      // The host may have room.
    }
  }
  // Packing a view would take room on the GPU too, so all the memory that it reaches is copied.
  if (const UntypedArray& view = arrays[0]; device.is_cuda() && !view.is_contiguous()) {
    const Reach reach = reach_of(view.shape, view.strides);
    const UntypedArray span{view.buffer, view.offset + reach.low, view.dtype,
                            reach.high - reach.low, 1};
    const int64_t bytes = span.size() * span.dtype.bytes;
    const Buffer memory = copy_to_host(Storable(span), bytes).array()->buffer;
    const UntypedArray on_host{memory, -reach.low, view.dtype, view.shape, view.strides};
    return {Storable(on_host), Stream(Device::cpu()), bytes};
  }
  const int64_t bytes = bytes_of(item);
  return {copy_to_host(item, bytes), Stream(Device::cpu()), bytes};
}

std::shared_ptr<WriteOutcome> WriteQueue::push(WriteJob job, Snapshot snapshot) {
  auto outcome = std::make_shared<WriteOutcome>();
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread(&WriteQueue::work, this);
  host_bytes_ += snapshot.host_bytes;
  pending_.push_back({std::move(job), std::move(snapshot), outcome});
  changed_.notify_all();
  return outcome;
}

void WriteQueue::work() {
  std::unique_lock lock(mutex_);
  for (;; changed_.notify_all()) {
    changed_.wait(lock, [&] { return stopping_ || !pending_.empty(); });
    if (pending_.empty()) return;
    Pending& first = pending_.front();
    std::exception_ptr error = error_;
    lock.unlock();
    {
      // The snapshot is also freed on its own stream.
      const StreamScope scope(first.snapshot.stream);
      const Storable item = std::move(first.snapshot.item);
      try {
        if (!error) first.job.store();
      } catch (...) {
        error = std::current_exception();
      }
      if (error) first.job.undo();
      first.job.release();
    }
    lock.lock();
    error_ = error;
    if (error) {
      failed_.push_back(first.outcome);
      first.outcome->promise.set_exception(error);
    } else {
      first.outcome->promise.set_value();
    }
    host_bytes_ -= first.snapshot.host_bytes;
    pending_.pop_front();
  }
}

bool WriteQueue::has_pending(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(pending_,
                             [&](const Pending& write) { return write.job.name() == name; });
}

bool WriteQueue::has_failed() {
  const std::lock_guard lock(mutex_);
  return error_ != nullptr;
}

std::optional<WriteQueue::Failure> WriteQueue::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return pending_.empty(); });
  if (!error_) return std::nullopt;
  const bool all_reported = std::ranges::all_of(
      failed_, [](const auto& outcome) { return outcome->was_reported.load(); });
  failed_.clear();
  return Failure{std::exchange(error_, nullptr), all_reported};
}

}  // namespace cusk::detail::hdf5
