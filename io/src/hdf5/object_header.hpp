#pragma once

#include <cstdint>

#include "hdf5/raw_file.hpp"

namespace cusk::detail::hdf5 {

/// Throws FormatError if the header at that address has damage on which the library would crash as
/// it decodes it: in a layout, a list of virtual sources, an enum, or the sizes of an attribute.
/// The caller holds the lock.
void require_header(const RawFile& file, std::uint64_t address, const Check& check);

}  // namespace cusk::detail::hdf5
