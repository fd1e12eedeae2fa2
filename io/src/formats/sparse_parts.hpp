#pragma once

// From the arrays that a file holds to a canonical matrix. Nothing about them is trusted: each
// function throws FormatError, beginning with `subject`, for arrays that do not make a matrix.

#include <string>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

/// `parts` has the matrix's shape. With `by_columns` its arrays are those of CSC. Indices may be
/// unsorted and repeated.
csr::Matrix from_compressed(const std::string& subject, csr::Matrix parts, bool by_columns);

csr::Matrix from_coordinates(const std::string& subject, const csr::Triplets& parts);

// These take arrays on the CPU, with int64 indices, and give triplets of that kind.
csr::Triplets unpack_blocks(const std::string& subject, const csr::Matrix& parts);
csr::Triplets unpack_diagonals(const std::string& subject, const Shape& shape,
                               const UntypedArray& offsets, const UntypedArray& data);

/// From an int64 array on the CPU.
Shape matrix_shape(const std::string& subject, const UntypedArray& extents);

}  // namespace cusk::detail
