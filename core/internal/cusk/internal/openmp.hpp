#pragma once

#include <functional>

namespace cusk::detail {

void run_with_openmp(const std::function<void()>& work);

/// Calls `work`, which may open OpenMP parallel regions and must not throw, and waits for it. All
/// of cusk's regions, and those of FFTW and BLAS, go through here, so that they also work in a
/// forked child. There `work` may run on another thread, without the caller's thread-local state.
template <class Work>
void with_openmp(const Work& work) {
  run_with_openmp(std::cref(work));
}

}  // namespace cusk::detail
