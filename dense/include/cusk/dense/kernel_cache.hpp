#pragma once

#include <cstddef>
#include <string>

namespace cusk {

/// Where compiled GPU kernels are kept between runs: the folder last set, else $CUSK_CACHE_DIR,
/// else cusk/ in $XDG_CACHE_HOME or ~/.cache. Empty if there is none.
std::string kernel_cache_folder();

/// An empty name turns the disk cache off. Processes may share a folder, and it may be deleted at
/// any time. Its files are code, so it is not used if anyone but you and root can write to it.
void set_kernel_cache_folder(std::string folder);

/// Counts for this process.
struct KernelCacheStats {
  std::size_t compiled = 0;
  std::size_t read_from_disk = 0;
};

KernelCacheStats kernel_cache_stats();

}  // namespace cusk
