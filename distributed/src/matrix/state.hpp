#pragma once

#include <memory>

#include <cusk/distributed/matrix.hpp>
#include <cusk/internal/distributed_rows.hpp>

#include "ranks/communicator.hpp"

namespace cusk::detail::mpi {

struct MatrixState : DistributedRows {
  MatrixState(std::shared_ptr<const RowLayout> of_rows, UntypedArray own_values, Border as_given)
      : DistributedRows(std::move(of_rows), std::move(own_values)),
        given_border(std::move(as_given)) {}

  Border given_border;  ///< Where the ghosts' entries lay in the user's order.
};

/// A copy with global columns, as 64-bit indices.
csr::Matrix in_global_order(const MatrixState& state);

/// Throws ValueError on all ranks unless their ranges follow one another from zero. Returns where
/// this rank's starts, which one without any may have left open.
int64_t require_tiling(const Ranks& ranks, distributed::Range own, std::string_view what);

/// Throws on all ranks unless they work in the same type, and on the same kind of device.
void require_alike(const Ranks& ranks, const UntypedArray& own);

}  // namespace cusk::detail::mpi
