#pragma once

namespace cusk::detail::dense {

/// Makes work on the CPU also compile the kernels that a GPU of this compute capability would
/// need, so that a machine without one can check them and fill a cache. Zero turns that off.
void rehearse_for(int architecture);

int rehearsed_architecture();

}  // namespace cusk::detail::dense
