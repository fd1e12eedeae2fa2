#include <algorithm>

#include <cusk/io.hpp>

#include "cli/program.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace fs = std::filesystem;

TEST_F(Program, SolvesAFileAndWritesX) {
  const Outcome outcome = cusk("solve a.mtx --method cg --out x.mtx --json");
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

TEST_F(Program, ChoosesMultigridAndSaysWhy) {
  const auto report = cusk("solve gallery:poisson5:100 --json").json();
  EXPECT_EQ(report.at("preconditioner"), "amg");
  EXPECT_TRUE(contains(report.at("choice").get<std::string>(), "looks elliptic"));
  EXPECT_EQ(report.at("levels").at(0).at("rows"), 10'000);
  EXPECT_TRUE(contains(cusk("solve a.mtx --precond amg --hierarchy").out, "solved densely"));
}

TEST_F(Program, FactorsWhereItMustAndListsWhatElseItTried) {
  const auto small = cusk("solve a.mtx --json").json();
  EXPECT_EQ(small.at("method"), "direct");
  EXPECT_EQ(small.at("factored_on"), "cpu");
  EXPECT_TRUE(small.at("attempts").empty());

  const auto cramped = cusk("solve a.mtx --direct-memory 100 --json").json();
  EXPECT_EQ(cramped.at("status"), "converged");
  EXPECT_EQ(cramped.at("attempts").at(0).at("method"), "direct");
  EXPECT_TRUE(contains(cusk("solve a.mtx --direct-memory 100").out, "limit of 100 bytes"));
}

TEST_F(Program, FindsEigenvaluesAndWritesTheirVectors) {
  const auto lowest = cusk("eigs a.mtx -k 2 --which smallest --out v.npz --json").json();
  EXPECT_EQ(lowest.at("hermitian"), true);
  EXPECT_NEAR(lowest.at("eigenvalues").at(0), 2 - std::sqrt(2), 1e-14);
  EXPECT_NEAR(lowest.at("eigenvalues").at(1), 2, 1e-14);
  const auto vectors = io::load(folder / "v.npz", {.name = "eigenvectors"});
  ASSERT_EQ(vectors.shape(), Shape(3, 2));
  EXPECT_NEAR(vectors(1, 0).item() / vectors(0, 0).item(), std::sqrt(2), 1e-14);

  const auto only = [&](const std::string& arguments) {
    return cusk("eigs -k 1 --json " + arguments).json().at("eigenvalues").at(0);
  };
  EXPECT_NEAR(only("a.mtx"), 2 + std::sqrt(2), 1e-14);
  EXPECT_NEAR(only("a.mtx --sigma 2.1"), 2, 1e-14);
  EXPECT_NEAR(only("a.mtx --sigma 2.1 --which smallest"), 2 + std::sqrt(2), 1e-14);
  EXPECT_NEAR(only("a.mtx --mass a.mtx"), 1, 1e-14);
  folder.write("turn.txt", "1 -2\n2 1\n");
  EXPECT_NEAR(std::abs(only("turn.txt").at(1).get<double>()), 2, 1e-14);
  EXPECT_TRUE(contains(cusk("eigs turn.txt").out, "-2j"));
  EXPECT_EQ(cusk("eigs gallery:poisson5:60 --maxiter 1").status, 1);
}

TEST_F(Program, TakesCoordinatesForElasticity) {
  std::vector<double> points;
  for (int i = 0; i < 512; ++i) {
    for (const int step : {i / 64, i / 8 % 8, i % 8}) points.push_back(step);
  }
  io::mmwrite(folder / "nodes.mtx", asarray(points).reshape({512, 3}));
  const std::string solve = "solve gallery:elasticity:8 --precond amg --json";
  EXPECT_LT(1.5 * cusk(solve + " --coordinates nodes.mtx").json().at("iterations").get<double>(),
            cusk(solve + " --block-size 3").json().at("iterations"));
  for (const auto& [arguments, cause] :
       {std::pair{"solve a.mtx --coordinates nodes.mtx", "one value for each of A's 3 rows"},
        {"solve gallery:elasticity:8 --coordinates nodes.mtx --block-size 2", "3 coordinates"},
        {"solve gallery:elasticity:8 --coordinates nodes.mtx --out nodes.mtx", "an input"}}) {
    const Outcome outcome = cusk(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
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
  const auto fit = cusk("solve tall.mtx --rhs b.mtx --damp 1 --out x.mtx --json").json();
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
  ASSERT_EQ(cusk("solve gallery:poisson5:1 --method cg --rtol 0 --plot h.svg").status, 0);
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

void expect_refusal(const Outcome& outcome, const std::string& cause) {
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.errors, cause));
  EXPECT_EQ(std::count(outcome.errors.begin(), outcome.errors.end(), '\n'), 1);
  EXPECT_EQ(outcome.json().at("status"), "error");
}

TEST_F(Program, BadInputExitsWithTwoAndOneLine) {
  folder.write("cut.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n");
  folder.write("words.txt", "hello\nworld\n");
  folder.write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 0\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "solve, eigs, info, convert or devices"},
      {"solve", "A is required"},
      {"solve a.mtx --colour", "--colour"},
      {"solve missing.mtx", "missing.mtx: No such file"},
      {"solve cut.mtx", "cut.mtx, line 3"},
      {"solve wide.mtx --method cg", "square matrix for cg"},
      {"solve a.mtx --direct-memory much", "--direct-memory"},
      {"eigs wide.mtx", "square"},
      {"eigs a.mtx -k 4", "k must be from 1 to 3"},
      {"eigs a.mtx --which middle", "--which"},
      {"eigs a.mtx --mass wide.mtx", "M has shape (2, 3)"},
      {"eigs a.mtx --out a.mtx", "an input"},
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
      {"solve a.mtx --out x.png", "must end in .h5"},
      {"info", "required"},
      {"info missing.h5:u", "No such file"},
      {"info a.mtx --spy a.png", ".svg"},
      {"info words.txt", "line 2"},
      {"convert a.mtx a.h5:", "after the colon is empty"},
      {"convert a.mtx a.mtx", "an input"},
      {"convert cut.mtx cut.h5", "cut.mtx, line 3"},
      {"convert a.mtx b.npy --compress", "--compress is for"},
      {"solve a.mtx --out nowhere/x.mtx", "folder does not exist"},
      {"solve gallery:poisson7", "gallery:NAME:SIZE"},
      {"solve gallery:poisson7:1e2", "gallery:NAME:SIZE"},
      {"solve gallery:poisson7:", "gallery:NAME:SIZE"},
      {"solve gallery:poisson7:9999", "at most"},
      {"solve '\"\xFF\n.mtx'", "No such file"}};
  for (const auto& [arguments, cause] : cases) {
    SCOPED_TRACE(arguments);
    expect_refusal(cusk(arguments + " --json"), cause);
  }
}

TEST_F(Program, MoreThanTheDeviceHasIsRefused) {
  folder.write("vast.mtx",
               "%%MatrixMarket matrix coordinate real general\n99999999999999 99999999999999 0\n");
  expect_refusal(cusk("solve vast.mtx --json"), "too little memory");
  expect_refusal(cusk("eigs vast.mtx --json"), "too little memory");
}

TEST_F(Program, SolvesFromAndToEveryFormat) {
  folder.write("b.csv", "load\r\n1\r\n1\r\n1\r\n");
  for (const std::string name : {"m.h5", "m.npz", "m.npy", "m.mtx.gz", "m.txt", "both.h5:run/A"}) {
    SCOPED_TRACE(name);
    ASSERT_EQ(cusk("convert a.mtx " + name).status, 0);
    ASSERT_EQ(cusk("solve --rhs b.csv --out x.npy " + name).status, 0);
    EXPECT_NEAR(io::load(folder / "x.npy")(1).item(), 2, 1e-14);
  }
  ASSERT_EQ(cusk("solve both.h5:run/A --out both.h5:run/x").status, 0);
  EXPECT_EQ(io::load_all(folder / "both.h5").names(), (std::vector<std::string>{"run/A", "run/x"}));
  EXPECT_TRUE(contains(cusk("solve both.h5:run/A --out both.h5:run/A").errors, "an input"));
  EXPECT_TRUE(contains(cusk("solve a.mtx --rtol -1 --out both.h5:run").errors, "is a group"));
  EXPECT_TRUE(contains(cusk("solve both.h5:run/B").errors, "it holds 'A', 'x'"));
}

TEST_F(Program, ConvertsWholeSets) {
  io::save_all(folder / "set.npz", {{"u", ones<float>(3)}, {"g/n", 4}});
  EXPECT_EQ(cusk("convert set.npz set.h5 --compress --json").json().at("written"), 2);
  const auto entries = cusk("info set.h5 --json").json().at("entries");
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[1].at("name"), "g/n");
  EXPECT_EQ(entries[2].at("dtype"), "float32");
  EXPECT_TRUE(contains(entries[2].at("storage").get<std::string>(), "gzip"));
  EXPECT_TRUE(contains(cusk("convert set.h5 one.npy").errors, "one must be named"));
  EXPECT_FALSE(fs::exists(folder / "one.npy"));
}

