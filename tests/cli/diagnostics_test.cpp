// NVTX ranges, CUSK_LOG, and CUSK_DUMP with its replay.

#include <cusk/io.hpp>
#include <cusk/linalg.hpp>

#include "cli/program.hpp"
#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Method;
using linalg::Precond;
namespace fs = std::filesystem;

TEST_F(Program, AProfilerSeesThePhases) {
  if (CUSK_WITH_CUDA == 0) GTEST_SKIP() << "NVTX comes with CUDA";
  const std::string ranges = shell("NVTX_INJECTION64_PATH=" + built("librange_printer.so") + " " +
                                   built("cusk") + " solve a.mtx --precond amg --out x.h5")
                                 .errors;
  for (const char* range :
       {"[load]", "[solver set-up > packing]", "[solver set-up > multigrid level]",
        "[solve > residual check]", "[solve]", "[save]"}) {
    EXPECT_TRUE(contains(ranges, range));
  }
}

TEST_F(Program, TheLogShowsWhatWasChosen) {
  const std::string solve = built("cusk") + " solve gallery:poisson5:100 --json";
  const Outcome outcome = shell("CUSK_LOG=1 " + solve);
  EXPECT_EQ(outcome.json().at("status"), "converged");
  for (const char* part :
       {"cusk: device: ", "cusk: packing: 49600 entries go into slices",
        "cusk: multigrid: ", "cusk: solver: cg with amg converged", "looks elliptic"}) {
    EXPECT_TRUE(contains(outcome.errors, part));
  }
  EXPECT_EQ(shell("CUSK_LOG=0 " + solve).errors, "");
}

TEST_F(Program, TheLogShowsWhatWasCompiled) {
  if (CUSK_WITH_CUDA == 0) GTEST_SKIP() << "only a CUDA build compiles kernels";
  const std::string client = "CUSK_LOG=1 CUSK_CACHE_DIR=kernels " + built("cache_client");
  EXPECT_TRUE(contains(shell(client).errors, "cusk: kernel: compiled in "));
  EXPECT_TRUE(contains(shell(client).errors, "cusk: kernel: read kernels/"));
}

