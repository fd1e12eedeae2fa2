#pragma once

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/sliced.hpp>

namespace cusk::detail {

/// A sliced matrix's pattern in CSR, with the place of each entry among the sliced values. Waits.
csr::Traced unpack_pattern(const SlicedPattern& pattern, int block, const Shape& shape);

}  // namespace cusk::detail
