#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string_view>
#include <utility>

#include "matrix_market/batch.hpp"

namespace cusk::detail {

/// Has several threads parse a file's blocks, and checks what they find in the file's order, so
/// that neither the result nor an error depends on the number of threads.
class MmReader {
 public:
  /// Reads the header.
  MmReader(const std::filesystem::path& path, bool allow_huge);

  const io::MmInfo& info() const { return info_; }
  std::int64_t rows() const { return info_.shape[0]; }
  std::int64_t columns() const { return info_.shape.size() == 2 ? info_.shape[1] : 1; }

  const std::string& name() const { return file_.name(); }
  const SizeLimit& size_limit() const { return file_.size_limit(); }

  /// Whether the file has room for its entries, so that memory may be set aside for them.
  bool plausible() const { return info_.entries <= file_.most_bytes() / 2; }

  /// Throws FormatError, naming the line of sizes.
  [[noreturn]] void refuse(std::string_view problem) const { header_.fail(problem); }

  /// Calls `in_order(batch)` for one batch after another, and then `in_parallel(batch, before)`,
  /// where `before` counts the values of all earlier batches. Returns the number of values.
  template <class T, class InOrder, class InParallel>
  std::int64_t read(Device device, const InOrder& in_order, const InParallel& in_parallel) {
    std::int64_t values = 0;
    run(device, [&] {
      Batch<T> batch;
      TextFile::Block block;
      for (std::int64_t number = 0; claim(block, number);) {
        batch.parse(info_, block.text);
        std::int64_t before = 0;
        const bool accepted = take_turn(number, batch, block.text, [&] {
          in_order(batch);
          before = std::exchange(values, values + std::ssize(batch.values));
        });
        if (accepted) in_parallel(batch, before);
      }
    });
    return values;
  }

 private:
  void run(Device device, const std::function<void()>& work);
  bool claim(TextFile::Block& block, std::int64_t& number);
  bool take_turn(std::int64_t number, const BatchSummary& batch, std::string_view text,
                 const std::function<void()>& accept);
  void check(const BatchSummary& batch, std::string_view text);
  void require_declared_count() const;

  TextFile file_;
  Scanner header_;
  io::MmInfo info_;

  std::mutex claiming_;
  std::int64_t claimed_ = 0;

  std::mutex checking_;
  std::condition_variable turn_changed_;
  std::int64_t turn_ = 0;
  std::atomic<bool> stopped_ = false;
  std::int64_t lines_;
  std::int64_t entries_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t first_upper_line_ = 0;
  std::int64_t first_lower_line_ = 0;
  std::int64_t first_surplus_line_ = 0;
};

}  // namespace cusk::detail
