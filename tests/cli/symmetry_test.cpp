#include "cli/program.hpp"

namespace {

using namespace support;

TEST_F(Program, AllCommandsAgreeOnSymmetry) {
  struct Case {
    const char* rows;
    const char* symmetry;
    bool is_symmetric;
  };
  for (const auto& [rows, symmetry, is_symmetric] :
       {Case{"2e9 -1e9 7e-9\n-1e9 2e9 -1e9\n-7e-9 -1e9 2e9", "symmetric up to rounding", true},
        Case{"2 -1 1e-17\n-1 2 1\n0 1 0", "symmetric up to rounding", true},
        Case{"2 -1 0\n-1 2 -1\n0 0 1e30", "general", false}}) {
    SCOPED_TRACE(rows);
    folder.write("m.txt", rows);
    EXPECT_EQ(cusk("info m.txt --json").json().at("symmetry"), symmetry);
    EXPECT_EQ(cusk("eigs m.txt -k 1 --json").json().at("hermitian"), is_symmetric);
    EXPECT_EQ(cusk("solve m.txt --precond none --json").json().at("method") != "gmres",
              is_symmetric);
  }
}

}  // namespace
