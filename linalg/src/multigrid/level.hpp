#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "krylov/float_cycle.hpp"
#include "multigrid/storage/off_diagonal.hpp"
#include "multigrid/storage/packed_rows.hpp"

namespace cusk::detail::amg {

class Gathered;

/// What a cycle needs of one level. Vectors are in its precision.
struct Level {
  PackedRows a;  ///< Less M.
  UntypedArray m;
  UntypedArray b, x, other;

  /// A row for each relaxation, before and again after the coarser levels. It holds a real number,
  /// or the two parts of a complex one.
  Array<double> weights;
  bool relaxes_once = false;  ///< The last level of a wave, which has no second round.

  /// With this vector, the relaxations are an even number of stages, as in a Runge-Kutta step: each
  /// starts from the same x. Real weights can then make a polynomial with complex roots.
  std::optional<UntypedArray> third{};

  PackedRows p{}, r{};  ///< Unless it is the last.
  std::optional<Array<double>>
      inverse{};  ///< If it is solved densely. A complex level's real form.

  // Across ranks.
  std::optional<OffDiagonalParts> off_diagonal{};
  std::shared_ptr<Gathered> gathered{};  ///< If it is solved on the first rank.

  int degree() const { return static_cast<int>(weights.shape(0)); }
  const double* weight(int step) const { return weights.data() + step * weights.shape(1); }

  /// Runs a pass with the whole of this level's A, P or R.
  void run(const Pass& pass) const {
    off_diagonal ? off_diagonal->run(pass) : run_passes({&pass, 1});
  }
};

/// With room for its vectors.
Level new_level(PackedRows a, DType vector_type, int degree, Device device);

/// A V-cycle: z = scales[1] B (scales[0] r). Neither waits nor allocates.
void run_cycle(std::span<const Level> levels, const UntypedArray& r, const UntypedArray& z,
               const Array<double>& scales);

/// The same cycle, if it is in single precision and one process. The levels must outlive it.
std::optional<FloatCycle> open_cycle(std::span<const Level> levels, const Array<double>& factor);

/// The levels whose cycle is the adjoint of these. They share the vectors. In one process. Waits.
std::vector<Level> transposed_levels(std::span<const Level> levels);

}  // namespace cusk::detail::amg
