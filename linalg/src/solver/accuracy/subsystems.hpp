#pragma once

#include <cusk/internal/halo/halo.hpp>
#include <cusk/internal/operator.hpp>

namespace cusk::detail::accuracy {

/// How far a matrix is from one material in one set of units.
struct Contrast {
  /// The most by which jumps and weak links may raise the condition number.
  double ratio = 1;

  /// The weakest link that holds a floating subsystem, as a share of its row's diagonal entry.
  double weakest_hold = 1;

  /// Whether a subsystem looks scaled to a unit diagonal, which hides a gradual contrast.
  bool may_be_hidden = false;
};

/// What stands in for a subsystem's scale where x has cancelled or decayed, since nothing could
/// match such an x.
struct LeastScale {
  double of_neighbours;  ///< A share of the scale that they would give it.
  double of_largest;     ///< A share of the largest |x|, among many subsystems.
};

/// The sizes against which errors and residuals are measured.
struct Scales {
  Array<double> of_unknowns;
  Array<double> of_rows;  ///< |A| of_unknowns + |b|.
};

/// A square matrix's unknowns, split wherever they are not strongly linked: into fields, materials
/// and blocks. All ranks make each call together, and all calls wait.
class Subsystems {
 public:
  explicit Subsystems(const SparseOperator& a);

  const Contrast& contrast() const { return contrast_; }

  /// Each row's largest magnitude.
  const Array<double>& row_sizes() const { return largest_; }

  /// An unknown's scale is the largest |x| in its subsystem, or else the least scale.
  Scales scales(const Vector& x, const Vector& b, LeastScale least) const;

 private:
  auto links() const;
  Array<double> new_vector() const;
  void complete(const Array<double>& v) const;
  void find_subsystems();
  void find_contrast();
  double largest_among_linked(const Array<double>& v) const;

  /// Gives each unknown, and each ghost, the largest value in its subsystem. None is negative.
  void share_largest(const Array<double>& v) const;

  csr::Matrix a_;
  Space space_;
  std::optional<Halo> halo_;
  std::optional<Array<double>> transposed_;  // |a_ji| for each entry, across ranks.
  Array<double> diagonal_, rest_, largest_;
  Array<int64_t> roots_;  // The first unknown of each one's subsystem, on this rank.
  Array<double> labels_;  // The same on all ranks within a subsystem.
  int64_t count_ = 0;
  Contrast contrast_;
};

}  // namespace cusk::detail::accuracy
