// Text tables, as programs and people write them.

#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using namespace std::string_literals;

class Tables : public testing::Test {
 protected:
  std::filesystem::path file(std::string_view text) const { return folder.write("t.txt", text); }

  ScratchFolder folder;
  Array<double> matrix = asarray({{4., -1., 0.}, {-2., 5., 0.5}, {0., 1.25, 3.}});
  std::string triplets = "1 1 4\n2 1 -2\n1 2 -1\n2 2 5\n3 2 1.25\n2 3 0.5\n3 3 3\n";
};

TEST_F(Tables, ColumnsAsPeopleSaveThem) {
  for (const char* text :
       {"1.5\n-20\n", "\uFEFFb\r\n+1.5\r\n\r\n-2.0D+01", "# from a run\n\t1.5 \r-2E1\r",
        "right-hand side, in \xB5m\n1.5\n-20\n", ",b\n0,1.5\n1,-20\n", "\"b\"\n\"1.5\"\n\"-20\"\n",
        "\"\",\"x\"\n\"1\",1.5\n\"2\",-20\n", "b,\n1.5,\n-20,\n,\n",
        "\tb\nrow 0\t1.5\nrow 1\t-20\n", "\"x\"\n\"1\" 1.5\n\"2\" -20\n", ",0\n#0,1.5\n#1,-20\n",
        "\tb\n\t1.5\n\t-20\n#end", "σ1\n1.5 # first\n-20", "b,,\n1.5,,\n-20,,",
        ",b\n% a,1.5\n# b,-20"}) {
    EXPECT_TRUE(same_array(io::load(folder.write("B.CSV", text)), asarray({1.5, -20.}))) << text;
  }
  for (const char* text : {"x,y\n1,2\n3,4\n", "x;y\n1;2\n3;4\n", "x\ty\n1\t2\n3\t4",
                           "x, y\n1, 2\n3, 4", "\tx y\n\t1 2\n\t3 4"}) {
    const auto path = folder.write("b.csv", text);
    EXPECT_TRUE(same_array(io::load(path), counting({2, 2}, 1))) << text;
    EXPECT_TRUE(same_array(io::load(path, {.name = "y"}), asarray({2., 4.}))) << text;
  }
}

TEST_F(Tables, AmbiguousOrBrokenTablesAreNamed) {
  const Cases cases{
      {"1,5\n2,25\n", "decimal comma"},
      {"1\n2,5\n", "use a decimal point"},
      {"\xFF\xFE"
       "1\0\n\0"s,
       "UTF-16"},
      {"1 2\n3\n", "line 2: the line has 1 values, but the first has 2"},
      {"1\nabc\n", "line 2: the value must be a number, not 'abc'"},
      {"1.5x\n2\n", "line 1"},
      {"1.5\t\t3\n4\t5\t\n", "line 2: a cell is empty"},
      {"a\tb\n1.5\t\n\t2.5\n", "header names 2"},
      {"Load, kN\n1,5\n2,5\n", "decimal comma"},
      {"\"\"\n2\n", "line 1: a cell is empty"},
      {"1\n#BRAK\n2\n", "line 2"},
      {"b = 1.5\n2\n", "neither numbers nor a header"},
      {"a,b\n1.5,\n", "a cell is empty"},
      {"−1.5\n2\n", "line 1"},
      {"$1.5\n2\n", "line 1"},
      {"None\n2\n", "line 1"},
      {"*****\n2\n", "line 1"},
      {",2.5\n1.5,3.5\n", "line 1"},
      {",0\n,2.5\n", "a cell is empty"},
      {"1\n#N/A\n2\n", "not '#N/A'"},
      {"#DIV/0!\n2\n", "line 1"},
      {"a\tb\tc\n1\t\t3\n\t5\t6\n", "2 values, but the header names 3"},
      {"b\n1,234.5\n", "decimal comma"},
      {",b\n0,\n", "header names 2"},
      {"% late\n%%MatrixMarket matrix array real general\n1 1\n", "must start with its banner"},
      {"x,y\n1,5,2.5,7\n", "header names 2 columns, as happens with a decimal comma"},
      {"x;y\n1,234;2\n", "line 2: '1,234' is ambiguous"},
      {"x;y\n1.200;2,5\n", "'1.200' has a point, which could mark thousands"},
      {"x;y\n1.200,5;2,5\n", "not '1.200,5'"},
      {"x,y\n\"1,200.5\",2\n", "not '1,200.5'"},
      {"x,y\n(1.5),2\n", "not '(1.5)'"},
      {"x,y\n-,-\n1.5,2\n", "line 2: the value must be a number, not '-'"},
      {"x,y\nNA,NA\n1.5,2\n", "line 2"},
      {"b\nabout 1\n2\n", "but the first has 2"},
      {"1\n−2\n", "no typographic minus"},
      {",b\nx,1\ny,2\nTotal,3\n", "line 4: the last row is a total"},
      {"1 2\nx y\n3 4\n", "line 2"},
      {"a b\n3 1.5 2\n7 2.5 4\n", "one name fewer"},
      {"b\n", "no numbers"},
      {"", "no numbers"}};
  expect_refusals(cases, [&](const std::string& text) { io::load(folder.write("b.txt", text)); });
}

