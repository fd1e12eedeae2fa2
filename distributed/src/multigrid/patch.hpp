#pragma once

#include "amg/passes.hpp"
#include "halo/border.hpp"

namespace cusk::detail::spread {

/// A pass is linear in its matrix. So once it has run with a rank's own columns, this adds what the
/// strip's entries, which are doubles, do with `x`. For Action::solve it only writes their product.
void patch(const amg::Pass& pass, const Strip& strip, const UntypedArray& x);

/// The 1-norm of each of a matrix's `rows` within the strip.
Array<double> strip_norms(const Strip& strip, int64_t rows);

}  // namespace cusk::detail::spread
