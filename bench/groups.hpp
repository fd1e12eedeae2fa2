#pragma once

#include <filesystem>

namespace bench {

// Each prints a Markdown table, and throws if a timed result is wrong. `bandwidth` is a device
// copy's, in bytes per second.

void products(double bandwidth);

/// `cupy_log` holds CuPy's times as lines "cg 100 its NAME(N)  MS ms"; it may be empty.
void cg(double bandwidth, const std::filesystem::path& cupy_log);

void cg_memory();

}  // namespace bench