TEST_F(Tables, AMatrixAsProgramsSaveIt) {
  const std::string commas = "4,-1,0\n-2,5,0.5\n0,1.25,3\n";
  const std::string spaces = "4 -1 0\n-2 5 0.5\n0 1.25 3\n";
  const std::string european = "4;-1;0\n-2;5;0,5\n0;1,25;3\n";
  for (const std::string& text : {
           "sep=,\r\n" + commas,
           "\uFEFF\"sep=;\"\nx;y;z\n" + european,
           "sep=|\n4|-1|0\n-2|5|0.5\n0|1.25|3"s,
           european,
           "4\t-1\t0\n-2\t5\t0,5\n0\t1,25\t3\n"s,
           "x,y,z\n4,-1,0\n-2,5,\"0,5\"\n0,\"1,25\",3\n"s,
           "Stiffness,,\n,,\nx,y,z\n" + commas,
           "Stiffness\n" + commas,
           "Stiffness matrix\n" + spaces,
           "Run 7\ndt = 0.5\n2024 results, in kN\nx y z\n" + spaces,
           "x,y,z\n[m],[m],[s]\n" + commas,
           "x,1,2\n" + commas,
           "\"V1\",\"V2\",\"V3\"\n\"1\",4,-1,0\n\"2\",-2,5,0.5\n\"3\",0,1.25,3\n"s,
           "V1 V2 V3\n1 4 -1 0\n2 -2 5 0.5\n3 0 1.25 3\n"s,
           "a\tb\tc\nrow a\t4\t-1\t0\nrow b\t-2\t5\t0.5\nrow c\t0\t1.25\t3\n"s,
           "\"\";\"a\";\"b\";\"c\"\n\"1\";4;-1;0\n\"2\";-2;5;0,5\n\"3\";0;1,25;3\n"s,
           "\t0\t1\t2\n0\t4\t-1\t0\n1\t-2\t5\t0.5\n2\t0\t1.25\t3\n"s,
           "x\ty\tz\n4\t-1\t0\n-2\t\t5\t0.5\n0\t1.25\t3\n"s,
           "# name: A\n# type: matrix\n# rows: 3\n# columns: 3\n" + spaces,
           "# name: A\n# type: sparse matrix\n# nnz: 7\n# rows: 3\n# columns: 3\n" + triplets,
       }) {
    SCOPED_TRACE(text);
    EXPECT_TRUE(same_array(io::load(file(text)), matrix));
    EXPECT_TRUE(same_array(io::load_csr(file(text)).to_dense(), matrix));
  }
}

TEST_F(Tables, AColumnIsReadWhateverIsBesideIt) {
  for (const char* text :
       {"id,b\nfirst,1.5\nsecond,-20\n", "b,note\n1.5,\n-20,\"a \"\"b\"\", c\"\n",
        "Loads,,\ndate,b,c\n2024-01-02,1.5,n/a\n2024-01-03,-20,\n",
        "city;b\nNew York;1,5\nUlm;-20\n", "city\tb\nNew York\t1.5\nUlm\t-20\n",
        "Run 7\nid b\nx 1.5\ny -20\n", "a,b\ns,m\n0,1.5\n1,-20\n",
        "Loads, 2024\na,b\n0,1.5\n1,-20\n", "z,b\n1+2i,1.5\n3,-20\n", "Load 1,b\nx,1.5\ny,-20\n",
        "A,B\n0,1.5\n1,-20\n", "B,b\n0,1.5\n1,-20\n"}) {
    EXPECT_TRUE(same_array(io::load(file(text), {.name = "b"}), asarray({1.5, -20.}))) << text;
  }
  EXPECT_ERROR(FormatError, "not 'x', in the column 'id'", io::load(file("id,b\nx,1.5\n")));
  EXPECT_ERROR(FormatError, "2 columns named 'b'", io::load(file("b,b\n1.5,2\n"), {.name = "b"}));
  // A row whose value is missing has no number, like a header.
  for (const char* text : {"id,b\nx,NA\ny,2\n", "id,b\nx,\ny,2\n", "id,b\nx,absent\ny,2\n"}) {
    EXPECT_ERROR(FormatError, "line 2", io::load(file(text), {.name = "b"})) << text;
  }
}

