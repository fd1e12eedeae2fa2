#pragma once

#include <cstdint>

namespace cusk::detail {

/// Tells this thread's io::ProgressScope, if it has one.
void report_progress(std::int64_t done, std::int64_t total);

}  // namespace cusk::detail
