#include <algorithm>
#include <cstdlib>

#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include <cusk/io.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace fs = std::filesystem;

struct Outcome {
  int status;
  std::string out;
  std::string errors;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

class Program : public testing::Test {
 protected:
  Program() {
    folder.write("a.mtx",
                 "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 "
                 "2 -1\n3 3 2\n");
  }

  static std::string built(const char* program) {
    return '"' + (fs::read_symlink("/proc/self/exe").parent_path() / program).string() + '"';
  }

  Outcome shell(const std::string& command) const {
    const std::string line = "cd '" + folder.path().string() +
                             "' && export CUSK_DEVICE=" + to_string(Device::current()) + " && " +
                             command + " >stdout 2>stderr";
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), contents_of(folder / "stdout"), contents_of(folder / "stderr")};
  }

  Outcome cusk(const std::string& arguments) const {
    return shell(built("cusk") + " " + arguments);
  }

  ScratchFolder folder;
};

TEST_F(Program, SolvesAFileAndWritesX) {
  const Outcome outcome = cusk("solve a.mtx --out x.mtx --json");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.errors, "");
  const auto report = outcome.json();
  EXPECT_EQ(report.at("status"), "converged");
  EXPECT_EQ(report.at("iterations"), 2);
  EXPECT_EQ(report.at("method"), "cg");
  EXPECT_EQ(report.at("preconditioner"), "jacobi");
  EXPECT_EQ(report.at("device"), to_string(Device::current()));
  EXPECT_LE(report.at("relative_residual"), 1e-8);
  EXPECT_GT(report.at("setup_ms"), 0);
  EXPECT_GT(report.at("solve_ms"), 0);
  const auto x = io::mmread_array(folder / "x.mtx");
  ASSERT_EQ(x.shape(), Shape(3, 1));
  EXPECT_NEAR(x(0, 0).item(), 1.5, 1e-14);
  EXPECT_NEAR(x(1, 0).item(), 2, 1e-14);
}

TEST_F(Program, AComplexRightHandSideMakesARealSystemComplex) {
  folder.write("b.mtx", "%%MatrixMarket matrix array complex general\n1 1\n4 8\n");
  ASSERT_EQ(cusk("solve gallery:poisson5:1 --rhs b.mtx --out x.mtx").status, 0);
  EXPECT_EQ(io::mmread_array<std::complex<double>>(folder / "x.mtx").item(),
            std::complex<double>(1, 2));
}

TEST_F(Program, OptionsReachTheSolver) {
  const auto loose =
      cusk("solve gallery:poisson7:10 --rtol 1e-2 --precond none --method cg --device cpu --json")
          .json();
  EXPECT_EQ(loose.at("preconditioner"), "none");
  EXPECT_EQ(loose.at("device"), "cpu");
  EXPECT_LE(loose.at("relative_residual"), 1e-2);
  EXPECT_GT(loose.at("relative_residual"), 1e-4);
  EXPECT_EQ(cusk("solve gallery:poisson7:10 --maxiter 010 --json").json().at("iterations"), 10);
}

TEST_F(Program, SolvesRectangularAndSingularSystemsForSeveralColumns) {
  const std::string header = "%%MatrixMarket matrix array real general\n";
  folder.write("tall.mtx", header + "2 1\n1\n1\n");
  folder.write("b.mtx", header + "2 2\n1\n3\n2\n-2\n");
  const auto fit =
      cusk("solve tall.mtx --rhs b.mtx --method lsmr --damp 1 --out x.mtx --json").json();
  EXPECT_LE(fit.at("normal_residual"), 1e-8);
  const auto x = io::mmread_array(folder / "x.mtx");
  ASSERT_EQ(x.shape(), Shape(1, 2));
  EXPECT_NEAR(x(0, 0).item(), 4.0 / 3, 1e-14);

  folder.write("free.mtx", header + "2 2\n1\n-1\n-1\n1\n");
  for (const std::string space : {"constant", "tall.mtx"}) {
    const auto report = cusk("solve free.mtx --rhs b.mtx --json --null-space " + space).json();
    EXPECT_EQ(report.at("status"), "inconsistent");
  }
}

TEST_F(Program, PlotsTheHistory) {
  ASSERT_EQ(cusk("solve gallery:poisson5:20 --precond ic0 --plot h.svg").status, 0);
  const std::string svg = contents_of(folder / "h.svg");
  for (const char* text :
       {"cg, preconditioner ic0: converged", ">1e-8<", ">iteration<", "</svg>"}) {
    EXPECT_TRUE(contains(svg, text));
  }
  // A residual of zero has no logarithm.
  ASSERT_EQ(cusk("solve gallery:poisson5:1 --rtol 0 --plot h.svg").status, 0);
  EXPECT_TRUE(contains(contents_of(folder / "h.svg"), "points='90.0,75.0 730.0,420.0 '"));
}