TEST_F(Tables, ComplexNumbersInEverySpelling) {
  const Vector expected{{1, 2}, {300, -0.1}, {0, 1}, 2};
  for (const char* text :
       {" (1.0e+00+2.0e+00j) (3.0e+02-1.0e-01j)\n (0.0+1.0j) (2+0j)\n", "1+2i,300-0.1i\n1i,2\n",
        "(1+2j),(300+-0.1j)\n1j,(2+0j)\n", " ( 1.0, 2.0) (3.0D+02,-0.1)\n (0,1) (2,0)\n",
        "a;b\n1+2i;300-0,1i\n0+1i;2\n"}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(io::info(file(text)).dtype, "complex128");
    EXPECT_EQ(io::info(file(text)).shape, Shape(2, 2));
    EXPECT_EQ(to_reference(io::load<Complex>(file(text))), expected);
    EXPECT_EQ(io::load<std::complex<float>>(file(text))(0, 1).item().imag(), -0.1F);
    EXPECT_ERROR(FormatError, "cannot hold", io::load(file(text)));
  }
}

TEST_F(Tables, TheHeaderOfPandasIsNeverTakenForARow) {
  for (const char* rows :
       {"4.00,-1.00,0.00\n-2.00,5.00,0.50\n0.00,1.25,3.00\n", "4,-1,0\n-2,5,0.5\n0,1.25,3\n"}) {
    const auto path = file("0,1,2\n"s + rows);
    EXPECT_ERROR(FormatError, "a header as pandas writes it; set header", io::load_csr(path));
    EXPECT_ERROR(FormatError, "a header as pandas writes it", io::load_all(path));
    EXPECT_TRUE(same_array(io::load(path, {.header = true}), matrix));
    EXPECT_EQ(io::load_csr(path, {.header = false}).shape(), Shape(4, 3));
  }
  for (const char* text : {"0,1,2\n0.5,0.25,1.5\n0.1,0.2,0.3\n", "0,1\n1,0.5\n1,1.0\n1,1.5\n"}) {
    EXPECT_ERROR(FormatError, "a header as pandas writes it", io::load_csr(file(text))) << text;
  }
  EXPECT_ERROR(FormatError, "a header as pandas writes it", io::load(file("0;1\n4;-1,0\n")));
  const auto series = file("0\n1.5\n2.0\n");
  EXPECT_ERROR(FormatError, "a header as pandas writes it", io::load(series));
  EXPECT_TRUE(same_array(io::load(series, {.header = true}), asarray({1.5, 2.})));
  EXPECT_EQ(io::info(series, {.header = false}).shape, Shape(3));
}

TEST_F(Tables, WhatWasSavedComesBackThoughItLooksLikeAHeaderOrTriplets) {
  for (const auto& array : {asarray({0., 1.5, 2.}), counting({4, 3}), counting({3, 2}),
                            asarray({{0., 1., 2.}, {0.5, 0.25, 1e30}}),
                            asarray({{1., 1., 4.}, {2., 2., 5.}}), asarray({{100., 200., 300.}})}) {
    for (const char* name : {"a.txt", "a.csv", "a.tsv"}) {
      io::save(folder / name, array);
      EXPECT_TRUE(same_array(io::load(folder / name), array)) << name;
    }
  }
}

