#include "matrix_market/reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "files/progress.hpp"
#include "transfer/workers.hpp"

namespace cusk::detail {
namespace {

using std::int64_t;

constexpr int64_t inflated_header_bytes = int64_t{16} << 20;
constexpr int64_t inflated_entry_bytes = 256;

// Fewer than this are parsed before another thread has started.
constexpr int64_t entries_for_a_thread = 1 << 15;

TextFile& with_header_limit(TextFile& file) {
  file.limit_inflation(inflated_header_bytes, "16 MiB for a header");
  return file;
}

}  // namespace

MmReader::MmReader(const std::filesystem::path& path, bool allow_huge)
    : file_(path, allow_huge),
      header_(with_header_limit(file_)),
      info_(read_header(header_)),
      lines_(header_.line_number()) {
  file_.restore_limit();
}

void MmReader::run(Device device, const std::function<void()>& work) {
  const auto workers = std::min<int64_t>(available_workers(), info_.entries / entries_for_a_thread);
  run_workers(static_cast<int>(workers), device, [&] {
    try {
      work();
    } catch (...) {
      const std::lock_guard lock(checking_);
      stopped_ = true;
      turn_changed_.notify_all();
      throw;
    }
    return false;
  });
  require_declared_count();
}

bool MmReader::claim(TextFile::Block& block, int64_t& number) {
  std::unique_lock lock(claiming_);
  number = claimed_++;
  if (number == 0) {
    block.text = header_.rest_of_block();
    return true;
  }
  if (stopped_ || !file_.claim(block)) return false;
  lock.unlock();
  file_.load(block);
  return true;
}

bool MmReader::take_turn(int64_t number, const BatchSummary& batch, std::string_view text,
                         const std::function<void()>& accept) {
  std::unique_lock lock(checking_);
  turn_changed_.wait(lock, [&] { return turn_ == number || stopped_; });
  if (stopped_) return false;
  check(batch, text);
  // Past the declared number, entries are only counted.
  const bool accepted = entries_ <= info_.entries;
  if (accepted) accept();
  report_progress(std::min(entries_, info_.entries), info_.entries);
  ++turn_;
  turn_changed_.notify_all();
  return accepted;
}

void MmReader::check(const BatchSummary& batch, std::string_view text) {
  const auto keep_first = [&](int64_t& line, int64_t in_batch) {
    if (line == 0 && in_batch > 0) line = lines_ + in_batch;
  };
  keep_first(first_upper_line_, batch.first_upper_line);
  keep_first(first_lower_line_, batch.first_lower_line);
  // Either triangle will do. With both, it is unclear whether an entry was meant once or twice.
  if (first_upper_line_ > 0 && first_lower_line_ > 0) {
    throw LineError(
        file_.name(), std::max(first_upper_line_, first_lower_line_),
        fmt::format("a {} file holds one triangle, and this one has entries in both; if "
                    "it holds the whole matrix, its banner must say general",
                    keyword(info_.symmetry)));
  }
  if (batch.error) throw LineError(file_.name(), lines_ + batch.error->line, batch.error->problem);
  if (first_surplus_line_ == 0 && batch.entries > info_.entries - entries_) {
    Scanner again("", text);
    for (int64_t entry = entries_; entry <= info_.entries; ++entry) again.next_data_line();
    first_surplus_line_ = lines_ + again.line_number();
  }
  lines_ += batch.lines;
  entries_ += batch.entries;
  bytes_ += std::ssize(text);
  // Entries that were found count, since a header can declare any number.
  const int64_t found = std::min(entries_, info_.entries);
  if (file_.is_compressed() && bytes_ > inflated_header_bytes + found * inflated_entry_bytes) {
    throw LineError(
        file_.name(), lines_,
        fmt::format("the file inflates to more than the limit of 16 MiB and {} bytes for each "
                    "entry; it has had {} of the {} that its header declares",
                    inflated_entry_bytes, entries_, info_.entries));
  }
}

void MmReader::require_declared_count() const {
  if (entries_ < info_.entries) {
    throw LineError(file_.name(), lines_,
                    fmt::format("the file ends after {} of the {} entries that its header declares",
                                entries_, info_.entries));
  }
  if (entries_ > info_.entries) {
    throw LineError(file_.name(), first_surplus_line_,
                    fmt::format("the file has {} entries, but its header declares {}", entries_,
                                info_.entries));
  }
}

}  // namespace cusk::detail
