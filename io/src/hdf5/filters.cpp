#include "hdf5/filters.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <new>

#include <fmt/core.h>
#include <libdeflate.h>
extern "C" {
#include <lzf.h>
}

#include <cusk/io/error.hpp>

#include "files/messages.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

constexpr H5Z_filter_t lzf_id = 32000;

// For the library's own reads and writes, as when a checksum follows. Returns zero for failure.
std::size_t lzf_filter(unsigned flags, std::size_t parameters, const unsigned* values,
                       std::size_t bytes, std::size_t* capacity, void** buffer) {
  constexpr std::size_t most = std::size_t{1} << 31;
  const bool decodes = (flags & H5Z_FLAG_REVERSE) != 0;
  // h5py notes the chunk's size as the third parameter.
  const std::size_t expected = decodes && parameters > 2 && values[2] > 0 ? values[2] : bytes;
  for (std::size_t room = expected; bytes > 0 && room <= most; room *= 2) {
    void* result = H5allocate_memory(room, false);
    if (result == nullptr) break;
    const unsigned length = (decodes ? lzf_decompress : lzf_compress)(
        *buffer, static_cast<unsigned>(bytes), result, static_cast<unsigned>(room));
    const bool needs_more = decodes && errno == E2BIG;
    if (length > 0) {
      H5free_memory(std::exchange(*buffer, result));
      *capacity = room;
      return length;
    }
    H5free_memory(result);
    if (!needs_more) break;
  }
  return 0;
}

// With the element size known to the compiler, these loops become vector instructions.
template <int64_t Known>
void regroup(const std::byte* __restrict in, std::byte* __restrict out, int64_t count, int64_t size,
             bool undo) {
  if (Known != 0) size = Known;
  if (undo) {
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t byte = 0; byte < size; ++byte) out[i * size + byte] = in[byte * count + i];
    }
  } else {
    for (int64_t byte = 0; byte < size; ++byte) {
      for (int64_t i = 0; i < count; ++i) out[byte * count + i] = in[i * size + byte];
    }
  }
}

ChunkBytes shuffled(const ChunkBytes& chunk, int64_t element_bytes, bool undo) {
  ChunkBytes result(chunk.size);
  const int64_t count = chunk.size / element_bytes;
  const auto run = element_bytes == 8 ? regroup<8> : element_bytes == 4 ? regroup<4> : regroup<0>;
  run(chunk.memory.data(), result.memory.data(), count, element_bytes, undo);
  const int64_t whole = count * element_bytes;
  std::copy_n(chunk.memory.data() + whole, chunk.size - whole, result.memory.data() + whole);
  return result;
}

template <class Codec>
auto owned(Codec* codec, void (*release)(Codec*)) {
  if (codec == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Codec, void (*)(Codec*)>(codec, release);
}

// A damaged chunk gives no bytes.
ChunkBytes expanded(const ChunkBytes& chunk, H5Z_filter_t id, int64_t bytes) {
  ChunkBytes result(bytes);
  std::size_t length = 0;
  if (id == lzf_id) {
    length = chunk.size == 0
                 ? 0
                 : lzf_decompress(chunk.memory.data(), static_cast<unsigned>(chunk.size),
                                  result.memory.data(), static_cast<unsigned>(bytes));
  } else {
    const auto codec = owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (libdeflate_zlib_decompress(codec.get(), chunk.memory.data(), chunk.size,
                                   result.memory.data(), bytes, &length) != LIBDEFLATE_SUCCESS) {
      length = 0;
    }
  }
  result.size = static_cast<int64_t>(length);
  return result;
}

ChunkBytes deflated(const ChunkBytes& chunk, unsigned level) {
  const auto codec = owned(libdeflate_alloc_compressor(static_cast<int>(std::clamp(level, 1U, 9U))),
                           libdeflate_free_compressor);
  ChunkBytes result(static_cast<int64_t>(libdeflate_zlib_compress_bound(codec.get(), chunk.size)));
  result.size = static_cast<int64_t>(libdeflate_zlib_compress(
      codec.get(), chunk.memory.data(), chunk.size, result.memory.data(), result.size));
  return result;
}

}  // namespace

