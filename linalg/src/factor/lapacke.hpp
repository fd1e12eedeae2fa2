#pragma once

#include <complex>

#include <cusk/internal/openmp.hpp>

#include "factor/routines.hpp"

// NOLINTBEGIN(readability-identifier-naming): LAPACKE's names
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <lapacke.h>

namespace cusk::detail::factor {

/// Passes LAPACK's `info` on, unless it says that there was no room for the workspace.
inline int with_workspace(int info) {
  if (info == LAPACK_WORK_MEMORY_ERROR) {
    throw OutOfMemoryError("out of memory on cpu: there is no room for LAPACK's workspace");
  }
  return info;
}

/// Calls one of LAPACKE's routines on column-major matrices, and returns its `info`.
template <class Routine, class... Arguments>
int call_lapack(Routine routine, Arguments... arguments) {
  int info = 0;
  with_openmp([&] { info = routine(LAPACK_COL_MAJOR, arguments...); });
  return info;
}

}  // namespace cusk::detail::factor

/// Calls the routine for the type T, by its real or its complex name, on column-major matrices.
#define CUSK_LAPACK(real, complex, ...)                                                            \
  factor::call_lapack(factor::routine_for<T>(LAPACKE_s##real, LAPACKE_d##real, LAPACKE_c##complex, \
                                             LAPACKE_z##complex),                                  \
                      __VA_ARGS__)
