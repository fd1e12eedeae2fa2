#pragma once

#include "eigen/search.hpp"

namespace cusk::detail::eigen {

/// The pairs that are best as seen from sigma, even where the inversion needs another shift.
template <class T>
Finding<T> search_around(const Pencil<T>& pencil, Eigenvalue sigma, const Request<T>& request,
                         std::size_t memory_limit);

}  // namespace cusk::detail::eigen
