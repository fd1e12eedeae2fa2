#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "files/descriptor.hpp"
#include "formats/size_limit.hpp"
#include "text/compression.hpp"

namespace cusk::detail {

/// A text file, plain or compressed, handed out in blocks of whole lines.
class TextFile {
 public:
  struct Block {
    std::string text;
    std::int64_t unread_from = -1;  ///< Where load() finds the text, if claim() has left it out.
  };

  /// claim() throws FormatError once the inflated text is past the size limit.
  TextFile(const std::filesystem::path& path, bool allow_huge);

  const std::string& name() const { return file_.name; }
  const SizeLimit& size_limit() const { return size_limit_; }
  bool is_compressed() const { return inflater_ != nullptr; }

  /// Moves past the next block, for one thread at a time. Returns false at the end.
  bool claim(Block& block);

  /// Completes a claimed block. Several threads may do so at once.
  void load(Block& block) const;

  /// How much text the file can hold at most.
  std::int64_t most_bytes() const { return inflater_ ? inflated_limit_ : size_; }
  std::int64_t bytes_claimed() const { return position_; }

  /// Lowers the limit on inflated text; `rule` explains the new one.
  void limit_inflation(std::int64_t bytes, std::string rule);
  void restore_limit();

 private:
  // Up to `count` bytes, from `ahead` bytes past the position on.
  std::string look_ahead(std::int64_t ahead, std::int64_t count);
  std::int64_t next_block_length();

  InputFile file_;
  std::int64_t size_;
  SizeLimit size_limit_;
  std::int64_t position_ = 0;
  std::unique_ptr<Inflater> inflater_;
  std::string inflated_;  // From the position on.
  std::int64_t inflated_limit_ = 0;
  std::string limit_rule_;
};

}  // namespace cusk::detail