void register_lzf() {
  static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_id,  1,         1, "lzf",
                                   nullptr,          nullptr, lzf_filter};
  unsigned abilities = 0;
  if (H5Zget_filter_info(lzf_id, &abilities) < 0) H5Zregister(&filter);
}

Pipeline::Pipeline(hid_t properties, const Check& check) : subject_(check.subject) {
  const int count = check(H5Pget_nfilters(properties));
  for (int index = 0; index < count; ++index) {
    std::array<char, 64> name{};
    std::size_t parameters = 1;
    unsigned parameter = 0;
    const H5Z_filter_t id =
        check(H5Pget_filter2(properties, index, nullptr, &parameters, &parameter, name.size() - 1,
                             name.data(), nullptr));
    filters_.push_back({id, id == H5Z_FILTER_DEFLATE ? "gzip" : name.data(), parameter});
  }
}

bool Pipeline::runs_here() const {
  const auto compressors = std::ranges::count_if(filters_, [](const Filter& filter) {
    return filter.id == H5Z_FILTER_DEFLATE || filter.id == lzf_id;
  });
  const auto shuffles = std::ranges::count_if(filters_, [](const Filter& filter) {
    return filter.id == H5Z_FILTER_SHUFFLE && filter.parameter > 0;
  });
  return compressors <= 1 && compressors + shuffles == std::ssize(filters_);
}

void Pipeline::require_available() const {
  const Lock lock;
  for (const Filter& filter : filters_) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw io::FormatError(fmt::format(
        "{} needs the unknown filter {} ({}); put its plugin in $HDF5_PLUGIN_PATH, or save the "
        "data with gzip",
        subject_, filter.id, excerpt(filter.name)));
  }
}

std::string Pipeline::description() const {
  std::string text;
  for (const Filter& filter : filters_) {
    text += ", " + (filter.name.empty() ? fmt::format("filter {}", filter.id) : filter.name);
  }
  return text;
}

ChunkBytes Pipeline::decode(ChunkBytes chunk, int64_t bytes) const {
  const std::uint32_t skipped = chunk.skipped_filters;
  for (std::size_t index = filters_.size(); index-- > 0;) {
    if ((skipped >> index & 1U) != 0) continue;
    const Filter& filter = filters_[index];
    chunk = filter.id == H5Z_FILTER_SHUFFLE ? shuffled(chunk, filter.parameter, true)
                                            : expanded(chunk, filter.id, bytes);
  }
  if (chunk.size != bytes) {
    throw io::FormatError(
        fmt::format("{} is damaged: a chunk does not unpack to its {} bytes", subject_, bytes));
  }
  return chunk;
}

ChunkBytes Pipeline::encode(ChunkBytes chunk) const {
  std::uint32_t skipped = 0;
  for (std::size_t index = 0; index < filters_.size(); ++index) {
    const Filter& filter = filters_[index];
    if (filter.id == H5Z_FILTER_SHUFFLE) chunk = shuffled(chunk, filter.parameter, false);
    if (filter.id == H5Z_FILTER_DEFLATE) chunk = deflated(chunk, filter.parameter);
    if (filter.id != lzf_id) continue;
    ChunkBytes packed(chunk.size);
    const auto length = static_cast<unsigned>(chunk.size);
    packed.size = lzf_compress(chunk.memory.data(), length, packed.memory.data(), length);
    // As in h5py, a chunk that does not shrink is stored as it is.
    if (packed.size > 0) chunk = packed;
    if (packed.size == 0) skipped |= 1U << index;
  }
  chunk.skipped_filters = skipped;
  return chunk;
}

}  // namespace cusk::detail::hdf5
