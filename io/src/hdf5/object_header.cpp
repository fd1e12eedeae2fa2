// The offsets here are those of "Data Object Headers" in HDF5's File Format Specification.

#include "hdf5/object_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include <cusk/io/error.hpp>

#include "hdf5/global_heap.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;
using std::uint64_t;

uint64_t field(std::string_view bytes, std::size_t at, std::size_t count = 1) {
  if (at + count > bytes.size()) throw io::FormatError("its header ends too soon");
  return little_endian(bytes.substr(at, count));
}

// Bob Jenkins' lookup3, which is not in the library's public interface.
std::uint32_t checksum(std::string bytes) {
  std::array<std::uint32_t, 3> state{};
  state.fill(0xdeadbeef + static_cast<std::uint32_t>(bytes.size()));
  bytes.resize((bytes.size() + 11) / 12 * 12);
  for (std::size_t at = 0; at < bytes.size(); at += 12) {
    for (std::size_t i = 0; i < 3; ++i) {
      state[i] += static_cast<std::uint32_t>(field(bytes, at + 4 * i, 4));
    }
    if (at + 12 == bytes.size()) break;
    for (const int turn : {4, 6, 8, 16, 19, 4}) {
      const auto [a, b, c] = state;
      state = {b, c + b, (a - c) ^ std::rotl(c, turn)};
    }
  }
  for (const int turn : {14, 11, 25, 16, 4, 14, 24}) {
    const auto [a, b, c] = state;
    state = {b, (c ^ b) - std::rotl(b, turn), a};
  }
  return state[1];
}

enum class Message : uint64_t {
  dataspace = 1,
  datatype = 3,
  layout = 8,
  attribute = 12,
  continuation = 16
};

// Calls `visit(type, body, is_shared)`. The body of a shared message only points to the real one.
void for_each_message(const RawFile& raw, const Descriptor& file, uint64_t address,
                      const std::function<void(Message, std::string_view, bool)>& visit) {
  const auto file_bytes = static_cast<uint64_t>(file.size());
  uint64_t bytes_left = 2 * file_bytes;  // It ends a cycle of continuations.
  const auto read = [&](uint64_t at, uint64_t count) {
    at = std::min(raw.base + at, static_cast<hsize_t>(file_bytes));
    std::string bytes(std::min({count, file_bytes - at, bytes_left}), '\0');
    file.read_at(static_cast<int64_t>(at), bytes.data(), std::ssize(bytes));
    bytes_left -= bytes.size();
    return bytes;
  };
  constexpr uint64_t longest_prefix = 34;
  const std::string prefix = read(address, longest_prefix);
  const bool is_old = prefix.starts_with('\1');
  // A header that has just been made is only in the library's cache.
  if (!is_old && !prefix.starts_with("OHDR")) return;
  // Version 2 may have four times, two limits for attributes, and an order for each message.
  const uint64_t flags = is_old ? 0 : field(prefix, 5);
  const std::size_t size_at = is_old ? 8 : 6 + (flags & 0x20) / 2 + (flags & 0x10) / 4;
  const std::size_t size_bytes = is_old ? 4 : 1 << (flags & 3);
  const std::size_t type_bytes = is_old ? 2 : 1;
  const std::size_t head_bytes = is_old ? 8 : 4 + (flags & 4) / 2;
  const uint64_t frame_bytes = is_old ? 0 : 4;  // A continuation's signature, and its checksum.

  std::vector<std::pair<uint64_t, uint64_t>> blocks{
      {address + (is_old ? 16 : size_at + size_bytes), field(prefix, size_at, size_bytes)}};
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::string block = read(blocks[i].first, blocks[i].second);
    for (std::string_view rest = block; rest.size() >= head_bytes;) {
      const Message type{field(rest, 0, type_bytes)};
      const std::string_view body = rest.substr(head_bytes, field(rest, type_bytes, 2));
      const bool is_shared = (field(rest, type_bytes + 2) & 2) != 0;
      rest.remove_prefix(head_bytes + body.size());
      visit(type, body, is_shared);
      if (type == Message::continuation) {
        blocks.emplace_back(field(body, 0, raw.address_bytes) + frame_bytes,
                            field(body, raw.address_bytes, raw.length_bytes) - 2 * frame_bytes);
      }
    }
  }
}

// The library copies an enum's values by the size of its base type, and then by its own.
void require_type(std::string_view type) {
  if ((field(type, 0) & 15) != H5T_ENUM) return;
  const uint64_t members = field(type, 1, 2);
  const uint64_t bytes = field(type, 4, 4);
  if (bytes != field(type, 12, 4) || members * (bytes + 1) > type.size()) {
    throw io::FormatError("the sizes in an enum type do not add up");
  }
}

