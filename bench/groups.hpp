#pragma once

#include <filesystem>
#include <string>

#include <cusk/linalg/report.hpp>

namespace bench {

// Each prints a Markdown table, and throws if a timed result is wrong. `bandwidth` is a device
// copy's, in bytes per second. `cupy_log` holds CuPy's times; it may be empty.

void arrays(double bandwidth, const std::filesystem::path& cupy_log);

/// Run it twice, alone, with a new $CUSK_CACHE_DIR.
void first_use();

void products(double bandwidth);

void sparse_algebra(double bandwidth, const std::filesystem::path& cupy_log);

void sparse_scaling();

void solves(double bandwidth, const std::filesystem::path& cupy_log);

void methods(double bandwidth);

void preconditioners();

/// The eight systems against the peers' figures, with the stages of set-up. `only` picks one.
void multigrid(const std::string& only);

/// Rigid-body modes, renumbering and harder systems.
void multigrid_cases();

void multigrid_scaling();

/// Dense solves, and eigsh at either end.
void factorizations(const std::filesystem::path& cupy_log);

/// Sparse LU of a matrix on the GPU, beside the same matrix on the host.
void direct();

void transforms_and_draws(double bandwidth, const std::filesystem::path& cupy_log);

/// It needs 10 GiB in $TMPDIR.
void hdf5();

/// What it costs to overwrite safely, and the memory of a long run.
void checkpoints();

void matrix_market();

/// A repeated solve through C, beside the same through C++.
void c_interface();

inline double bytes_of(const cusk::sparse::Csr<double>& a) {
  return static_cast<double>(a.indptr().nbytes() + a.indices().nbytes() + a.data().nbytes());
}

/// Throws unless cuSPARSE, or else the host in long double, finds the report's residual.
void require_residual(const cusk::linalg::Report& report, const cusk::sparse::Csr<double>& a,
                      const cusk::Array<double>& b, const cusk::Array<double>& x);

}  // namespace bench
