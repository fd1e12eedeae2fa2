#pragma once

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::dense {

/// Gives the falling singular values of each matrix of a batch in double precision.
using SingularValues = UntypedArray (*)(const UntypedArray& a);

/// Lets `norm` take the matrix orders 2 and -2.
void find_singular_values_with(SingularValues function) noexcept;

}  // namespace cusk::detail::dense
