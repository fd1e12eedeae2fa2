#include "files/journal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <libdeflate.h>

#include <cusk/io/error.hpp>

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
};

constexpr int64_t trailer_bytes = sizeof(Trailer);

int64_t checksum_of(const std::string& bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

}  // namespace

// Returns whether the records are whole, and lie before `end`.
template <class Visit>
bool Journal::for_each_record(int64_t end, const Visit& visit) const {
  std::string_view rest = records_;
  while (rest.size() >= sizeof(RecordHead)) {
    RecordHead head{};
    std::memcpy(&head, rest.data(), sizeof(head));
    rest.remove_prefix(sizeof(head));
    if (head.count < 0 || head.count > std::ssize(rest) || head.offset < 0 ||
        head.offset > end - head.count) {
      return false;
    }
    visit(head.offset, rest.substr(0, head.count));
    rest.remove_prefix(head.count);
  }
  return rest.empty();
}

Journal Journal::find_in(const Descriptor& file) {
  const int64_t end = file.size() - trailer_bytes;
  if (end < 0) return {};
  Trailer trailer;
  file.read_at(end, &trailer, trailer_bytes);
  if (trailer.signature != Trailer().signature || trailer.start < 0 || trailer.start > end) {
    return {};
  }
  Journal found;
  found.records_.resize(end - trailer.start);
  file.read_at(trailer.start, found.records_.data(), std::ssize(found.records_));
  // If the copy is not whole, none of its writes has been made.
  const bool is_whole = checksum_of(found.records_) == trailer.checksum &&
                        found.for_each_record(trailer.start, [](int64_t, std::string_view) {});
  return is_whole ? found : Journal();
}

void Journal::add(int64_t offset, const void* bytes, int64_t count) {
  const RecordHead head{offset, count};
  records_.reserve(records_.size() + sizeof(head) + count);
  records_.append(reinterpret_cast<const char*>(&head), sizeof(head));
  records_.append(static_cast<const char*>(bytes), count);
}

void Journal::overlay(int64_t offset, void* bytes, int64_t count) const {
  for_each_record(INT64_MAX, [&](int64_t at, std::string_view record) {
    const int64_t first = std::max(at, offset);
    const int64_t last = std::min(at + std::ssize(record), offset + count);
    if (first >= last) return;
    std::memcpy(static_cast<char*>(bytes) + (first - offset), &record[first - at], last - first);
  });
}

void Journal::commit(const Descriptor& file, int64_t end) {
  if (empty()) return;
  for_each_record(INT64_MAX, [&](int64_t offset, std::string_view record) {
    end = std::max(end, offset + std::ssize(record));
  });
  // The data that the writes refer to comes first.
  file.sync();
  try {
    const Trailer trailer{.start = end, .checksum = checksum_of(records_)};
    file.write_at(end, records_.data(), std::ssize(records_));
    file.write_at(end + std::ssize(records_), &trailer, trailer_bytes);
    file.set_size(end + std::ssize(records_) + trailer_bytes);
    file.sync();
  } catch (const io::FileError&) {
    // With no room for the copy, a moment's risk is better than losing the writes.
  }
  apply(file);
}

void Journal::apply(const Descriptor& file) {
  if (empty()) return;
  for_each_record(INT64_MAX, [&](int64_t offset, std::string_view record) {
    file.write_at(offset, record.data(), std::ssize(record));
  });
  file.sync();
  records_.clear();
}

}  // namespace cusk::detail
