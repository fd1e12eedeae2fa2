#pragma once

// Only a CUDA build defines these.

#include <cstddef>
#include <functional>
#include <memory>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail::spread {

/// Whether MPI takes a GPU's pointers: as $CUSK_GPU_AWARE_MPI says, or else Open MPI.
bool mpi_reaches_gpus();

struct Staging;
std::shared_ptr<Staging> new_staging();

/// Gets the addresses that MPI is to send from and to receive at.
using Carry = std::function<void(const std::byte*, std::byte*)>;

/// Submits `meanwhile`, and calls `carry` as soon as `out` is ready. Unless MPI reaches the GPU,
/// the arrays pass through pinned memory. `in` is filled in the order of the stream.
void carry_from_gpu(Staging& staging, const UntypedArray& out, const UntypedArray& in,
                    const std::function<void()>& meanwhile, const Carry& carry);

}  // namespace cusk::detail::spread
