#pragma once

// A global heap holds text of variable length, and the sources of virtual datasets. It has no
// checksum, and the library trusts its sizes: one wrong bit makes it crash, or loop for ever. So
// cusk checks a heap before the library does. The caller holds the lock.

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>

#include "files/descriptor.hpp"
#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// Whether the bytes are what the library reads first of a heap.
bool starts_global_heap(std::string_view bytes);

struct HeapObject {
  std::int64_t offset;  ///< In the file.
  std::uint64_t bytes;
};

/// Each object, by its index. Throws FormatError unless they tile the heap.
std::map<std::uint64_t, HeapObject> heap_objects(const Descriptor& file, std::int64_t offset);

/// Reads an attribute or a dataset into a buffer, as the given type in memory.
using ElementReader = std::function<herr_t(hid_t, void*)>;

/// Throws FormatError unless each of an object's `count` strings is in a heap that is whole.
void require_strings_in_heap(hid_t object, std::size_t count, const ElementReader& read,
                             const Check& check);

}  // namespace cusk::detail::hdf5
