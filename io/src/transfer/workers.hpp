#pragma once

#include <functional>

#include <cusk/core/device.hpp>

namespace cusk::detail {

/// OpenMP's number of threads, up to what a transfer's memory budget has room for.
int available_workers();

/// Has up to `workers` threads, this one among them, call `step()` until it returns false. They all
/// submit to this thread's stream for `device`. An exception stops them, and is rethrown.
void run_workers(int workers, Device device, const std::function<bool()>& step);

}  // namespace cusk::detail
