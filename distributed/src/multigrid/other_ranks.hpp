#pragma once

#include "amg/other_ranks.hpp"
#include "matrix/state.hpp"

namespace cusk::detail::spread {

std::shared_ptr<const amg::OtherRanks> other_ranks_of(std::shared_ptr<const Layout> layout);

}  // namespace cusk::detail::spread
