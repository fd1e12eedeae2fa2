// What the program's outputs do to the files that are there.

#include <fmt/core.h>

#include <cusk/io.hpp>

#include "cli/program.hpp"

namespace {

using namespace cusk;
using namespace support;
using Names = std::vector<std::string>;
namespace fs = std::filesystem;

using Output = Program;

Names names_in(const fs::path& path) {
  Names names = io::load_all(path).names();
  std::ranges::sort(names);
  return names;
}

TEST_F(Output, ReplacesOnlyWhatItWrites) {
  for (const std::string file : {"run.h5", "run.npz"}) {
    SCOPED_TRACE(file);
    io::save_all(folder / file, {{"A", io::load_csr(folder / "a.mtx")}, {"mesh/n", 4}, {"x", 9.0}});
    ASSERT_EQ(cusk(fmt::format("solve {0}:A --out {0}", file)).status, 0);
    ASSERT_EQ(cusk("eigs a.mtx -k 1 --out " + file).status, 0);
    EXPECT_EQ(names_in(folder / file), (Names{"A", "eigenvalues", "eigenvectors", "mesh/n", "x"}));
    EXPECT_NEAR(io::load(folder / file, {.name = "x"})(1).item(), 2, 1e-12);
    EXPECT_TRUE(
        contains(cusk(fmt::format("solve a.mtx --rhs {0}:x --out {0}", file)).errors, "an input"));
  }
}

TEST_F(Output, IsRefusedBeforeTheWorkWhereTheRestCouldNotBeKept) {
  io::save(folder / "matrix.npz", io::load_csr(folder / "a.mtx"));
  io::save(folder / "group.h5", 1.0, {.name = "x/u"});
  folder.write("text.h5", "1 2 3\n");
  for (const char* file : {"matrix.npz", "group.h5", "text.h5"}) {
    const std::string before = contents_of(folder / file);
    const Outcome outcome = cusk(std::string("solve a.mtx --rtol -1 --out ") + file);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.errors, file));
    EXPECT_TRUE(contents_of(folder / file) == before);
  }
}

TEST_F(Output, ASolveWithNoResultKeepsAGoodOne) {
  folder.write("nan.txt", "1\nnan\n1\n");
  folder.write("singular.txt", "0 0 0\n0 0 0\n0 0 0\n");
  for (const std::string out : {"x.npy", "x.h5", "x.npz:run/x"}) {
    const fs::path file = folder / out.substr(0, out.find(':'));
    ASSERT_EQ(cusk("solve a.mtx --out " + out).status, 0);
    const std::string before = contents_of(file);
    for (const char* system : {"a.mtx --rhs nan.txt", "singular.txt --method cg --precond none"}) {
      SCOPED_TRACE(system);
      const Outcome outcome = cusk("solve --out " + out + " " + system);
      EXPECT_EQ(outcome.status, 1);
      EXPECT_TRUE(contains(outcome.errors, "is left as it was"));
      EXPECT_TRUE(contents_of(file) == before);
    }
    EXPECT_EQ(cusk("solve a.mtx --method cg --maxiter 1 --out " + out).status, 1);
    EXPECT_FALSE(contents_of(file) == before);
  }
}

TEST_F(Output, ProgramsThatWriteOneFileAllSucceed) {
  const std::string without_locks =
      "FLOCK_FAILS_WITH=37 ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" +
      built("libfaulty_file_system.so");
  for (const std::string& environment : {std::string(), without_locks}) {
    for (const std::string file : {"sweep.h5", "sweep.npz"}) {
      SCOPED_TRACE(fmt::format("{} {}", file, environment));
      const Outcome outcome =
          shell(fmt::format("{{ for name in a b c d e f; do {} {} solve a.mtx --out {}:$name "
                            ">/dev/null & done; wait; }}",
                            environment, built("cusk"), file));
      EXPECT_EQ(outcome.errors, "");
      EXPECT_EQ(names_in(folder / file), (Names{"a", "b", "c", "d", "e", "f"}));
      fs::remove(folder / file);
    }
  }
}

// It takes the minute for which a writer waits.
TEST_F(Output, AFileThatStaysOpenElsewhereDoesNotCostTheResult) {
  if (Device::current().is_cuda()) GTEST_SKIP() << "the device plays no part";
  io::save(folder / "run.h5", 1.0, {.name = "other"});
  const io::File viewer(folder / "run.h5");
  const Outcome outcome = cusk("solve a.mtx --out run.h5");
  EXPECT_EQ(outcome.status, 2);
  ASSERT_TRUE(contains(outcome.errors, "has it open, still after 60 s; the result is in run."));
  const std::size_t start = outcome.errors.rfind(' ') + 1;
  const std::string spare = outcome.errors.substr(start, outcome.errors.size() - start - 1);
  EXPECT_NEAR(io::load(folder / spare, {.name = "x"})(1).item(), 2, 1e-12);
}

TEST_F(Output, PicturesAndResultsGoThroughLinks) {
  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("old.svg", ""), owner_only);
  fs::create_symlink("old.svg", folder / "plot.svg");
  fs::create_symlink("new.npy", folder / "x.npy");
  ASSERT_EQ(cusk("solve a.mtx --plot plot.svg --out x.npy").status, 0);
  EXPECT_TRUE(contents_of(folder / "old.svg").starts_with("<svg"));
  EXPECT_EQ(fs::status(folder / "old.svg").permissions(), owner_only);
  EXPECT_EQ(io::load(folder / "new.npy").size(), 3);

  fs::create_symlink("nowhere/x.npy", folder / "lost.npy");
  EXPECT_TRUE(contains(cusk("solve a.mtx --out lost.npy").errors, "folder does not exist"));
}

}  // namespace