TEST_F(Tables, OptionsSettleWhatIsAmbiguous) {
  const auto commas = file("1,5\n2,25\n");
  EXPECT_TRUE(same_array(io::load(commas, {.decimal_comma = true}), asarray({1.5, 2.25})));
  EXPECT_TRUE(
      same_array(io::load(commas, {.decimal_comma = false}), asarray({{1., 5.}, {2., 25.}})));
  EXPECT_EQ(io::load(file("1,234;2\n"), {.decimal_comma = true})(0, 0).item(), 1.234);
  const auto short_header = file("a b\n3 1.5 2\n7 2.5 4\n");
  EXPECT_EQ(io::load(short_header, {.header = true}).shape(), Shape(2, 2));
  EXPECT_EQ(io::load(short_header, {.header = false}).shape(), Shape(2, 3));
  // With a header that the rules find, the option drops no row.
  EXPECT_EQ(io::load(file("b\n0\n1\n"), {.header = true}).shape(), Shape(2));
  EXPECT_EQ(io::load(file("Load A  Load B\n0 1\n2 3\n"), {.header = true}).shape(), Shape(2, 2));
}

TEST_F(Tables, TripletsAreAMatrixOnlyWhenTheCallerSaysSo) {
  const std::string from_zero =
      "i,j,v\n0,0,4\n1,0,-2\n0,1,-1\n1,1,2\n1,1,3\n2,1,1.25\n1,2,.5\n2,2,3";
  for (const std::string& text : {triplets, from_zero}) {
    EXPECT_ERROR(FormatError, "or triplets of row, column and value", io::load_csr(file(text)));
    EXPECT_EQ(io::load_csr(file(text), {.triplets = false}).shape(1), 3);
    const io::LoadOptions options{.triplets = true, .index_base = text == triplets ? 1 : 0};
    EXPECT_TRUE(same_array(io::load_csr(file(text), options).to_dense(), matrix));
    EXPECT_TRUE(same_array(io::load(file(text), options), matrix));
  }
  const io::LoadOptions options{.triplets = true};
  EXPECT_EQ(to_reference(io::load<Complex>(file("1.0e+00 2.0e+00 3 -4\n"), options)),
            (Vector{0, {3, -4}}));
  const Cases cases{{from_zero, "has the index 0, but triplets count from 1"},
                    {"1 1 4\n2.5 1 3\n", "line 2: the row and the column of a triplet must be"},
                    {"1 4\n2 3\n", "has 2 columns"},
                    {"3 3 7\n" + triplets, "a header that gives the sizes"}};
  expect_refusals(cases, [&](const std::string& text) { io::load_csr(file(text), options); });
  EXPECT_TRUE(
      same_array(io::load(file("3 3 7\n" + triplets), {.header = true, .triplets = true}), matrix));
  EXPECT_ERROR(ValueError, "0 or 1", io::load(file(triplets), {.index_base = 2}));
  // A polynomial fit is no list of triplets.
  EXPECT_EQ(io::load_csr(file("1 1 1\n1 2 4\n1 3 9\n1 4 16\n")).shape(), Shape(4, 3));
}

TEST_F(Tables, OctavesCommentsSayWhatFollows) {
  const std::string start = "# Created by Octave\n# name: A\n# type: ";
  const auto wide = io::load_csr<Complex>(
      file(start + "sparse complex matrix\n# nnz: 1\n# rows: 2\n# columns: 5\n1 2 (3,-4)\n"));
  EXPECT_EQ(wide.shape(), Shape(2, 5));
  EXPECT_EQ(wide.data().item(), Complex(3, -4));
  EXPECT_EQ(
      io::load_csr(file(start + "sparse matrix\n# nnz: 0\n# rows: 2\n# columns: 5\n")).shape(),
      Shape(2, 5));
  const Cases cases{
      {"scalar\n1\n\n# name: b\n# type: scalar\n2\n", "line 7: Octave's variable 'b' follows 'A'"},
      {"diagonal matrix\n# rows: 2\n# columns: 2\n1\n2\n", "'type: diagonal matrix'"},
      {"double_range\n# base, limit, increment\n1 5 1\n", "'type: double_range'"},
      {"matrix\n# ndims: 3\n1 1 1\n7\n", "'ndims: 3'"},
      {"matrix\n# rows: 3\n# columns: 2\n1 2\n", "has 1 lines of 2 values, but Octave's"},
      {"sparse matrix\n# nnz: 1\n# rows: 2\n# columns: 2\n3 1 1\n", "the row is 3"}};
  expect_refusals(cases, [&](const std::string& text) { io::load(file(start + text)); });
  EXPECT_EQ(io::load(file("# name: run 7\n# type: load\n2\n")).item(), 2);
}

}  // namespace
