#pragma once

#include "multigrid/storage/pass_rows.hpp"

namespace cusk::detail::amg {

/// A pass on the CPU, whose vector instructions take the rows of a slice side by side.
void run_by_whole_slices(const Halves& a, const Outcome<float>& outcome);

}  // namespace cusk::detail::amg
