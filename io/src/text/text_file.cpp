#include "text/text_file.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

using std::int64_t;

// The first block is small, because a caller may want nothing but the header.
constexpr int64_t first_block_bytes = int64_t{1} << 12;
constexpr int64_t block_bytes = int64_t{2} << 20;
constexpr int64_t longest_line = int64_t{64} << 20;

}  // namespace

TextFile::TextFile(const std::filesystem::path& path, bool allow_huge)
    : file_(path),
      size_(file_.size()),
      size_limit_(path, allow_huge),
      inflater_(Inflater::of(file_)) {
  restore_limit();
}

void TextFile::restore_limit() {
  limit_inflation(size_limit_.text_bytes(), SizeLimit::text_rule());
}

void TextFile::limit_inflation(int64_t bytes, std::string rule) {
  inflated_limit_ = bytes;
  limit_rule_ = std::move(rule);
}

std::string TextFile::look_ahead(int64_t ahead, int64_t count) {
  if (!inflater_) return file_.peek(position_ + ahead, count);
  while (std::ssize(inflated_) < ahead + count) {
    const std::size_t before = inflated_.size();
    inflated_.resize(ahead + count);
    const std::size_t got = inflater_->read(inflated_.data() + before, inflated_.size() - before);
    inflated_.resize(before + got);
    if (got == 0) break;
  }
  return ahead < std::ssize(inflated_) ? inflated_.substr(ahead, count) : "";
}

int64_t TextFile::next_block_length() {
  constexpr int64_t window = 1 << 12;
  const int64_t least = position_ == 0 ? first_block_bytes : block_bytes;
  for (int64_t ahead = least; ahead < least + longest_line; ahead += window) {
    // One byte more, to see whether a line feed follows a carriage return.
    const std::string text = look_ahead(ahead, window + 1);
    const std::size_t end = text.find_first_of("\r\n");
    if (end < window) {
      return ahead + static_cast<int64_t>(end) + (text.substr(end, 2) == "\r\n" ? 2 : 1);
    }
    if (std::ssize(text) <= window) return inflater_ ? std::ssize(inflated_) : size_ - position_;
  }
  throw io::FormatError(
      fmt::format("{} has a line longer than the limit of {} MiB", name(), longest_line >> 20));
}

bool TextFile::claim(Block& block) {
  const int64_t length = next_block_length();
  if (inflater_) {
    if (length > inflated_limit_ - position_) {
      throw io::FormatError(
          fmt::format("{} inflates to more than the limit of {}", name(), limit_rule_));
    }
    block.text.assign(inflated_, 0, length);
    inflated_.erase(0, length);
  } else {
    block.text.resize(length);
  }
  block.unread_from = inflater_ ? -1 : position_;
  position_ += length;
  return length > 0;
}

void TextFile::load(Block& block) const {
  if (block.unread_from < 0) return;
  file_.read_at(block.unread_from, block.text.data(), std::ssize(block.text));
}

}  // namespace cusk::detail
