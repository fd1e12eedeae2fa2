#include <cusk/io.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
using io::FormatError;

class Read : public testing::Test {
 protected:
  std::filesystem::path file(std::string_view contents) const {
    return folder_.write("a.mtx", contents);
  }
  std::filesystem::path matrix(const std::string& rest) const {
    return file("%%MatrixMarket matrix " + rest);
  }

  // Through both readers.
  static void expect_elements(const std::filesystem::path& path, const Vector& expected) {
    SCOPED_TRACE(contents_of(path));
    EXPECT_EQ(to_reference(io::mmread_array<Complex>(path)), expected);
    EXPECT_EQ(reference::to_dense(to_reference(io::mmread<Complex>(path).to_csr())), expected);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Read, EveryFieldAndSymmetry) {
  const Complex i(0, 1);
  expect_elements(matrix("coordinate real general\n2 3 3\n1 3 2.5\n2 1 -1\n1 3 1\n"),
                  {0, 0, 3.5, -1, 0, 0});
  expect_elements(matrix("coordinate integer symmetric\n2 2 2\n1 1 3\n2 1 4\n"), {3, 4, 4, 0});
  expect_elements(matrix("coordinate pattern symmetric\n2 2 1\n1 2\n"), {0, 1, 1, 0});
  expect_elements(matrix("coordinate real skew-symmetric\n2 2 1\n2 1 4\n"), {0, -4, 4, 0});
  expect_elements(matrix("coordinate complex hermitian\n2 2 2\n2 1 0 1\n2 2 5 0\n"), {0, -i, i, 5});
  expect_elements(matrix("coordinate complex symmetric\n2 2 1\n2 1 0 1\n"), {0, i, i, 0});
  expect_elements(matrix("array integer general\n2 3\n1\n2\n3\n4\n5\n6\n"), {1, 3, 5, 2, 4, 6});
  expect_elements(matrix("array real symmetric\n2 2\n1\n2\n3\n"), {1, 2, 2, 3});
  expect_elements(matrix("array real skew-symmetric\n3 3\n2\n-4\n7\n"),
                  {0, -2, 4, 2, 0, -7, -4, 7, 0});
  expect_elements(matrix("array complex hermitian\n2 2\n1 0\n0 1\n3 0\n"), {1, -i, i, 3});
  expect_elements(matrix("array real general\n0 4\n"), {});
  expect_elements(file("%%MatrixMarket vector coordinate real general\n3 1\n2 7\n"), {0, 7, 0});
}

TEST_F(Read, TheHeaderAlone) {
  const io::MmInfo info = io::mminfo(matrix("array complex hermitian\n% no entries follow\n3 3\n"));
  EXPECT_EQ(info.shape, Shape(3, 3));
  EXPECT_EQ(info.entries, 6);
  EXPECT_EQ(info.format, io::MmFormat::array);
  EXPECT_EQ(info.field, io::MmField::complex);
  EXPECT_EQ(info.symmetry, io::MmSymmetry::hermitian);
}

TEST_F(Read, FilesAsPeopleSaveThem) {
  for (const char* contents :
       {"%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 1.5\r\n2 2 -20\r\n",
        "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 1.5\r2 2 -20",
        "\xEF\xBB\xBF%%MatrixMarket MATRIX Coordinate REAL General\n2 2 2\n1 1 +1.5\n2 2 -2.0D+01",
        "\n %%matrixmarket matrix coordinate double general \n\n% caf\xE9\n\t2\t2\t2\n\n1 1 .15e1 "
        "% one\n%\n2 2 -20.\n \n",
        "%%MatrixMarket matrix coordinate real general\n2 2 3\n1.0 1.000e+00 1.5\n2 2 -20\n1 2 "
        "1e-400\n"}) {
    expect_elements(file(contents), {1.5, 0, 0, -20});
  }
}

TEST_F(Read, NumbersAsFortranWritesThem) {
  expect_elements(matrix("array real general\n 2 1\n  2.0000-120\n -3.0000+105\n"),
                  {2e-120, -3e105});
  expect_elements(matrix("array complex general\n 2 1\n  (1.0,2.0)\n ( 3.0D+00, -1.0-120)\n"),
                  {{1, 2}, {3, -1e-120}});
  expect_elements(matrix("coordinate complex general\n1 1 1\n1 1 (1.,2.) % one\n"),
                  {Complex(1, 2)});
  EXPECT_ERROR(FormatError, "must be a complex number, not '(1.0,2.0'",
               io::mmread<Complex>(matrix("array complex general\n1 1\n(1.0,2.0\n")));
  EXPECT_ERROR(FormatError, "not '1.5-12'",
               io::mmread(matrix("array real general\n1 1\n1.5-12\n")));
}

TEST_F(Read, AHermitianDiagonalIsRealUpToRounding) {
  for (const char* rest : {"coordinate complex hermitian\n2 2 1\n2 2 2 5\n",
                           "array complex hermitian\n2 2\n1 0\n0 1\n3 1e-9\n"}) {
    EXPECT_ERROR(FormatError, "row 2 and column 2 has an imaginary part",
                 io::mmread<Complex>(matrix(rest)));
  }
  expect_elements(matrix("coordinate complex hermitian\n1 1 1\n1 1 2 1e-17\n"),
                  {Complex(2, 1e-17)});
}

TEST_F(Read, ErrorsNameTheLineAndTheCause) {
  const std::string real = "coordinate real general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"coordinate real\n1 1 0\n", "line 1: the banner's symmetry is missing"},
      {"coordinate rational general\n1 1 0\n", "line 1: the banner's field is 'rational'"},
      {"array pattern general\n1 1\n", "an array cannot be a pattern"},
      {"coordinate real symmetric\n2 3 0\n", "line 2: a symmetric matrix must be square"},
      {real + "% only a comment\n", "line 2: the file ends before its line of sizes"},
      {real + "2 -2 0\n", "line 2: the number of columns is negative"},
      {real + "2 2 3\r\n1 1 1\r\n2 2 1\r\n", "line 4: the file ends after 2 of the 3 entries"},
      {real + "2 2 1\n1 1 1\n2 2 1\n1 2 1\n",
       "line 4: the file has 3 entries, but its header declares 1"},
      {real + "2 2 2\n1 1 1\n2 2", "line 4: the value is missing; the file may be truncated"},
      {real + "2 2 1\n\n0 1 1\n", "line 4: the row is 0, but must be from 1 to 2"},
      {real + "2 2 1\n1 3 1\n", "line 3: the column is 3"},
      {real + "2 2 1\n1.5 1 1\n", "the row must be an integer, not '1.5'"},
      {real + "2 2 1\n1 1 1,5\n", "not '1,5'; use a decimal point"},
      {real + "2 2 1\n1 1 1e\n", "must be a number, not '1e'"},
      {real + "2 2 1\n1 1 1e310\n", "out of range for double"},
      {real + "2 2 1\n1 1 1 2\n", "'2' follows a value that is not complex"},
      {real + "2 2 999999999999999\n1 1 1\n", "after 1 of the 999999999999999"},
      {"array real general\n2000000000 2000000000\n1\n", "after 1 of the 4000000000000000000"},
      {"coordinate integer general\n1 1 1\n1 1 9007199254740993\n", "no exact value"},
      {"coordinate complex general\n1 1 0\n", "the file is complex"},
      {"coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
       "line 4: a symmetric file holds one triangle"},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "only zeros on its diagonal"}};
  for (const auto& bad : cases) {
    EXPECT_ERROR(FormatError, bad.second, io::mmread(matrix(bad.first)));
    EXPECT_ERROR(FormatError, bad.second, io::mmread_array(matrix(bad.first)));
  }
}

