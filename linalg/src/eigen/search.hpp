#pragma once

#include "eigen/schur.hpp"
#include "eigen/transformation.hpp"

namespace cusk::detail::eigen {

template <class T>
struct Request {
  int64_t k;
  linalg::Which which;
  int64_t ncv;
  int64_t most_restarts;
  std::optional<Array<T>> start;
};

template <class T>
Score score_for(linalg::Which which);

template <class T>
Pairs<T> best_of(const Pairs<T>& pairs, int64_t k, const Score& score) {
  std::vector<int64_t> places = ranking(pairs.values, score);
  places.resize(k);
  return pairs.selected(places);
}

/// The k best pairs, the best first.
///
/// One Krylov space holds one vector for each eigenvalue. So the search locks the pairs that have
/// converged, and starts again in their complement until nothing there beats them.
template <class T>
Finding<T> search(const Pencil<T>& pencil, const Transformation<T>& transformation,
                  const Request<T>& request);

/// The same from all the eigenvalues, where a basis would be about as large as the matrix. `score`
/// takes the pencil's own.
template <class T>
Finding<T> search_densely(const Pencil<T>& pencil, int64_t k, const Score& score);

/// Sets the status and the reason.
void fail(linalg::EigenReport& report, linalg::Status status);

/// What is returned where a product was not finite.
template <class T>
Finding<T> nothing_found(const Pencil<T>& pencil, int64_t k, linalg::EigenReport report);

}  // namespace cusk::detail::eigen
