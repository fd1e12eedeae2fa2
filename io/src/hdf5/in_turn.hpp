#pragma once

#include <filesystem>
#include <memory>

#include "hdf5/hdf5_source.hpp"

namespace cusk::detail::hdf5 {

/// Opens a file once the saves that are under way have ended. If an open File is in the way, a
/// writer waits for a minute and a reader for five seconds, and then throws BusyError.
/// Mode::append creates a missing file.
std::unique_ptr<Hdf5Source> open_in_turn(const std::filesystem::path& path, io::Mode mode,
                                         const io::OpenOptions& options);

}  // namespace cusk::detail::hdf5
