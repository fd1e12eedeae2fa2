#pragma once

#include <cusk/linalg/spectra.hpp>

namespace cusk::detail::eigen {

/// G z = value B z for small Hermitian matrices on the host, in no particular order. Where G's
/// diagonal spans many decades, the small values keep their relative accuracy, which LAPACK's would
/// lose beside the largest. Throws LinAlgError unless B is positive definite.
template <class W>
linalg::Eigh<W> graded_eigh(const Array<W>& g, const Array<W>& b);

}  // namespace cusk::detail::eigen
