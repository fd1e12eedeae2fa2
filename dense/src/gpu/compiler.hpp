#pragma once

#include <string>
#include <vector>

#include <cusk/core/device.hpp>

#include "gpu/disk_cache.hpp"

namespace cusk::detail::dense {

struct Source {
  std::string text;  ///< May include the embedded headers.
  std::vector<std::string> options{};
  std::vector<std::string> names{};  ///< C++ names of kernels, to be mangled.
  bool reads_other_files = false;    ///< Which could change unseen, so it is not kept on disk.
};

int architecture_of(Device device);

/// From this process's memory, the disk cache or NVRTC. Throws CompileError. Lives until exit.
const Binary& compiled(const Source& source, int architecture);

/// A kernel of a Binary that `compiled` gave, by its mangled name. It is never unloaded: a Graph
/// may hold it.
const void* load_kernel(const Binary& binary, const std::string& name, Device device);

}  // namespace cusk::detail::dense
