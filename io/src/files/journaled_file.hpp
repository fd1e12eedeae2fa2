#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "files/overlay.hpp"

namespace cusk::detail {

/// A file that changes from one commit to the next, all or not at all. Writes over the bytes that
/// the last commit uses wait in an overlay, and reach the file through a journal. All others go
/// straight to it. Several threads may use it at once.
///
/// After a failed write or sync, the system may have dropped any data that was not yet synced, and
/// it says so only once. So from then on every call throws, and nothing is committed.
class JournaledFile {
 public:
  /// `file.name` is its path. Nothing of it is protected before recover(), and so a new file never
  /// needs a journal.
  explicit JournaledFile(const Descriptor& file);

  /// Takes up the journal of an interrupted commit, and completes that if the file is writable.
  void recover(bool is_writable);

  /// Sets what errors call the file.
  void rename(std::string name) { file_.name = std::move(name); }

  bool has_waiting_writes() const;

  // As Descriptor's, and with the waiting writes in place.
  std::int64_t size() const;
  void read_at(std::int64_t offset, void* bytes, std::int64_t count) const;
  void write_at(std::int64_t offset, const void* bytes, std::int64_t count);
  void sync();

  /// Puts the waiting writes into bytes that the caller has read itself. It works after a failure.
  void apply_to(std::int64_t offset, void* bytes, std::int64_t count) const;

  /// After a failure, keeps a write for apply_to(), if there is room.
  void set_aside(std::int64_t offset, const void* bytes, std::int64_t count) noexcept;

  /// Makes the waiting writes, and ends the file at `end`.
  void commit(std::int64_t end);

  /// Drops what lies past `end`, which the last commit does not use.
  void trim(std::int64_t end);

  struct Range {
    std::int64_t start, end;
  };

  /// Right after a commit, names ranges that it does not use, so that writes to them need not wait.
  void set_unused(const std::vector<Range>& ranges);

  /// Gives up all changes since the last commit, and any to come. The first cause is kept.
  void fail(const std::string& cause);
  void require_no_failure() const;

  /// For as long as the result lives, the file holds a change that is only half done.
  std::shared_ptr<void> begin_change() const { return changes_; }
  bool has_unfinished_change() const { return changes_.use_count() > 1; }

  /// For when the descriptor is closed. Waits for the transfers that are under way.
  void close();

  /// Whether all that was written had been committed by then.
  bool was_closed_whole() const { return was_closed_whole_; }

 private:
  template <class Work>
  void failing_for_good(const Work& work);
  std::pair<bool, std::int64_t> protection_at(std::int64_t offset) const;
  void store_journal(std::int64_t end);
  void make_waiting_writes(std::int64_t end);

  Descriptor file_;
  mutable std::shared_mutex mutex_;  // For the next five.
  Overlay waiting_;
  bool is_protected_ = false;
  std::int64_t committed_end_ = 0;
  std::map<std::int64_t, std::int64_t> unused_;  // The start of each unused range, by its end.
  bool needs_journal_ = false;                   // The waiting writes are only partly made.

  std::shared_ptr<void> changes_ = std::make_shared<char>();

  mutable std::mutex failure_mutex_;
  std::string failure_;
  std::atomic<bool> has_failed_ = false;
  bool was_closed_whole_ = false;
};

}  // namespace cusk::detail
