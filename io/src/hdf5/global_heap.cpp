#include "hdf5/global_heap.hpp"

#include <string>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "hdf5/raw_file.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;
using std::uint64_t;

constexpr std::string_view signature = "GCOL\1";

// A heap and each of its objects start with this many bytes, of which the last 8 are a size.
constexpr uint64_t header_bytes = 16;

constexpr std::string_view reference_tag = "cusk: a string's place in the heap";

// The conversion from a string to the opaque type below, which leaves the file's bytes as they are.
herr_t keep_references(hid_t source, hid_t target, H5T_cdata_t* state, std::size_t /*count*/,
                       std::size_t /*stride*/, std::size_t /*background_stride*/, void* /*buffer*/,
                       void* /*background*/, hid_t /*transfer*/) {
  if (state->command != H5T_CONV_INIT) return 0;
  state->need_bkg = H5T_BKG_NO;
  char* tag = H5Tget_tag(target);
  const bool is_ours = tag != nullptr && tag == reference_tag;
  H5free_memory(tag);
  return is_ours && H5Tget_size(source) == H5Tget_size(target) ? 0 : -1;
}

// Read as this type, a string is its length, the address of its heap, and its index there.
Id reference_type(std::size_t bytes, const Check& check) {
  Id type = check.own(H5Tcreate(H5T_OPAQUE, bytes));
  check(H5Tset_tag(type, std::string(reference_tag).c_str()));
  // H5close ends both the conversion and this identifier.
  static auto* const registered_for = new Id;
  if (*registered_for < 0) {
    Id sequence = check.own(H5Tvlen_create(H5T_NATIVE_CHAR));
    check(H5Tregister(H5T_PERS_SOFT, "cusk references", sequence, type, keep_references));
    *registered_for = std::move(sequence);
  }
  return type;
}

void require_objects(std::string_view references, std::size_t address_bytes, const Descriptor& file,
                     uint64_t base) {
  constexpr uint64_t most_repeated_bytes = 256 << 20;
  const auto file_bytes = static_cast<uint64_t>(file.size());
  std::map<uint64_t, std::map<uint64_t, HeapObject>> heaps;
  uint64_t all_bytes = 0;
  for (; !references.empty(); references.remove_prefix(address_bytes + 8)) {
    const uint64_t length = little_endian(references.substr(0, 4));
    const uint64_t address = little_endian(references.substr(4, address_bytes));
    const uint64_t index = little_endian(references.substr(4 + address_bytes, 4));
    if (address == 0) continue;
    if (address >= file_bytes) throw io::FormatError("a string lies past the end of the file");
    const auto [heap, is_new] = heaps.try_emplace(address);
    if (is_new) heap->second = heap_objects(file, static_cast<int64_t>(base + address));
    // A writer may store a zero byte after the text.
    const auto object = heap->second.find(index);
    if (object == heap->second.end() || object->second.bytes - length > 1) {
      throw io::FormatError(
          fmt::format("the heap at byte {} lacks a string of {} bytes", base + address, length));
    }
    all_bytes += length;
    if (all_bytes > file_bytes + most_repeated_bytes) {
      throw io::FormatError("its strings are longer than the file");
    }
  }
}

}  // namespace

bool starts_global_heap(std::string_view bytes) {
  constexpr std::size_t smallest_heap = 4096;
  return bytes.size() == smallest_heap && bytes.starts_with(signature);
}

std::map<uint64_t, HeapObject> heap_objects(const Descriptor& file, int64_t offset) {
  const auto require = [&](bool holds) {
    if (holds) return;
    throw io::FormatError(fmt::format("the sizes in the heap at byte {} do not add up", offset));
  };
  std::string heap(header_bytes, '\0');
  file.read_at(offset, heap.data(), std::ssize(heap));
  const auto size_at = [&](uint64_t at) {
    return little_endian(std::string_view(heap).substr(at + 8, 8));
  };
  const uint64_t size = size_at(0);
  require(heap.starts_with(signature) && size >= header_bytes &&
          size <= static_cast<uint64_t>(file.size() - offset));
  heap.resize(size);
  file.read_at(offset, heap.data(), std::ssize(heap));

  std::map<uint64_t, HeapObject> objects;
  // A rest that is too short for a header is free.
  for (uint64_t at = header_bytes; size - at >= header_bytes;) {
    const uint64_t index = little_endian(std::string_view(heap).substr(at, 2));
    const uint64_t bytes = size_at(at);
    require(bytes <= size);
    // Object 0 is the free space, whose size includes its header.
    const uint64_t extent = index == 0 ? bytes : header_bytes + (bytes + 7) / 8 * 8;
    const HeapObject object{offset + static_cast<int64_t>(at + header_bytes), bytes};
    require(extent >= header_bytes && extent <= size - at && objects.emplace(index, object).second);
    at += extent;
  }
  objects.erase(0);
  return objects;
}

void require_strings_in_heap(hid_t object, std::size_t count, const ElementReader& read,
                             const Check& check) {
  const Id file = check.own(H5Iget_file_id(object));
  const RawFile raw(file, check);
  std::string references(count * (raw.address_bytes + 8), '\0');
  check(read(reference_type(raw.address_bytes + 8, check), references.data()));
  const auto inspect = [&](const Descriptor& bytes) {
    require_objects(references, raw.address_bytes, bytes, raw.base);
  };
  raw.require_whole(inspect, check);
}

}  // namespace cusk::detail::hdf5
