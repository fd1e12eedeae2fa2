#pragma once

#include "hdf5/library.hpp"

namespace cusk::detail::hdf5 {

/// Throws FormatError unless all that a dataset has stored can be fetched. If that fails during
/// H5Ocopy, HDF5 1.10 crashes as it cleans up. The caller holds the lock.
void require_whole_storage(hid_t dataset, const Check& check);

}  // namespace cusk::detail::hdf5
