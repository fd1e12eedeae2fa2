#pragma once

#include <cusk/internal/operator.hpp>
#include <cusk/linalg/hints.hpp>

namespace cusk::detail {

/// The hints as preconditioners take them: on A's device, with `nodes` and `fields` as int32,
/// `coordinates` as doubles, and matrices as operators that have entries. Throws, with the hint's
/// name, for one that is unknown or does not suit A. Waits.
linalg::Hints checked_hints(const linalg::Hints& hints, const Operator& a);

/// Throws unless checked hints also have the sizes for this matrix.
void require_hints_fit(const linalg::Hints& hints, const Operator& a);

}  // namespace cusk::detail
