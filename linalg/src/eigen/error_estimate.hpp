#pragma once

// A small residual does not prove a value right. It may be small only beside A's large rows, and a
// matrix that is far from normal has small residuals far from any eigenvalue. So each value also
// needs an estimate of its error. All of these wait.

#include "eigen/pencil.hpp"

namespace cusk::detail::eigen {

/// The distance from a value to the eigenvalues that are not among the pairs. Zero if not known.
using Gap = std::function<double(Eigenvalue)>;

/// The largest relative error that counts as converged.
inline double allowed_error(double tol) { return std::max(1e-3, 10 * tol); }

enum class Accuracy : std::uint8_t {
  poor,
  zero,  ///< Zero within the rounding of A's entries, though a stronger method may tell more.
  resolved,
};

/// `terms` is as Pencil::terms_of gives it.
template <class T>
Accuracy accuracy_of(double size, double error, double tol, const std::function<double()>& terms);

template <class T>
Accuracy accuracy_of(const Pencil<T>& pencil, const Pairs<T>& pairs, int64_t i);

/// The places of the pairs that have converged and are resolved, and those of the others.
template <class T>
std::pair<std::vector<int64_t>, std::vector<int64_t>> split_by_accuracy(const Pencil<T>& pencil,
                                                                        const Pairs<T>& pairs);

/// For Ritz pairs of a Hermitian problem, whose errors are at most their residuals squared over the
/// gap.
template <class T>
void estimate_by_gap(const Pencil<T>& pencil, Pairs<T>& pairs, const Gap& gap);

/// Multiplies the errors by the values' condition numbers. `left` holds the adjoint's pairs for the
/// same values, and for a real T their conjugates. A poor value that stands apart is corrected.
template <class T>
void estimate_by_left_vectors(const Pencil<T>& pencil, Pairs<T>& pairs, const Pairs<T>& left,
                              const Gap& gap);

/// The errors that show in a second, independent search for the same values.
template <class T>
std::vector<double> errors_by_repetition(const Pairs<T>& pairs,
                                         const std::vector<Eigenvalue>& again);

/// Takes `converged` back if a value is poor, and sets `is_resolved`.
template <class T>
void conclude(const Pencil<T>& pencil, Finding<T>& found);

}  // namespace cusk::detail::eigen
