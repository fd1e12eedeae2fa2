#include "files/overlay.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

namespace cusk::detail {

using std::int64_t;

Overlay::Overlay(Descriptor file, const std::filesystem::path& path)
    : file_(std::move(file)), spool_(path, file_.name) {}

// Cuts a range into parts of extents and the gaps between them. `visit` may fill its gap.
template <class Visit>
void Overlay::for_each_piece(int64_t offset, int64_t count, const Visit& visit) const {
  for (const int64_t end = offset + count; offset < end;) {
    const auto next = extents_.upper_bound(offset);
    Extent piece{(next == extents_.end() ? end : std::min(end, next->first)) - offset, -1};
    if (next != extents_.begin()) {
      const auto& [start, extent] = *std::prev(next);
      if (const int64_t rest = start + extent.count - offset; rest > 0) {
        piece = {std::min(piece.count, rest), extent.position + (offset - start)};
      }
    }
    visit(offset, piece);
    offset += piece.count;
  }
}

int64_t Overlay::end() const {
  return empty() ? 0 : extents_.rbegin()->first + extents_.rbegin()->second.count;
}

void Overlay::write(int64_t offset, const void* bytes, int64_t count) {
  for_each_piece(offset, count, [&](int64_t at, Extent piece) {
    if (piece.position < 0) piece.position = add_pages(at, piece.count);
    spool_.write_at(piece.position, static_cast<const char*>(bytes) + (at - offset), piece.count);
  });
}

// Adds the pages of a gap that is about to be written, and returns the gap's position.
int64_t Overlay::add_pages(int64_t offset, int64_t count) {
  const int64_t before = offset % page_bytes;
  const int64_t after = (page_bytes - (offset + count) % page_bytes) % page_bytes;
  const Extent pages{before + count + after, spool_.grow(before + count + after)};
  const int64_t start = offset - before;
  const auto keep = [&](int64_t at, int64_t length) {
    if (length == 0) return;
    std::array<char, page_bytes> old{};
    file_.read_at(at, old.data(), std::clamp<int64_t>(file_.size() - at, 0, length));
    spool_.write_at(pages.position + (at - start), old.data(), length);
  };
  keep(start, before);
  keep(offset + count, after);

  const auto added = extents_.emplace(start, pages).first;
  if (added != extents_.begin()) {
    auto& [earlier_start, earlier] = *std::prev(added);
    if (earlier_start + earlier.count == start &&
        earlier.position + earlier.count == pages.position) {
      earlier.count += pages.count;
      extents_.erase(added);
    }
  }
  return pages.position + before;
}

void Overlay::add_from_file(int64_t offset, int64_t position, int64_t count) {
  is_in_file_ = true;
  for_each_piece(offset, count, [&](int64_t at, Extent piece) {
    if (piece.position < 0) extents_[at] = {piece.count, position + (at - offset)};
  });
}

void Overlay::fetch(int64_t position, char* bytes, int64_t count) const {
  if (is_in_file_) return file_.read_at(position, bytes, count);
  spool_.read_at(position, bytes, count);
}

void Overlay::apply_to(int64_t offset, void* bytes, int64_t count) const {
  for_each_piece(offset, count, [&](int64_t at, Extent piece) {
    if (piece.position < 0) return;
    fetch(piece.position, static_cast<char*>(bytes) + (at - offset), piece.count);
  });
}

void Overlay::for_each_block(int64_t end,
                             const std::function<void(int64_t, std::string_view)>& visit) const {
  std::string block;
  for (const auto& [start, extent] : extents_) {
    const int64_t count = std::min(extent.count, end - start);
    for (int64_t done = 0; done < count; done += block_bytes) {
      block.resize(std::min(block_bytes, count - done));
      fetch(extent.position + done, block.data(), std::ssize(block));
      visit(start + done, block);
    }
  }
}

void Overlay::clear() {
  extents_.clear();
  spool_.clear();
  is_in_file_ = false;
}

}  // namespace cusk::detail
