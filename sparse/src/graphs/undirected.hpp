#pragma once

#include <string_view>

#include <cusk/internal/csr_patterns.hpp>

#include "formats/validate.hpp"

namespace cusk::detail::csr {

/// The pattern of A + A^T.
inline Pattern undirected(const Pattern& a, std::string_view needed_by) {
  require_square(a, needed_by);
  const Pattern mirrored = transposed(a).pattern;
  return same_pattern(a, mirrored) ? a : unite(a, mirrored).pattern;
}

}  // namespace cusk::detail::csr
