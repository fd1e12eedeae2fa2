#pragma once

// Element types, by h5py's conventions. The caller holds the lock.

#include <optional>
#include <string>

#include "hdf5/library.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail::hdf5 {

/// The type that cusk writes.
Id type_for(DType dtype);

/// Variable-length UTF-8.
Id text_type();

/// What cusk makes of a type in a file.
struct ElementType {
  std::optional<DType> dtype;  ///< None if no array can hold it.
  std::string description;

  /// With this the library reads and writes elements as `dtype` in this machine's byte order.
  Id in_memory;

  /// The elements' encoding in the file, unless only the library understands it.
  std::optional<Encoding> in_file;
};

ElementType classify(hid_t type, const Check& check);

}  // namespace cusk::detail::hdf5
