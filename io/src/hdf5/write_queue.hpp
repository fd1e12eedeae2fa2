#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <cusk/core/stream.hpp>

#include "hdf5/write_job.hpp"

namespace cusk::detail {

struct WriteOutcome {
  std::promise<void> promise;
  std::shared_future<void> result = promise.get_future();
  std::atomic<bool> was_reported = false;
};

namespace hdf5 {

/// A copy that the caller's later work cannot touch or wait for.
struct Snapshot {
  Storable item;
  Stream stream;  ///< The copy's own.
  std::int64_t host_bytes = 0;
};

/// Stores one file's writes in the background, in order. After one has failed, those behind it are
/// undone, so that a series of steps never has a gap.
class WriteQueue {
 public:
  WriteQueue() = default;

  /// Waits for the writes.
  ~WriteQueue();
  WriteQueue(const WriteQueue&) = delete;
  WriteQueue& operator=(const WriteQueue&) = delete;

  /// On the item's device, or on the host if a GPU has no room. Waits while too much is pending.
  Snapshot snapshot(const Storable& item);

  std::shared_ptr<WriteOutcome> push(WriteJob job, Snapshot snapshot);

  bool has_pending(const std::string& name);
  bool has_failed();

  struct Failure {
    std::exception_ptr error;
    bool was_reported = false;
  };

  /// Waits for all writes, and hands over the first failure since the last call.
  std::optional<Failure> drain();

 private:
  struct Pending {
    WriteJob job;
    Snapshot snapshot;
    std::shared_ptr<WriteOutcome> outcome;
  };

  Storable copy_to_host(const Storable& item, std::int64_t bytes);
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Pending> pending_;  // The first is being stored.
  std::int64_t host_bytes_ = 0;
  std::exception_ptr error_;
  std::vector<std::shared_ptr<WriteOutcome>> failed_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace hdf5
}  // namespace cusk::detail
