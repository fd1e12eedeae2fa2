#pragma once

#include <optional>

#include <cusk/internal/operator.hpp>
#include <cusk/linalg/null_space.hpp>
#include <cusk/sparse/packed.hpp>

#include "multigrid/levels.hpp"
#include "multigrid/rescaling.hpp"

namespace cusk::detail::amg {

std::optional<SlicedRows> rows_of(const Slices& slices);

/// The matrix that the levels are built on. Mostly that is A. With blocks and no vectors it has
/// each unknown's couplings with its own kind, and if A is badly scaled, it is rescaled.
class Source {
 public:
  struct Given {
    csr::Matrix a;  ///< In double precision, with 32-bit indices.
    std::optional<SlicedRows> sliced;
    RowSurvey rows;
    bool is_symmetric;
    double epsilon;  ///< Of its own type.
    const Halo* halo = nullptr;
  };

  /// Throws for a block size or vectors that do not suit A. Waits.
  Source(const Given& given, std::optional<std::int64_t> block_size,
         const linalg::NullSpace& vectors);

  /// For a matrix with the first one's pattern. Waits.
  Finest finest(const Given& given);

  /// Once, after finest().
  std::optional<NearNullSpace> take_vectors();

  struct Scaling {
    Array<double> left, right;
  };
  const std::optional<Scaling>& scaling() const { return scaling_; }

  bool is_scaled_exactly() const { return rescaling_ && rescaling_->is_exact; }
  bool may_be_scaled() const { return rescaling_ && rescaling_->may_be_scaled; }
  int block() const { return block_; }
  std::size_t plan_bytes() const { return packed_ ? packed_->nbytes() : 0; }

 private:
  int block_ = 1;
  std::optional<Array<double>> vectors_;
  std::optional<csr::Pattern> own_kind_;
  std::optional<RescalingPlan> rescaling_;
  std::optional<Scaling> scaling_;
  std::optional<sparse::Packed<double>> packed_;
};

}  // namespace cusk::detail::amg
