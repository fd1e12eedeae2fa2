#include "files/journaled_file.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>
#include <unistd.h>

#include <cusk/io/error.hpp>

#include "files/journal.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

int64_t page_start(int64_t offset) { return offset - offset % Overlay::page_bytes; }

int64_t page_end(int64_t offset) { return page_start(offset + Overlay::page_bytes - 1); }

// Absolute, because the program may change its folder while the file is open.
std::filesystem::path real_path(const std::string& name) {
  std::error_code unknown;
  return std::filesystem::canonical(name, unknown);
}

}  // namespace

JournaledFile::JournaledFile(const Descriptor& file)
    : file_(file), waiting_(file, real_path(file.name)) {}

template <class Work>
void JournaledFile::failing_for_good(const Work& work) {
  require_no_failure();
  try {
    work();
  } catch (const std::exception& error) {
    fail(error.what());
    throw;
  }
}

void JournaledFile::recover(bool is_writable) {
  const std::unique_lock lock(mutex_);
  is_protected_ = true;
  committed_end_ = file_.size();
  failing_for_good([&] {
    read_journal(file_, waiting_);
    if (is_writable && !waiting_.empty()) make_waiting_writes(committed_end_);
  });
}

bool JournaledFile::has_waiting_writes() const {
  const std::shared_lock lock(mutex_);
  return !waiting_.empty();
}

int64_t JournaledFile::size() const {
  const std::shared_lock lock(mutex_);
  require_no_failure();
  return std::max(file_.size(), waiting_.end());
}

void JournaledFile::read_at(int64_t offset, void* bytes, int64_t count) const {
  const std::shared_lock lock(mutex_);
  require_no_failure();
  // The last page that waits may reach past the end of the file.
  const int64_t present = offset + count > waiting_.end()
                              ? count
                              : std::clamp<int64_t>(file_.size() - offset, 0, count);
  file_.read_at(offset, bytes, present);
  std::fill_n(static_cast<char*>(bytes) + present, count - present, 0);
  waiting_.apply_to(offset, bytes, count);
}

void JournaledFile::apply_to(int64_t offset, void* bytes, int64_t count) const {
  const std::shared_lock lock(mutex_);
  waiting_.apply_to(offset, bytes, count);
}

// Whether a write at that offset must wait, and the offset up to which that holds.
std::pair<bool, int64_t> JournaledFile::protection_at(int64_t offset) const {
  if (!is_protected_ || offset >= page_end(committed_end_)) return {false, INT64_MAX};
  const auto next = unused_.upper_bound(offset);
  if (next == unused_.end()) return {true, page_end(committed_end_)};
  const auto [end, start] = *next;
  return {offset < start, offset < start ? start : end};
}

void JournaledFile::write_at(int64_t offset, const void* bytes, int64_t count) {
  int64_t done = 0;
  const auto write_next = [&](bool to_overlay) {
    const auto [must_wait, end] = protection_at(offset + done);
    if (must_wait != to_overlay) return;
    const char* next = static_cast<const char*>(bytes) + done;
    const int64_t length = std::min(count, end - offset) - done;
    failing_for_good([&] {
      if (to_overlay) return waiting_.write(offset + done, next, length);
      file_.write_at(offset + done, next, length);
    });
    done += length;
  };
  // Threads write to the file side by side, and to the overlay in turn.
  while (done < count) {
    std::shared_lock shared(mutex_);
    write_next(false);
    if (done == count) break;
    shared.unlock();
    const std::unique_lock exclusive(mutex_);
    write_next(true);
  }
}

void JournaledFile::set_aside(int64_t offset, const void* bytes, int64_t count) noexcept {
  try {
    const std::unique_lock lock(mutex_);
    waiting_.write(offset, bytes, count);
  } catch (const std::exception&) {
    // The file has failed already.
  }
}

void JournaledFile::sync() {
  failing_for_good([&] { file_.sync(); });
}

void JournaledFile::store_journal(int64_t end) {
  const int64_t start = std::max(end, committed_end_);
  try {
    write_journal(file_, waiting_, end, start);
  } catch (const io::FileError&) {
    // On a full disk, a moment's risk to the index is better than losing what it points to.
    constexpr int64_t most_at_risk = int64_t{1} << 20;
    if (waiting_.written_bytes() > most_at_risk) throw;
    file_.set_size(start);
  }
  file_.sync();
}

void JournaledFile::make_waiting_writes(int64_t end) {
  needs_journal_ = true;
  waiting_.for_each_block(
      end, [&](int64_t offset, std::string_view bytes) { file_.write_eagerly_at(offset, bytes); });
  file_.sync();
  needs_journal_ = false;
  committed_end_ = end;
  waiting_.clear();
}

void JournaledFile::commit(int64_t end) {
  const std::unique_lock lock(mutex_);
  try {
    failing_for_good([&] {
      if (!waiting_.empty()) {
        // The data that the writes refer to comes first.
        file_.sync();
        store_journal(end);
        make_waiting_writes(end);
      }
      file_.set_size(end);
    });
  } catch (const std::exception&) {
    // This gives the disk's space back, and does no harm if it fails too.
    if (is_protected_ && !needs_journal_) std::ignore = ftruncate(file_.number, committed_end_);
    throw;
  }
  committed_end_ = end;
  unused_.clear();
}

void JournaledFile::trim(int64_t end) {
  const std::unique_lock lock(mutex_);
  failing_for_good([&] { file_.set_size(end); });
  committed_end_ = end;
}

void JournaledFile::set_unused(const std::vector<Range>& ranges) {
  const std::unique_lock lock(mutex_);
  // A write that waits would hide a later one that goes straight to the file.
  if (!waiting_.empty()) return;
  for (const auto [start, end] : ranges) {
    if (page_end(start) < page_start(end)) unused_[page_start(end)] = page_end(start);
  }
}

void JournaledFile::fail(const std::string& cause) {
  const std::lock_guard lock(failure_mutex_);
  if (!has_failed_.exchange(true)) failure_ = cause;
}

void JournaledFile::require_no_failure() const {
  if (!has_failed_) return;
  const std::lock_guard lock(failure_mutex_);
  throw io::FileError(fmt::format("{} is left as it was{}, after this failure: {}", file_.name,
                                  is_protected_ ? " at its last flush" : "", failure_));
}

void JournaledFile::close() {
  const std::unique_lock lock(mutex_);
  was_closed_whole_ = !has_failed_;
  fail("the HDF5 library has closed it");
  waiting_.clear();
  file_.number = -1;
}

}  // namespace cusk::detail