TEST_F(Read, OtherKindsOfFileAreNamed) {
  EXPECT_ERROR(FormatError, "empty", io::mmread(file("")));
  EXPECT_ERROR(FormatError, "UTF-16", io::mmread(file(std::string_view("\xFF\xFE%\0%\0M\0", 8))));
  EXPECT_ERROR(io::FileError, "No such file", io::mmread(file("").replace_extension("gone")));
  EXPECT_ERROR(io::FileError, "directory", io::mmread(file("").parent_path()));
}

TEST_F(Read, TypesThatCannotHoldTheFileAreRefused) {
  const auto wide = matrix("coordinate real general\n1 3000000000 1\n1 3000000000 1e39\n");
  EXPECT_ERROR(FormatError, "use int64_t", io::mmread<double>(wide));
  EXPECT_ERROR(FormatError, "out of range for float", io::mmread<float, std::int64_t>(wide));
  EXPECT_EQ((io::mmread<double, std::int64_t>(wide).col().item()), 2'999'999'999);
  const auto large = matrix("array integer general\n1 1\n9007199254740993\n");
  EXPECT_EQ(io::mmread_array<std::int64_t>(large).item(), 9'007'199'254'740'993);
  EXPECT_ERROR(FormatError, "no exact value", io::mmread_array<std::int32_t>(large));
}

}  // namespace
