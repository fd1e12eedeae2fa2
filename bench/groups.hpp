#pragma once

#include <filesystem>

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

/// Throws unless cuSPARSE finds the residual that the report gives.
void require_residual(const cusk::linalg::Report& report, const cusk::sparse::Csr<double>& a,
                      const cusk::Array<double>& b, const cusk::Array<double>& x);

}  // namespace bench
