#pragma once

#include "amg/systems.hpp"

namespace support {

using Settings = std::map<std::string, std::string>;

/// Two diffusions on an n^2 grid, whose unknowns take turns and are coupled at each point. With a
/// negative `second`, the matrix is symmetric and indefinite.
inline Matrix two_fields(std::int64_t n, double second = 3, double coupling = 0.002) {
  return reference::add(
      reference::kron(reference::gallery("poisson5", n), from_dense(2, {1, 0, 0, second})),
      reference::kron(reference::diagonal_matrix(Vector(n * n, coupling)),
                      from_dense(2, {0, 1, 1, 0})));
}

/// 0, 1, 0, 1 and so on, from that row.
inline cusk::Array<std::int32_t> alternating(std::int64_t count, std::int64_t first = 0) {
  std::vector<std::int32_t> labels(count);
  for (std::int64_t i = 0; i < count; ++i) labels[i] = static_cast<std::int32_t>((first + i) % 2);
  return cusk::asarray(labels);
}

}  // namespace support
