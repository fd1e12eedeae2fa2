#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "files/output_file.hpp"
#include "files/progress.hpp"
#include "text/compression.hpp"

namespace cusk::detail {

/// Writes lines of numbers to an OutputFile, compressed if its name says so.
class TextOutput {
 public:
  /// The expected number of lines serves only to report progress.
  TextOutput(const std::filesystem::path& path, std::int64_t lines, char separator = ' ')
      : file_(path), deflater_(Deflater::of(file_)), lines_(lines), separator_(separator) {}

  void write(std::string_view text) { buffer_.append(text); }

  /// fmt writes the fewest digits that read back exactly, whatever the locale.
  template <class... Numbers>
  void write_numbers(Numbers... numbers) {
    (fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("{}{}"), numbers, separator_), ...);
  }

  /// After at least one number.
  void end_line() {
    buffer_[buffer_.size() - 1] = '\n';
    ++lines_done_;
    if (buffer_.size() >= buffer_bytes) drain();
  }

  void commit() {
    drain();
    if (deflater_) deflater_->finish();
    file_.commit();
  }

 private:
  static constexpr std::size_t buffer_bytes = std::size_t{1} << 20;

  void drain() {
    const auto bytes = static_cast<std::int64_t>(buffer_.size());
    if (deflater_) {
      deflater_->write({buffer_.data(), buffer_.size()});
    } else {
      file_.write_at(written_, buffer_.data(), bytes);
    }
    written_ += bytes;
    buffer_.clear();
    report_progress(std::min(lines_done_, lines_), lines_);
  }

  OutputFile file_;
  std::unique_ptr<Deflater> deflater_;
  fmt::memory_buffer buffer_;
  std::int64_t written_ = 0;
  std::int64_t lines_;
  std::int64_t lines_done_ = 0;
  char separator_;
};

}  // namespace cusk::detail