TEST_F(Program, TakesHintsAndDumpsThemForReplay) {
  folder.write("fields.txt", "0\n5\n0\n");
  folder.write("xy.csv", "0,0\n1,0\n2,0.5\n");
  const std::string split =
      " solve a.mtx --precond field-split --set field.5.precond=sgs --hint fields=fields.txt "
      "--hint coordinates=xy.csv --hint mass=a.mtx --json";
  const auto report = cusk(split).json();
  EXPECT_EQ(report.at("status"), "converged");
  EXPECT_EQ(report.at("nested").at(1), "field.5: sgs");
  EXPECT_EQ(report.at("unused_options"), nlohmann::json::array({"coordinates", "mass"}));

  const auto failed = shell("CUSK_DUMP=dumps " + built("cusk") + split + " --maxiter 1").json();
  const auto replayed =
      shell("PATH=" + built("") + ":$PATH dumps/system-1/replay.sh --json").json();
  for (const char* key : {"status", "relative_residual", "nested", "unused_options"}) {
    EXPECT_EQ(replayed.at(key), failed.at(key));
  }

  EXPECT_EQ(cusk("eigs a.mtx -k 1 --hint fields=fields.txt --json").json().at("unused_options"),
            nlohmann::json::array({"fields"}));
  EXPECT_TRUE(contains(cusk("solve a.mtx --hint fields").errors, "NAME=FILE"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --hint field=fields.txt").errors, "unknown hint 'field'"));
  EXPECT_TRUE(contains(cusk("solve gallery:poisson5:4 --hint fields=fields.txt").errors,
                       "the hint fields must be vectors of length 16"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --hint coordinates=fields.txt").errors,
                       "the hint coordinates needs a row of 2 or 3"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --hint fields=fields.txt --out fields.txt").errors,
                       "replace an input"));
}

TEST_F(Program, TakesAGuessAndOptionsByName) {
  folder.write("x.txt", "1.5 2 1.5\n");
  EXPECT_EQ(cusk("solve a.mtx --method cg --guess x.txt --json").json().at("iterations"), 0);
  EXPECT_EQ(cusk("solve --set method=idr a.mtx --json").json().at("method"), "idr");
  EXPECT_EQ(cusk("solve a.mtx --precond sgs --set sweeps=2 --json").json().at("unused_options"),
            nlohmann::json::array({"sweeps"}));
  EXPECT_TRUE(contains(cusk("solve --help").out, "block-jacobi, chebyshev"));
  ASSERT_EQ(cusk("solve a.mtx --single --out x.npy").status, 0);
  EXPECT_EQ(io::info(folder / "x.npy").dtype, "float32");
  EXPECT_TRUE(contains(cusk("solve a.mtx --set sweeps").errors, "NAME=VALUE"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --set sweep=2").errors, "smoother, sweeps, strength"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --guess x.txt --out x.txt").errors, "x.txt"));
}

class Dump : public Program {
 protected:
  Dump() { setenv("CUSK_DUMP", (folder / "dumps").c_str(), 1); }
  ~Dump() override { unsetenv("CUSK_DUMP"); }

  Outcome replay(int number, const std::string& flags = "") const {
    return shell("unset CUSK_DUMP && PATH=" + built("") + ":$PATH dumps/system-" +
                 std::to_string(number) + "/replay.sh --json --out x.npy " + flags);
  }

  template <class T>
  void expect_the_same_failure(const sparse::Csr<T>& a, const linalg::SolverOptions& options) {
    const Array<T> b = to_device<T>(random.vector(a.shape(0)));
    const Array<T> x = to_device<T>(random.vector(a.shape(1)));
    const linalg::Report report =
        linalg::Solver<T>(a, options).solve(b, x, {.rtol = 1e-14, .maxiter = 3});
    ASSERT_FALSE(report.converged());
    const Outcome outcome = replay(++dumps);
    ASSERT_EQ(outcome.status, 1) << outcome.errors;
    EXPECT_EQ(outcome.json().at("status"), to_string(report.status));
    EXPECT_EQ(outcome.json().at("iterations"), report.iterations);
    EXPECT_EQ(io::load<T>(folder / "x.npy").to_vector(), x.to_vector());
  }

  Random random;
  int dumps = 0;
};

TEST_F(Dump, ReplaysAFailureBitForBit) {
  const auto a = sparse::gallery::jumps7(8);
  const Array<double> vectors = to_device<double>(random.vector(1024)).reshape({512, 2});
  expect_the_same_failure(a, {.precond = Precond::amg,
                              .precond_options = {.sweeps = 3, .coarsest_rows = 20},
                              .near_null_space = vectors});
  expect_the_same_failure(
      a.astype<float>(),
      {.method = Method::gmres, .restart = 2, .null_space = vectors.astype<float>()});
  const auto wide = a(slice(300)).astype<std::complex<double>>();
  wide.data() *= std::complex(0.3, 0.7);
  expect_the_same_failure(wide, {.method = Method::lsqr, .damp = 0.1});
  const Outcome changed = replay(1, "--maxiter 500 --precond ic0 --rtol 1e-6");
  EXPECT_EQ(changed.status, 0);
  EXPECT_EQ(changed.json().at("preconditioner"), "ic0");
}

TEST_F(Dump, SavesANaNAndAFailedSetUp) {
  const auto a = to_device<double>(from_dense(2, {0, 1, 1, 0}));
  EXPECT_THROW(linalg::Solver<double>(a, {.precond = Precond::ilu0}), linalg::LinAlgError);
  EXPECT_TRUE(contains(replay(1).errors, "ilu0 cannot use the pivot of row 0"));

  linalg::Solver<double> solver(a);
  EXPECT_FALSE(solver.solve(asarray({1.0, -not_a_number}), zeros<double>(2)).converged());
  EXPECT_EQ(replay(2).json().at("status"), "not_finite");
}

TEST_F(Dump, LeavesOutASuccessAndNeverDisturbsASolve) {
  ASSERT_EQ(cusk("solve a.mtx").status, 0);
  EXPECT_FALSE(fs::exists(folder / "dumps"));
  folder.write("dumps", "a file is in the way");
  const Outcome outcome = cusk("solve a.mtx --method cg --maxiter 1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.errors, "the failing system was not saved"));
}

TEST_F(Dump, StopsAfterTen) {
  io::save(folder / "b.npy", ones<double>({3, 12}));
  const Outcome outcome = cusk("solve a.mtx --rhs b.npy --method cg --maxiter 1");
  EXPECT_TRUE(contains(outcome.errors, "no more follow"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "dumps"), {}), 10);
}

}  // namespace
