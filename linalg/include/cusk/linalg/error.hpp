#pragma once

#include <cusk/core/error.hpp>

namespace cusk::linalg {

/// SciPy's place for it. The class is core's, because sparse throws it too.
using cusk::LinAlgError;

}  // namespace cusk::linalg
