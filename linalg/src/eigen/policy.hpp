#pragma once

#include "eigen/search.hpp"

namespace cusk::detail::eigen {

/// Tries the cheapest method that suits the request, and stronger ones until every value is
/// resolved. `options` serve multigrid.
template <class T>
Finding<T> find(const Pencil<T>& pencil, const Request<T>& request,
                const linalg::EigsOptions& options);

}  // namespace cusk::detail::eigen