TEST_F(Program, AnInterruptedWriteLeavesNoFile) {
  const Outcome outcome =
      shell("{ " + built("cusk") +
            " convert gallery:poisson7:100 m.mtx.bz2 & "
            "until [ -s m.mtx*.tmp ] || [ -e m.mtx.bz2 ] || ! kill -0 $!; do sleep 0.01; done; "
            "kill $!; wait $!; echo $? m.mtx*; }");
  EXPECT_EQ(outcome.out, "143 m.mtx*\n");
}

TEST_F(Program, DescribesAMatrix) {
  const auto facts = cusk("info a.mtx --json").json();
  EXPECT_EQ(facts.at("nnz"), 7);
  EXPECT_EQ(facts.at("row_lengths").at("min"), 2);
  EXPECT_EQ(facts.at("row_lengths").at("max"), 3);
  EXPECT_EQ(facts.at("zero_diagonals"), 0);
  for (const auto& [rows, symmetry] : {std::pair{"1 2\n2 0", "symmetric\n"},
                                       {"1 2\n2.000000000000001 0", "symmetric up to rounding"},
                                       {"0 2\n-2 0", "skew-symmetric"},
                                       {"1 2\n3 0", "symmetric pattern"},
                                       {"1 2\n0 0", "general"},
                                       {"1 2", "not square"}}) {
    folder.write("m.txt", rows);
    EXPECT_TRUE(contains(cusk("info m.txt").out, symmetry));
  }
  folder.write("m.txt", "0 0\n1 0");
  const auto sparse = cusk("info m.txt --json").json();
  EXPECT_EQ(sparse.at("zero_diagonals"), 2);
  EXPECT_EQ(sparse.at("empty_rows"), 1);
}

