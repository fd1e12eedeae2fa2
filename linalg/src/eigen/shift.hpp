#pragma once

// Searches with a shift and an inversion, which move the shift where one does not serve all values.

#include "eigen/search.hpp"

namespace cusk::detail::eigen {

/// The pairs that are best as seen from sigma, even where the inversion needs another shift.
template <class T>
Finding<T> search_around(const Pencil<T>& pencil, Eigenvalue sigma, const Request<T>& request);

/// The lowest pairs of a Hermitian pencil. Nothing if no factors can be had.
template <class T>
std::optional<Finding<T>> search_from_below(const Pencil<T>& pencil, Estimate lowest,
                                            const Request<T>& request);

/// `found`, with the values that are not resolved replaced by as many that are nearest to sigma.
template <class T>
Finding<T> completed_around(const Pencil<T>& pencil, Eigenvalue sigma, Request<T> request,
                            const Finding<T>& found);

/// Whether `later` should replace `earlier`.
template <class T>
bool is_no_worse(const Finding<T>& later, const Finding<T>& earlier) {
  const auto rank = [](const Finding<T>& found) {
    return std::tuple(found.is_resolved, found.report.converged(),
                      found.report.status != linalg::Status::not_finite);
  };
  return rank(later) >= rank(earlier);
}

}  // namespace cusk::detail::eigen
