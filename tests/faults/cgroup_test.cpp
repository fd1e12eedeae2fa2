// Limits on host memory follow the control group. A stand-in for fopen supplies the kernel's files.

#include <cstdio>
#include <map>

#include <dlfcn.h>

#include <cusk/internal/host_memory.hpp>

#include "support/checks.hpp"
#include "support/child.hpp"

namespace {

using namespace cusk;
using namespace support;

using Files = std::map<std::string, std::string, std::less<>>;
Files* kernel_files = nullptr;

// In a child, since a process reads its limit once.
void expect_limit(std::size_t bytes, Files files) {
  in_child([&] {
    kernel_files = &files;
    EXPECT_EQ(detail::host_memory_bytes(), bytes);
    EXPECT_ERROR(OutOfMemoryError, "on cpu", Buffer(bytes + 1, Device::cpu()));
    EXPECT_NE(Buffer(1 << 20, Device::cpu()).data(), nullptr);
  });
}

TEST(Cgroup, TheLeastLimitOfAGroupAndItsAncestorsHolds) {
  expect_limit(200'000'000, {{"/proc/self/cgroup", "0::/slurm/job_7/step_0\n"},
                             {"/sys/fs/cgroup/slurm/memory.max", "300000000\n"},
                             {"/sys/fs/cgroup/slurm/job_7/memory.max", "200000000\n"},
                             {"/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"},
                             {"/sys/fs/cgroup/slurm/job_8/memory.max", "100000000\n"}});
}

TEST(Cgroup, VersionOneHasAFolderForEachController) {
  expect_limit(200'000'000,
               {{"/proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job_7\n0::/\n"},
                {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                {"/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "100000000\n"},
                {"/sys/fs/cgroup/memory/job_7/memory.limit_in_bytes", "200000000\n"}});
}

TEST(Cgroup, AContainerSeesItsGroupAtTheMountPoint) {
  expect_limit(200'000'000,
               {{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", "200000000\n"}});
  expect_limit(200'000'000, {{"/proc/self/cgroup", "4:memory:/docker/5f3a\n"},
                             {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "200000000\n"}});
}

TEST(Cgroup, WithoutALowerLimitTheMachinesMemoryHolds) {
  const auto machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  expect_limit(machine, {});
  for (const std::string& limit : {std::string("max"), std::to_string(2 * machine)}) {
    expect_limit(machine, {{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/memory.max", limit}});
  }
}

}  // namespace

// C++'s file streams open through one of these two, depending on the library's version.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" std::FILE* fopen64(const char* path, const char* mode) {
  if (kernel_files == nullptr) {
    return reinterpret_cast<std::FILE* (*)(const char*, const char*)>(dlsym(RTLD_NEXT, __func__))(
        path, mode);
  }
  const auto found = kernel_files->find(path);
  if (found == kernel_files->end()) return nullptr;
  // A stream reads through the descriptor, which fmemopen lacks.
  std::FILE* file = std::tmpfile();
  EXPECT_EQ(pwrite(fileno(file), found->second.data(), found->second.size(), 0),
            std::ssize(found->second));
  return file;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
extern "C" std::FILE* fopen(const char* path, const char* mode) { return fopen64(path, mode); }
