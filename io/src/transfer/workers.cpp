#include "transfer/workers.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include <omp.h>

#include <cusk/core/stream.hpp>
#include <cusk/internal/openmp.hpp>
#include <cusk/internal/operands.hpp>

namespace cusk::detail {

int available_workers() { return std::min(omp_get_max_threads(), 16); }

void run_workers(int workers, Device device, const std::function<bool()>& step) {
  forbid_in_recording("reading or writing a file");
  const Stream stream = Stream::current(device);
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  // A team of OpenMP's, so that a copy inside a step does not start a team of its own.
  with_openmp([&] {
#pragma omp parallel num_threads(std::max(workers, 1))
    try {
      const StreamScope scope(stream);
      while (!failed && step()) {
      }
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
    }
  });
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace cusk::detail
