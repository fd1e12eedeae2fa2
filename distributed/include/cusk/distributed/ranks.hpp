#pragma once

// All ranks of a communicator make each of this module's calls together, one thread at a time. An
// error on one of them is thrown on all, with the same type and message.

#include <cstdint>
#include <functional>

#include <mpi.h>

#include <cusk/core/device.hpp>

namespace cusk::distributed {

/// A rank's rows or columns, among those of all ranks.
struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;

  bool operator==(const Range&) const = default;
};

/// This rank's part of about equal ones. It never cuts a node of up to 8 unknowns, if all the nodes
/// have that many. Does not communicate.
Range even_share(MPI_Comm communicator, std::int64_t total);

/// A GPU for this rank: the ranks of each machine take its GPUs in turn. The CPU where there is
/// none, and whatever $CUSK_DEVICE names, unless that is just "cuda". That GPU also becomes the
/// current CUDA device of each thread that has not used or chosen one yet.
Device device_for(MPI_Comm communicator);

/// Runs your own code so that an exception on one rank is thrown on all. It must wait for other
/// ranks only through cusk, and on this communicator.
void together(MPI_Comm communicator, const std::function<void()>& work);

}  // namespace cusk::distributed
