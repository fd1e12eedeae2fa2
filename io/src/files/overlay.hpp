#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string_view>

#include "files/spool.hpp"

namespace cusk::detail {

/// Writes to a file that have not been made yet.
class Overlay {
 public:
  /// Writes are kept in whole pages, so that many small ones take few entries.
  static constexpr std::int64_t page_bytes = 4096;
  static constexpr std::int64_t block_bytes = std::int64_t{1} << 20;

  Overlay(Descriptor file, const std::filesystem::path& path);

  bool empty() const { return extents_.empty(); }

  /// The offset past the last byte that it holds.
  std::int64_t end() const;

  /// The bytes that write() has taken, with the rest of their pages.
  std::int64_t written_bytes() const { return spool_.size(); }

  void write(std::int64_t offset, const void* bytes, std::int64_t count);

  /// Adds a write whose bytes are in the file itself, at `position`. It counts as older than all
  /// that were added before, and write() may not follow until clear().
  void add_from_file(std::int64_t offset, std::int64_t position, std::int64_t count);

  /// Changes bytes that were read from the file into what they will be.
  void apply_to(std::int64_t offset, void* bytes, std::int64_t count) const;

  /// Calls `visit(offset, bytes)` for all that it holds before `end`, up to `block_bytes` at a
  /// time.
  void for_each_block(std::int64_t end,
                      const std::function<void(std::int64_t, std::string_view)>& visit) const;

  void clear();

 private:
  struct Extent {
    std::int64_t count;
    std::int64_t position;  // In the spool or the file; negative for a gap between extents.
  };

  template <class Visit>
  void for_each_piece(std::int64_t offset, std::int64_t count, const Visit& visit) const;
  std::int64_t add_pages(std::int64_t offset, std::int64_t count);
  void fetch(std::int64_t position, char* bytes, std::int64_t count) const;

  Descriptor file_;
  Spool spool_;
  std::map<std::int64_t, Extent> extents_;  // By their offset in the file. None overlap.
  bool is_in_file_ = false;
};

}  // namespace cusk::detail