TEST_F(Program, DrawsAPatternOfAnySizeAndKeepsNamesAsText) {
  const std::string name = "<b>&\"\xFF";
  io::save(folder / "m.h5", asarray({{0., 1.}, {0., 0.}}), {.name = name});
  EXPECT_EQ(cusk("info m.h5 --spy m.svg --json").json().at("name"), "<b>&\"\uFFFD");
  const std::string svg = contents_of(folder / "m.svg");
  EXPECT_TRUE(contains(svg, "&#60;b&#62;&#38;"));
  EXPECT_TRUE(contains(svg, "d='M1 0h1v1h-1z'"));
  ASSERT_EQ(cusk("info gallery:poisson5:500 --spy m.svg").status, 0);
  EXPECT_TRUE(contains(contents_of(folder / "m.svg"), "250000 x 250000, 1248000 entries"));
  EXPECT_LT(fs::file_size(folder / "m.svg"), 100'000);
}

TEST_F(Program, SaysWhenAPatternsCellsAreMoreThanOneEntry) {
  const auto drawing_of = [&](const Shape& shape) {
    io::save(folder / "m.npy", ones<double>(shape));
    EXPECT_EQ(cusk("info m.npy --spy m.svg").status, 0);
    return contents_of(folder / "m.svg");
  };
  EXPECT_FALSE(contains(drawing_of({3, 3}), "Each cell"));
  EXPECT_TRUE(contains(drawing_of({3, 640}), "Each cell is 1 x 2; the darkest holds 2 entries."));
  EXPECT_TRUE(contains(drawing_of({640, 3}), "Each cell is 2 x 1"));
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
      shell("script -qec '" + built("cusk") +
            " solve gallery:poisson5:50 --precond jacobi' /dev/null </dev/null");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.out, "\r\033[Kiteration 4, relative residual"));
  const std::string convert = built("cusk") + " convert gallery:poisson5:300 m.mtx";
  EXPECT_TRUE(contains(shell("script -qec '" + convert + "' /dev/null </dev/null").out, "writing"));
  EXPECT_EQ(shell(convert).errors, "");
}

TEST_F(Program, StaticObjectsOutliveMain) {
  const Outcome outcome = shell(built("static_objects"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.errors, "");
}

}  // namespace
