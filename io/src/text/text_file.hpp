#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "files/descriptor.hpp"
#include "text/compression.hpp"

namespace cusk::detail {

/// A text file, plain or compressed, handed out in blocks of whole lines.
class TextFile {
 public:
  struct Block {
    std::string text;
    std::int64_t unread_from = -1;  ///< Where load() finds the text, if claim() has left it out.
  };

  explicit TextFile(const std::filesystem::path& path);

  const std::string& name() const { return file_.name; }

  /// Moves past the next block, for one thread at a time. Returns false at the end.
  bool claim(Block& block);

  /// Completes a claimed block. Several threads may do so at once.
  void load(Block& block) const;

  /// How much text the file can hold at most.
  std::int64_t most_bytes() const { return inflater_ ? inflated_limit_ : size_; }
  std::int64_t bytes_claimed() const { return position_; }

  /// Makes claim() throw FormatError past that much inflated text; `rule` explains the limit.
  void limit_inflation(std::int64_t bytes, std::string rule);

 private:
  // Up to `count` bytes, from `ahead` bytes past the position on.
  std::string look_ahead(std::int64_t ahead, std::int64_t count);
  std::int64_t next_block_length();

  InputFile file_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  std::unique_ptr<Inflater> inflater_;
  std::string inflated_;  // From the position on.
  std::int64_t inflated_limit_ = INT64_MAX;
  std::string limit_rule_;
};

}  // namespace cusk::detail
