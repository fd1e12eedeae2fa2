#pragma once

#include "multigrid/storage/packed_rows.hpp"

namespace cusk::detail::amg {

/// The conjugate transpose of the values as they were rounded, in CSR and the cycle's precision.
/// Waits.
PackedRows transposed_rows(const PackedRows& a, std::int64_t columns);

}  // namespace cusk::detail::amg
