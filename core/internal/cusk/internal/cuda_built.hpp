#pragma once

// Include this from sources only: a file that does not see it compiles the same with and without
// CUDA, so ccache serves both builds.

namespace cusk::detail {

/// Guards calls into .cu files, with `if constexpr`.
inline constexpr bool cuda_built = CUSK_WITH_CUDA != 0;

}  // namespace cusk::detail
