// The generated kernels compile, and the disk cache keeps them. Neither needs a GPU.

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <sys/stat.h>
#include <unistd.h>

#include "dense/operations.hpp"
#include "dense/rehearsal.hpp"
#include "dense/samples.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace fs = std::filesystem;
namespace untyped = detail::dense;

class Kernels : public testing::Test {
 protected:
  Kernels() { set_kernel_cache_folder(""); }
  static std::size_t compiled() { return kernel_cache_stats().compiled; }

 private:
  Rehearsal rehearsal_;
};

TEST_F(Kernels, TheCachesFolderIsTheOneLastSet) {
  set_kernel_cache_folder("elsewhere");
  EXPECT_EQ(kernel_cache_folder(), "elsewhere");
  set_kernel_cache_folder("");
  EXPECT_EQ(kernel_cache_folder(), "");
}

TEST_F(Kernels, EveryOperationCompilesForEveryType) {
  for (std::size_t type = 0; type < type_codes.size(); ++type) {
    const UntypedArray x = upload(line({1, 1}), dtype_with(type_codes[type]));
    untyped::Term all = x;
    for (const Operation& operation : all_operations()) {
      if (operation.results[type] == '-') continue;
      const auto result = operation.arguments == 1 ? untyped::apply(operation.op, x)
                                                   : untyped::apply(operation.op, x, x);
      all = untyped::apply(untyped::Op::logical_xor, all, result);
    }
    const std::size_t before = compiled();
    untyped::evaluate(all);
    EXPECT_GT(compiled(), before);
  }
}

TEST_F(Kernels, EveryReductionCompiles) {
  for (const char code : std::string_view("lLeD")) {
    const UntypedArray x = upload(random_values({4, 8}, dtype_with(code)), dtype_with(code));
    int axis = 0;
    const std::size_t before = compiled();
    for (const auto reduction : {untyped::sum, untyped::prod, untyped::min, untyped::max,
                                 untyped::argmin, untyped::argmax}) {
      reduction(x, {.axis = axis++ % 2});
    }
    untyped::stddev(x);
    untyped::norm(x);
    EXPECT_GE(compiled(), before + 8);
  }
}

TEST_F(Kernels, GathersAndDeepViewsCompileForOlderAndNewerGpus) {
  const DeviceScope on(Device::cpu());
  for (const int architecture : {75, 90, 120}) {
    const Rehearsal other(architecture);
    const std::size_t before = compiled();
    const Sample<float16> x({2, 3, 2, 3}, Layout::transposed);
    interp(x.array, arange<double>(3), ones<std::complex<double>>(3));
    roll(x.array, 1, 1);
    EXPECT_EQ(compiled(), before + 2 + 2) << "and arange, and interp's check of its points";
  }
}

TEST_F(Kernels, AGpuThatIsNewerThanTheCompilerGetsPtx) {
  const DeviceScope on(Device::cpu());
  const ScratchFolder cache;
  set_kernel_cache_folder(cache.path());
  const Rehearsal future(990);
  eval(cosh(ones<float>(3)) - 2);
  ASSERT_FALSE(fs::is_empty(cache.path()));
  EXPECT_TRUE(contains(contents_of(*fs::directory_iterator(cache.path())), ".visible .entry"));
}

TEST_F(Kernels, SizesAndScalarsAreArguments) {
  const auto run = [](int n, double scale) { return eval(scale * tanh(ones<double>({n, 8})) + 1); };
  run(4, 1);
  const std::size_t before = compiled();
  run(400, 2.5);
  EXPECT_EQ(compiled(), before);
}

// Runs cache_client, which makes one kernel and says where it came from.
std::string clients(const fs::path& cache, int count = 1) {
  const ScratchFolder scratch;
  const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("cache_client");
  std::string command;
  for (int i = 0; i < count; ++i) {
    command += "CUSK_CACHE_DIR='" + cache.string() + "' '" + program.string() + "' " +
               to_string(Device::current()) + " >>'" + (scratch / "said").string() + "' 2>&1 & ";
  }
  EXPECT_EQ(std::system((command + "wait").c_str()), 0);
  return contents_of(scratch / "said");
}

