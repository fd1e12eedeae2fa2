#pragma once

// G. W. Stewart, "A Krylov-Schur Algorithm for Large Eigenproblems" (2001). On a Hermitian problem
// that is the thick-restart Lanczos method of K. Wu and H. Simon (2000).

#include "eigen/gram_schmidt.hpp"
#include "eigen/schur.hpp"
#include "eigen/transformation.hpp"

namespace cusk::detail::eigen {

/// Values that differ by more than this factor lose digits to each other's rounding.
inline constexpr double swamping_ratio = 1e6;

/// One run, in the complement of the locked vectors.
template <class T>
class KrylovSchur {
 public:
  struct Goal {
    Score score;
    int64_t least;  ///< So many values are wanted, and up to `most` if they beat the bar.
    int64_t most;
    std::optional<double> bar;
    double tol;
    int64_t most_restarts;

    /// Sees the Ritz values at each restart, and may end the run.
    std::function<bool(const std::vector<Eigenvalue>&)> interrupts;
  };

  enum class End : std::uint8_t {
    converged,
    nothing_beats_bar,
    nothing_left,  ///< The locked vectors span the whole space, or all that M does not annihilate.
    at_limit,
    not_finite,
    interrupted,
  };

  /// `locked` is orthonormal. The basis has `ncv` vectors, and there is room for one more.
  /// `is_swamped` says that the locked values dwarf the others.
  KrylovSchur(const Pencil<T>& pencil, const Transformation<T>& transformation,
              const Array<T>& locked, int64_t ncv, bool is_swamped, linalg::EigenReport& report);

  /// Without a start, it takes a random one.
  End run(const Goal& goal, const std::optional<Array<T>>& start);

  /// After a run: the locked vectors, and then orthonormal ones for the values that were wanted.
  Array<T> basis() const;

  /// After a run: the best Ritz value.
  Eigenvalue best_theta() const { return thetas_.front(); }

 private:
  using W = Double<T>;

  void clear_massless_rows(int64_t place) const;
  bool start_at(int64_t place, const std::optional<Array<T>>& given);
  bool extend(int64_t from);
  enum class Step : std::uint8_t { fine, exhausted, not_finite };
  Step take_column(int64_t place, const Small<T>& coefficients);
  std::optional<End> review(const Goal& goal, Schur<W>& schur);
  void truncate(const Schur<W>& schur, int64_t count);
  Small<T> couplings(const Schur<W>& schur) const;
  Array<T> row(int64_t place) const { return rows_(locked_ + place); }

  const Pencil<T>& pencil_;
  const Transformation<T>& transformation_;
  int64_t locked_, ncv_;
  linalg::EigenReport& report_;
  Array<T> rows_;
  GramSchmidt<T> gram_schmidt_;
  std::optional<Array<T>> has_mass_;  // One or zero for each row, if some rows have no mass.
  Small<T> h_;                        // Op V = [V v] H.
  int64_t wanted_ = 0;
  std::vector<Eigenvalue> thetas_;  // At the last review, the wanted ones first.
  bool takes_local_pass_;
  double slack_ = 0;      // For Gram-Schmidt, once a review has sized the values.
  bool is_wary_ = false;  // It looks after each step.
};

}  // namespace cusk::detail::eigen
