#pragma once

#include "expression/pass.hpp"

namespace cusk::detail::dense {

/// Compiles the pass's kernel if this process has not yet, and launches it.
void run_on_gpu(const Pass& pass);

/// Only compiles it, which needs no GPU.
void compile_for(int architecture, const Pass& pass);

}  // namespace cusk::detail::dense
