#pragma once

#include <cstdint>
#include <filesystem>

namespace cusk::detail::hdf5 {

/// The library forgets a file's free space when it closes it, so an array that outgrows its place
/// leaves a gap for good. This replaces a file that has many gaps with a copy that has none. It
/// looks only when the size has passed a power of two, and leaves the file alone on any doubt or
/// failure. The caller holds the file's Turn.
void repack_if_wasteful(const std::filesystem::path& path, std::uintmax_t size_before);

}  // namespace cusk::detail::hdf5
