#pragma once

// Parts of arrays, and of matrices with 32-bit indices.

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail {

/// target[k] = source[positions[k]], for scalars or for indices.
void take(const UntypedArray& target, const UntypedArray& source, const UntypedArray& positions);
UntypedArray taken(const UntypedArray& source, const UntypedArray& positions);

/// These share the entries, and wait.
csr::Matrix top_rows(const csr::Matrix& a, int64_t count);
csr::Matrix rows_from(const csr::Matrix& a, int64_t first);

/// With an empty row for each column past the last row.
csr::Matrix squared_up(const csr::Matrix& a);

}  // namespace cusk::detail
