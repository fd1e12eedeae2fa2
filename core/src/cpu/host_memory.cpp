#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include <unistd.h>

#include <cusk/internal/host_memory.hpp>

namespace cusk::detail {
namespace {

namespace fs = std::filesystem;

// A group's ancestors cap it too. In a container the mount point may itself be the group, and the
// folders below it are then missing.
std::size_t least_limit(fs::path folder, const fs::path& group, const char* file) {
  const auto limit_here = [&] {
    std::size_t bytes = 0;
    // No limit reads as "max".
    return (std::ifstream(folder / file) >> bytes) ? bytes : SIZE_MAX;
  };
  std::size_t least = limit_here();
  for (const fs::path& name : group.relative_path()) {
    folder /= name;
    least = std::min(least, limit_here());
  }
  return least;
}

// Each line is "number:controllers:group". Version 2 of cgroups names no controllers.
std::size_t cgroup_limit() {
  std::size_t least = SIZE_MAX;
  std::ifstream groups("/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string group;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      least = std::min(least, least_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (controllers.find("memory") != std::string::npos) {
      least = std::min(least, least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

}  // namespace

std::size_t host_memory_bytes() {
  static const std::size_t bytes = std::min(
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), cgroup_limit());
  return bytes;
}

}  // namespace cusk::detail
