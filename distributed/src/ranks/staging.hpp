#pragma once

// Only a CUDA build defines these.

#include <cstddef>
#include <functional>
#include <memory>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::mpi {

/// Whether MPI takes device pointers: as $CUSK_GPU_AWARE_MPI says, or else Open MPI from 5 on.
bool mpi_reaches_gpus();

struct Staging;
std::shared_ptr<Staging> new_staging();

/// Gets the addresses that MPI is to send from and to receive at.
using Carry = std::function<void(const std::byte*, std::byte*)>;

/// Submits `meanwhile`, and calls `carry` as soon as `out` is ready. The arrays pass through blocks
/// on the GPU if MPI takes its pointers, and else through pinned ones. `in` is filled in the order
/// of the stream.
void carry_from_gpu(Staging& staging, const UntypedArray& out, const UntypedArray& in,
                    const std::function<void()>& meanwhile, const Carry& carry);

}  // namespace cusk::detail::mpi
