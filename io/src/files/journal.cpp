#include "files/journal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include <libdeflate.h>

namespace cusk::detail {
namespace {

using std::int64_t;

static_assert(std::endian::native == std::endian::little);

struct RecordHead {
  int64_t offset;
  int64_t count;
};

struct Trailer {
  int64_t start = 0;
  int64_t checksum = 0;
  std::array<char, 8> signature{'c', 'u', 's', 'k', 'j', 'n', 'l', '1'};

  void add_to_checksum(const std::string& bytes) {
    checksum = libdeflate_crc32(static_cast<std::uint32_t>(checksum), bytes.data(), bytes.size());
  }
};

constexpr int64_t head_bytes = sizeof(RecordHead);
constexpr int64_t trailer_bytes = sizeof(Trailer);

int64_t checksum_of(const Descriptor& file, int64_t start, int64_t end) {
  Trailer sum;
  std::string block;
  for (int64_t at = start; at < end; at += Overlay::block_bytes) {
    block.resize(std::min(Overlay::block_bytes, end - at));
    file.read_at(at, block.data(), std::ssize(block));
    sum.add_to_checksum(block);
  }
  return sum.checksum;
}

}  // namespace

void write_journal(const Descriptor& file, const Overlay& writes, int64_t end, int64_t start) {
  Trailer trailer{.start = start};
  int64_t at = start;
  std::string records;
  const auto store_records = [&] {
    trailer.add_to_checksum(records);
    file.write_eagerly_at(at, records);
    at += std::ssize(records);
    records.clear();
  };
  writes.for_each_block(end, [&](int64_t offset, std::string_view bytes) {
    if (std::ssize(records) >= Overlay::block_bytes) store_records();
    const RecordHead head{offset, std::ssize(bytes)};
    records.append(reinterpret_cast<const char*>(&head), head_bytes).append(bytes);
  });
  store_records();
  file.write_at(at, &trailer, trailer_bytes);
  file.set_size(at + trailer_bytes);
}

void read_journal(const Descriptor& file, Overlay& writes) {
  const int64_t end = file.size() - trailer_bytes;
  if (end < 0) return;
  Trailer trailer;
  file.read_at(end, &trailer, trailer_bytes);
  // If the journal is not whole, none of its writes has been made.
  if (trailer.signature != Trailer().signature || trailer.start < 0 || trailer.start > end ||
      checksum_of(file, trailer.start, end) != trailer.checksum) {
    return;
  }
  std::vector<RecordHead> heads;
  for (int64_t at = trailer.start; at < end;) {
    RecordHead head{};
    file.read_at(at, &head, head_bytes);
    at += head_bytes;
    if (head.count < 0 || head.count > end - at || head.offset < 0 ||
        head.offset > trailer.start - head.count) {
      return;
    }
    heads.push_back(head);
    at += head.count;
  }
  // Where records overlap, the later one counts.
  for (int64_t at = end; !heads.empty(); heads.pop_back()) {
    const auto [offset, count] = heads.back();
    writes.add_from_file(offset, at - count, count);
    at -= count + head_bytes;
  }
}

}  // namespace cusk::detail
