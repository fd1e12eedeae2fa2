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
  std::size_t memory_limit;  ///< For factors.

  /// The user's. An inversion has its own, which may differ.
  std::optional<Eigenvalue> sigma{};

  /// Without an inversion, `which` speaks of the values less this.
  Eigenvalue center = 0;

  /// The iteration aims at this share of the tolerance.
  double strictness = 1;

  /// Values that are known to be the wanted ones. They settle ties, and end the search once found.
  std::vector<Eigenvalue> targets{};

  /// If given, methods remove the hints that they read from it.
  std::vector<std::string>* unused_hints = nullptr;

  Request with_restarts(int64_t most) const {
    Request brief = *this;
    brief.most_restarts = std::min(most, most_restarts);
    return brief;
  }
};

template <class T>
Score score_for(linalg::Which which);

/// The k best pairs, the best first, with estimates of their errors. There are fewer if M's rank is
/// below k.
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

/// What is returned where a product was not finite.
template <class T>
Finding<T> nothing_found(const Pencil<T>& pencil, int64_t k, linalg::EigenReport report);

}  // namespace cusk::detail::eigen
