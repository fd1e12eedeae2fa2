#pragma once

// In a hierarchical or modal basis, the constant function has ones only at the unknowns of lowest
// degree, and zeros elsewhere. Those unknowns are then the first coarse space. All calls wait.

#include "multigrid/coarsening/corners.hpp"

namespace cusk::detail::amg {

struct Support {
  Parents nodes;     ///< Each is coarse or dropped.
  bool is_constant;  ///< There is one value for each node, and it is the same at all coarse ones.
};

/// From near-null vectors with a row for each node, if they vanish at many.
std::optional<Support> support_of(const Array<double>& values, const Space& space);

/// The corners alone, if A takes their ones to about zero, and not the other nodes' ones.
std::optional<Parents> hierarchical_support(const csr::Matrix& a, const Halo* halo,
                                            const Parents& corners);

/// Likewise each element's first unknown, for discontinuous elements of one size.
std::optional<Parents> modal_support(const csr::Matrix& a, const Halo* halo,
                                     std::optional<int> size = {});

}  // namespace cusk::detail::amg
