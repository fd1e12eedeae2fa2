#pragma once

// For the checks that read a file's bytes before the library does. The caller holds the lock.

#include <cstdint>
#include <functional>
#include <string_view>

#include "files/descriptor.hpp"
#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

std::uint64_t little_endian(std::string_view bytes);

/// The bytes of a file that the library has open. It does not keep the file open.
struct RawFile {
  RawFile() = default;
  RawFile(hid_t file, const Check& check);

  /// Runs `inspect`, which throws FormatError for damage, and adds the subject to its message.
  void require_whole(const std::function<void(const Descriptor&)>& inspect,
                     const Check& check) const;

  hid_t id = H5I_INVALID_HID;
  int descriptor = -1;
  hsize_t base = 0;  ///< Addresses count from here.
  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;
  bool is_writable = false;
};

}  // namespace cusk::detail::hdf5