TEST_F(Program, NotConvergingExitsWithOneAndStillWritesX) {
  const Outcome outcome = cusk("solve a.mtx --maxiter 1 --out x.mtx");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.out, "iteration_limit"));
  EXPECT_TRUE(contains(outcome.errors, "limit of 1"));
  EXPECT_EQ(io::mmread_array(folder / "x.mtx").to_vector(), std::vector<double>(3, 1.5));

  folder.write("b.mtx", "%%MatrixMarket matrix array real general\n3 1\n1\nnan\n1\n");
  const Outcome poisoned = cusk("solve a.mtx --rhs b.mtx --json");
  EXPECT_EQ(poisoned.status, 1);
  EXPECT_EQ(poisoned.json().at("status"), "not_finite");
}

TEST_F(Program, BadInputExitsWithTwoAndOneLine) {
  folder.write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n");
  folder.write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 0\n");
  folder.write("vast.mtx",
               "%%MatrixMarket matrix coordinate real general\n99999999999999 99999999999999 0\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "solve or devices"},
      {"solve", "A is required"},
      {"solve a.mtx --colour", "--colour"},
      {"solve missing.mtx", "missing.mtx: No such file"},
      {"solve cut.mtx", "cut.mtx, line 3"},
      {"solve wide.mtx", "square"},
      {"solve vast.mtx", "too little memory"},
      {"solve a.mtx --rhs wide.mtx", "length 3"},
      {"solve a.mtx --rtol -1", "rtol"},
      {"solve a.mtx --rtol ''", "rtol"},
      {"solve a.mtx --rhs ''", "--rhs: it is empty"},
      {"solve a.mtx --maxiter 1.5", "whole number"},
      {"solve a.mtx --maxiter many", "maxiter"},
      {"solve a.mtx --precond magic", "none, jacobi"},
      {"solve a.mtx --method qmr", "gmres, fgmres"},
      {"solve a.mtx --restart 0", "restart must be from 1"},
      {"solve a.mtx --plot x.png", ".svg"},
      {"solve a.mtx --null-space wide.mtx", "the null space must be vectors of length 3"},
      {"solve a.mtx --device cuda:99", "cuda:99 is not available"},
      {"solve a.mtx --out a.mtx", "an input"},
      {"solve a.mtx --out x.npy", ".mtx"},
      {"solve a.mtx --out nowhere/x.mtx", "folder does not exist"},
      {"solve gallery:poisson7", "gallery:NAME:SIZE"},
      {"solve gallery:poisson7:9999", "at most"},
      {"solve '\"\xFF\n.mtx'", "No such file"}};
  for (const auto& [arguments, cause] : cases) {
    SCOPED_TRACE(arguments);
    const Outcome outcome = cusk(arguments + " --json");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.errors, cause));
    EXPECT_EQ(std::count(outcome.errors.begin(), outcome.errors.end(), '\n'), 1);
    EXPECT_EQ(outcome.json().at("status"), "error");
  }
}

TEST_F(Program, ListsDevicesOrSaysWhyThereIsNoGpu) {
  const auto listing = cusk("devices --json").json();
  EXPECT_EQ(listing.at("default"), to_string(Device::current()));
  EXPECT_EQ(listing.at("devices").size(), devices().size());
  EXPECT_EQ(listing.value("why_no_gpu", ""), why_no_gpu());
  EXPECT_TRUE(contains(cusk("devices").out, "(default)"));
  EXPECT_TRUE(
      contains(shell("CUSK_DEVICE=tpu " + built("cusk") + " devices").errors, "CUSK_DEVICE"));
}

TEST_F(Program, FallsBackToTheCpuQuietlyWhenGpusAreHidden) {
  const Outcome outcome =
      shell("CUSK_DEVICE= CUDA_VISIBLE_DEVICES= " + built("cusk") + " solve a.mtx --json");
  EXPECT_EQ(outcome.json().at("device"), "cpu");
  EXPECT_EQ(outcome.errors, "");
}

TEST_F(Program, ALostReportIsAnError) {
  const Outcome outcome = shell("(" + built("cusk") + " solve a.mtx >/dev/full)");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.errors, "standard output"));
}

TEST_F(Program, HasHelp) {
  const Outcome outcome = cusk("solve --help");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, "--precond"));
}

TEST_F(Program, ShowsProgressOnATerminal) {
  const Outcome outcome =
      shell("script -qec '" + built("cusk") + " solve gallery:poisson5:30' /dev/null </dev/null");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, "\r\033[Kiteration 4, relative residual"));
}

TEST_F(Program, StaticObjectsOutliveMain) {
  const Outcome outcome = shell(built("static_objects"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.errors, "");
}

}  // namespace