// A shared message of version 2 holds the address of a named type. Later ones have checksums.
void require_named_type(const RawFile& raw, const Descriptor& file, std::string_view shared) {
  if (field(shared, 0) != 2) return;
  for_each_message(raw, file, field(shared, 2, raw.address_bytes),
                   [](Message type, std::string_view body, bool is_shared) {
                     if (type == Message::datatype && !is_shared) require_type(body);
                   });
}

void require_attribute(const RawFile& raw, const Descriptor& file, std::string_view attribute) {
  const uint64_t version = field(attribute, 0);
  if (version > 3) return;  // The library knows best whether that is damage.
  const auto padded = [&](uint64_t bytes) { return version == 1 ? (bytes + 7) / 8 * 8 : bytes; };
  const uint64_t type_at = (version == 3 ? 9 : 8) + padded(field(attribute, 2, 2));
  const uint64_t type_bytes = field(attribute, 4, 2);
  if (type_at + padded(type_bytes) + field(attribute, 6, 2) > attribute.size()) {
    throw io::FormatError("the sizes in an attribute do not add up");
  }
  const bool has_shared_type = version > 1 && (field(attribute, 1) & 1) != 0;
  const std::string_view type = attribute.substr(type_at, type_bytes);
  has_shared_type ? require_named_type(raw, file, type) : require_type(type);
}

// The library divides each extent by the chunk's. A chunk has one more, the size of an element.
void require_chunks(std::string_view layout, uint64_t extents, std::size_t first_at,
                    std::optional<uint64_t> rank) {
  if (rank && extents != *rank + 1) {
    throw io::FormatError("its chunks and its shape differ in their number of axes");
  }
  for (uint64_t i = 0; i < extents; ++i) {
    if (field(layout, first_at + 4 * i, 4) == 0) throw io::FormatError("its chunks are empty");
  }
}

// The list ends with a checksum, at which the library looks only after it has decoded the rest.
void require_sources(const RawFile& raw, const Descriptor& file, std::string_view layout) {
  const uint64_t index = field(layout, 2 + raw.address_bytes, 4);
  const std::string_view place = layout.substr(2, raw.address_bytes);
  const bool has_none = place.find_first_not_of('\xff') == std::string_view::npos;
  if (has_none) return;
  const uint64_t heap = raw.base + little_endian(place);
  if (heap >= static_cast<uint64_t>(file.size())) {
    throw io::FormatError("its list of sources lies past the end of the file");
  }
  const auto objects = heap_objects(file, static_cast<int64_t>(heap));
  const auto object = objects.find(index);
  if (object == objects.end() || object->second.bytes <= 4) {
    throw io::FormatError("its list of sources is missing");
  }
  std::string list(object->second.bytes, '\0');
  file.read_at(object->second.offset, list.data(), std::ssize(list));
  const std::size_t end = list.size() - 4;
  if (checksum(list.substr(0, end)) != field(list, end, 4)) {
    throw io::FormatError("its list of sources has the wrong checksum");
  }
}

void require_layout(const RawFile& raw, const Descriptor& file, std::string_view layout,
                    std::optional<uint64_t> rank) {
  const uint64_t version = field(layout, 0);
  const uint64_t kind = field(layout, version < 3 ? 2 : 1);
  if (kind == H5D_CHUNKED && version < 3) {
    require_chunks(layout, field(layout, 1), 8 + raw.address_bytes, rank);
  } else if (kind == H5D_CHUNKED && version == 3) {
    require_chunks(layout, field(layout, 2), 3 + raw.address_bytes, rank);
  } else if (kind >= H5D_VIRTUAL && version < 4) {
    throw io::FormatError("its layout is of no known kind");
  } else if (kind == H5D_VIRTUAL) {
    require_sources(raw, file, layout);
  }
}

}  // namespace

void require_header(const RawFile& file, uint64_t address, const Check& check) {
  const auto inspect = [&](const Descriptor& bytes) {
    // Of two messages of one type, the library takes the first.
    std::optional<uint64_t> rank;
    std::optional<std::string> layout;
    const auto visit = [&](Message type, std::string_view body, bool is_shared) {
      if (is_shared && type == Message::datatype) require_named_type(file, bytes, body);
      if (is_shared) return;
      if (type == Message::dataspace && !rank) rank = field(body, 1);
      if (type == Message::layout && !layout) layout = body;
      if (type == Message::datatype) require_type(body);
      if (type == Message::attribute) require_attribute(file, bytes, body);
    };
    for_each_message(file, bytes, address, visit);
    if (layout) require_layout(file, bytes, *layout, rank);
  };
  file.require_whole(inspect, check);
}

}  // namespace cusk::detail::hdf5
