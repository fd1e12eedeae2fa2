#pragma once

#include <optional>

#include <cusk/internal/csr_values.hpp>

namespace cusk::detail::amg {

/// Fields that diffuse each by itself, and meet only within a node, as reacting chemicals do.
struct Species {
  int count;
  bool is_numbered_by_kind;  ///< Otherwise by node.
};

/// Finds two to six species in a sample of the rows. It passes over a mere exchange between them,
/// which a scalar coarsening follows better than one for each species. Waits.
std::optional<Species> find_species(const csr::Matrix& a);

}  // namespace cusk::detail::amg
