// The flags that say how files are read.

#include <cusk/io.hpp>

#include "cli/program.hpp"

namespace {

using namespace cusk;
using namespace support;

class Reading : public Program {
 protected:
  Reading() {
    folder.write("frame.csv", "0,1,2\n4.0,-1.0,0.0\n-2.0,5.0,0.5\n0.0,1.25,3.0\n");
    folder.write("series.csv", "0\n2.0\n9.5\n11.5\n");
    folder.write("b.txt", "2\n9.5\n11.5\n");
    folder.write("find.txt", "1 1 4\n2 1 -2\n1 2 -1\n2 2 5\n3 2 1.25\n2 3 0.5\n3 3 3\n");
  }

  void expect_refusal(const std::string& arguments, const std::string& cause) const {
    const Outcome outcome = cusk(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.errors, cause));
  }
};

TEST_F(Reading, AnAmbiguousSystemIsRefusedUntilAFlagSettlesIt) {
  folder.write("zero.txt", "0 0 4\n1 0 -2\n0 1 -1\n1 1 5\n2 1 1.25\n1 2 0.5\n2 2 3\n");
  folder.write("comma.csv", "2\n9,5\n11,5\n");
  struct Case {
    std::string files, flags, advice;
  };
  for (const auto& [files, flags, advice] :
       {Case{"frame.csv --rhs series.csv", "--header", "--header"},
        {"frame.csv --rhs b.txt", "--header=frame.csv", "--header"},
        {"frame.csv --rhs b.txt", "--header --no-header=b.txt", "--header"},
        {"find.txt", "--triplets --rhs b.txt", "--triplets"},
        {"zero.txt --triplets --rhs b.txt", "--index-base 0", "--index-base"},
        {"find.txt --triplets --rhs comma.csv", "--decimal-comma=comma.csv", "--decimal-comma"}}) {
    const std::string settled = std::string(flags).append(" ").append(files);
    SCOPED_TRACE(settled);
    expect_refusal("solve " + files, advice);
    const Outcome outcome = cusk("solve --out x.npy " + settled);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    const std::vector<double> x = io::load(folder / "x.npy").to_vector();
    ASSERT_EQ(x.size(), 3U);
    for (int i = 0; i < 3; ++i) EXPECT_NEAR(x[i], i + 1, 1e-12);
  }
}

TEST_F(Reading, EveryCommandTakesTheFlags) {
  expect_refusal("convert find.txt out.mtx", "--triplets");
  ASSERT_EQ(cusk("convert find.txt out.mtx --triplets").status, 0);
  EXPECT_EQ(io::mminfo(folder / "out.mtx").shape, Shape(3, 3));
  EXPECT_EQ(cusk("info find.txt --dense --json").json().at("shape").at(0), 7);
  folder.write("diagonal.txt", "1 1 4\n2 2 5\n");
  const Outcome pairs = cusk("eigs diagonal.txt --mass diagonal.txt --triplets -k 1 --json");
  EXPECT_NEAR(pairs.json().at("eigenvalues").at(0), 1, 1e-12);
  expect_refusal("info find.txt --header=typo.txt", "typo.txt");
  expect_refusal("info find.txt --header --no-header", "both given");
}

TEST_F(Reading, AMatrixOfEmptyRowsIsDescribedButNotSolved) {
  folder.write("hollow.mtx",
               "%%MatrixMarket matrix coordinate real general\n2000000 2000000 1\n1 1 1\n");
  for (const char* command : {"solve", "eigs", "info --spy a.svg"}) {
    expect_refusal(command + std::string(" hollow.mtx"), "but only 1 entries");
  }
  expect_refusal("convert hollow.mtx dense.npy", "as a dense array");
  EXPECT_FALSE(cusk("info hollow.mtx --json").json().contains("empty_rows"));
  EXPECT_EQ(cusk("info hollow.mtx --allow-huge --json").json().at("empty_rows"), 1'999'999);
}

}  // namespace