TEST(KernelCache, ADamagedEntryCostsOneCompilation) {
  const ScratchFolder folder;
  const fs::path cache = folder / "new/cache";
  EXPECT_EQ(clients(cache), "compiled\n");
  EXPECT_EQ(clients(cache), "read\n");
  const fs::path entry = *fs::directory_iterator(cache);
  const std::string whole = contents_of(entry);
  std::string flipped = whole;
  flipped[whole.size() - 500] ^= 1;
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 1), flipped}) {
    std::ofstream(entry, std::ios::binary) << damaged;
    EXPECT_EQ(clients(cache), "compiled\n");
    EXPECT_EQ(contents_of(entry), whole);
  }
}

TEST(KernelCache, AnUnwritableFolderCostsOneCompilation) {
  const ScratchFolder folder;
  // Unlike permissions, these also stop root.
  EXPECT_EQ(clients(folder.write("file", "") / "cache"), "compiled\n");
  EXPECT_EQ(clients("/proc"), "compiled\n");
}

// Expects a client to warn, to compile, and to leave the folder's one entry alone.
void expect_refused(const fs::path& cache) {
  const fs::path entry = *fs::directory_iterator(cache);
  const auto written = fs::last_write_time(entry);
  const std::string said = clients(cache);
  EXPECT_TRUE(contains(said, "not using the kernel cache " + cache.string()));
  EXPECT_TRUE(said.ends_with("\ncompiled\n")) << said;
  EXPECT_EQ(fs::last_write_time(entry), written);
}

TEST(KernelCache, WhatOthersCanWriteToIsNotUsed) {
  const ScratchFolder cache;
  ASSERT_EQ(clients(cache.path()), "compiled\n");
  const fs::path entry = *fs::directory_iterator(cache.path());
  using enum fs::perms;
  for (const fs::perms writers : {group_write, others_write, others_write | sticky_bit}) {
    fs::permissions(cache.path(), owner_all | writers);
    expect_refused(cache.path());
    fs::permissions(cache.path(), owner_all);
    EXPECT_EQ(clients(cache.path()), "read\n");
    fs::permissions(entry, writers, fs::perm_options::add);
    EXPECT_EQ(clients(cache.path()), "compiled\n");
  }
}

TEST(KernelCache, WhatOthersOwnIsNotUsed) {
  const ScratchFolder cache;
  ASSERT_EQ(clients(cache.path()), "compiled\n");
  constexpr uid_t stranger = 54321;
  if (chown(fs::directory_iterator(cache.path())->path().c_str(), stranger, stranger) != 0) {
    GTEST_SKIP() << "only root can give a file away";
  }
  EXPECT_EQ(clients(cache.path()), "compiled\n");
  EXPECT_EQ(clients(cache.path()), "read\n");
  ASSERT_EQ(chown(cache.path().c_str(), stranger, stranger), 0);
  expect_refused(cache.path());
}

TEST(KernelCache, IsTrustedWhateverTheUmask) {
  const ScratchFolder folder;
  const mode_t before = umask(0);
  EXPECT_EQ(clients(folder / "new/cache/"), "compiled\n");
  EXPECT_EQ(clients(folder / "new/cache/"), "read\n");
  umask(before);
}

TEST(KernelCache, ProcessesMayFillItAtOnce) {
  const ScratchFolder cache;
  std::istringstream said(clients(cache.path(), 4));
  int answers = 0;
  for (std::string word; said >> word; ++answers) EXPECT_TRUE(word == "compiled" || word == "read");
  EXPECT_EQ(answers, 4);
  EXPECT_EQ(std::distance(fs::directory_iterator(cache.path()), {}), 1);
  EXPECT_EQ(clients(cache.path()), "read\n");
}

}  // namespace
