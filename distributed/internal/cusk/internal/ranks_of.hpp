#pragma once

#include <mpi.h>

#include <cusk/internal/space.hpp>

namespace cusk::detail::mpi {

std::shared_ptr<const Ranks> ranks_of(MPI_Comm communicator);

/// The sum of the lower ranks' counts.
std::int64_t items_before(MPI_Comm communicator, std::int64_t own);

}  // namespace cusk::detail::mpi
