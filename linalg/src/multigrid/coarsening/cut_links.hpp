#pragma once

#include <cusk/internal/halo/border.hpp>

#include "multigrid/coarsening/strength.hpp"

namespace cusk::detail::amg {

/// Makes a root of each row whose only links of weight lead to other ranks. It would otherwise join
/// an aggregate along a weak one, and tie together values that are free to differ.
void root_cut_rows(const Border& border, const Links& links);

}  // namespace cusk::detail::amg
