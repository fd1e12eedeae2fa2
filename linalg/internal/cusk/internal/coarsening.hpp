#pragma once

// How multigrid gets from one level to the next. Matrices hold doubles, with 32-bit indices. Across
// ranks, each has its own rows, and the ghosts' columns follow its own.

#include <memory>
#include <optional>

#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail::amg {

/// Vectors in columns, on nodes of `block` rows. The level's matrix consists of dense blocks.
struct NearNullSpace {
  Array<double> vectors;
  int block;
};

/// A level's matrix, and what the walk down the levels knows of it.
struct LevelMatrix {
  csr::Matrix a;
  std::optional<UntypedArray> imaginary{};  ///< Of a complex matrix, whose real part is `a`.

  std::int64_t whole_entries = 0;            ///< On all ranks.
  std::optional<UntypedArray> transposed{};  ///< a_ji for each entry, if A is not symmetric.
  std::optional<NearNullSpace>
      near_null{};  ///< Only in the first set-up. Without it, the constant.
  int depth = 0;    ///< The finest level's is zero.

  /// It has only each unknown's couplings with its own kind. Those differ by direction several
  /// times over, though the material has none.
  bool is_decoupled = false;

  UntypedArray m{};  ///< The smoother's diagonal, for `scale` times A.
  double scale = 1;
};

/// P and R between two levels, on a coarse space that stays. The first call of operators() does the
/// symbolic work, and later ones only redo the numbers.
class Interpolation {
 public:
  virtual ~Interpolation() = default;

  struct Operators {
    csr::Matrix p, r;
  };
  virtual Operators operators(const LevelMatrix& fine) = 0;

  /// The unknowns of a fine and of a coarse node, if A and P consist of such dense blocks.
  struct Blocks {
    int fine = 1, coarse = 1;
  };
  virtual Blocks blocks() const { return {}; }

  /// Asked where R A P would fill in. Returns whether it has turned to a sparser P.
  virtual bool simplify() { return false; }

  /// Whether the weights are multiples of 1 / weight_steps, and so fit a byte.
  virtual bool is_rounded() const { return false; }

  /// Whether P's columns are normalized. Otherwise its rows add up to one.
  virtual bool is_orthonormal() const { return false; }

  /// The memory that only an update needs.
  virtual std::size_t plan_bytes() const = 0;
};

struct Transfer {
  std::unique_ptr<Interpolation> interpolation;
  std::optional<Halo> columns{};             ///< Of P, across ranks.
  std::optional<NearNullSpace> near_null{};  ///< The coarse level's.
};

class Coarsening {
 public:
  virtual ~Coarsening() = default;

  /// Chooses the coarse space, or none if it would not pay. `halo` is null in one process. Waits.
  virtual std::optional<Transfer> coarsen(const LevelMatrix& fine, const Halo* halo) const = 0;
};

}  // namespace cusk::detail::amg
