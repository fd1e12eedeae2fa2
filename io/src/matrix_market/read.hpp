#pragma once

#include "matrix_market/reader.hpp"

namespace cusk::detail {

// All of a file, in either format. A reader serves once.
template <class T>
Array<T> read_array(MmReader& reader, Device device);
template <class T>
csr::Triplets read_triplets(MmReader& reader, DType index_type, Device device);

}  // namespace cusk::detail
