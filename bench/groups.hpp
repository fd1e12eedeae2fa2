#pragma once

#include <filesystem>

namespace bench {

// Each prints a Markdown table, and throws if a timed result is wrong. `bandwidth` is a device
// copy's, in bytes per second. `cupy_log` holds CuPy's times; it may be empty.

void arrays(double bandwidth, const std::filesystem::path& cupy_log);

/// Run it twice, alone, with a new $CUSK_CACHE_DIR.
void first_use();

void products(double bandwidth);

void sparse_algebra(double bandwidth, const std::filesystem::path& cupy_log);

void sparse_scaling();

void cg(double bandwidth, const std::filesystem::path& cupy_log);

void cg_memory();

}  // namespace bench
