#pragma once

#include "expression/pass.hpp"

namespace cusk::detail::dense {

/// The order of a reduction depends on the pass alone, not on the number of threads.
void run_on_cpu(Pass pass);

}  // namespace cusk::detail::dense
