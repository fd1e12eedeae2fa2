#pragma once

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail {

/// a_ji for each entry of a square matrix of doubles with 32-bit indices, or zero where that is not
/// stored. The result's memory has room for at least `least_room` values. Waits across ranks.
UntypedArray transposed_values(const csr::Matrix& a, const Halo* halo = nullptr,
                               std::int64_t least_room = 0);

}  // namespace cusk::detail
