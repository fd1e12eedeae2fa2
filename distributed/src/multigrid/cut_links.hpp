#pragma once

#include "amg/strength.hpp"
#include "halo/border.hpp"

namespace cusk::detail::spread {

/// Makes a root of each row whose only links of weight lead to other ranks. It would otherwise join
/// an aggregate along a weak one, and tie together values that are free to differ.
void root_cut_rows(const Border& border, const amg::Links& links);

}  // namespace cusk::detail::spread
