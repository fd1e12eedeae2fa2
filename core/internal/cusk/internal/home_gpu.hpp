#pragma once

#include <cusk/core/device.hpp>

namespace cusk::detail {

/// Makes `device` the current CUDA device of each thread that has not used or chosen one: of this
/// thread now, and of others when they first need one. CUDA would give them GPU 0, and make a
/// context there.
void set_home_gpu(Device device);

/// Does that for this thread. OnGpu calls it; so must a call to CUDA that is made without one.
/// Only a CUDA build defines this.
void move_new_thread_to_home_gpu() noexcept;

}  // namespace cusk::detail
