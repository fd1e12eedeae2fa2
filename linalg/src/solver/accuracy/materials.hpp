#pragma once

#include <cusk/internal/preconditioner.hpp>

#include "solver/accuracy/vectors.hpp"

namespace cusk::detail::accuracy {

/// Of e = factor z, for a coupled system. `local` is the worst of max |e| / max |x| over each field
/// in each material, which the sizes of the diagonal entries tell apart. Waits.
RelativeSize relative_size_by_material(const SparseOperator& a, const Fields& fields,
                                       const Vector& z, double factor, const Vector& x);

}  // namespace cusk::detail::accuracy
