#pragma once

// Datasets whose elements lie elsewhere: virtual ones, and those in raw external files.

#include "hdf5/container.hpp"

namespace cusk::detail::hdf5 {

/// `properties` are those of a dataset's creation. The caller holds the lock.
bool is_stored_outside(hid_t properties);

/// The size of the files that hold a dataset, other than the container's. Throws if some of a
/// dataset's elements are missing, where the library would read zeros, or are in files that are not
/// allowed.
double bytes_in_other_files(hid_t dataset, hid_t properties, const Container& container,
                            const Check& check);

}  // namespace cusk::detail::hdf5
