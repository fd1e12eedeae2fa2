// load() and save(), and the formats that only they reach.

#include <array>
#include <locale>

#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using namespace std::string_literals;

class Formats : public testing::Test {
 protected:
  std::filesystem::path npy(const std::string& header, const std::string& payload = "") const {
    return folder.write(
        "a.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + payload);
  }

  ScratchFolder folder;
};

constexpr std::array every_kind{"a.h5",      "a.npy",    "A.NPZ", "a.mtx", "a.mtx.gz",
                                "a.MTX.BZ2", "a.txt.gz", "a.csv", "a.tsv"};

TEST_F(Formats, ArraysAndMatricesComeBackFromEach) {
  const auto array = asarray({{0.1, 1e-300, 3.}, {-infinity, 0., 1 / 3.}}).transpose();
  const Matrix matrix = tridiagonal(4, 0.1, 2, -3);
  for (const char* name : every_kind) {
    SCOPED_TRACE(name);
    io::save(folder / name, array);
    EXPECT_TRUE(same_array(io::load(folder / name), array));
    EXPECT_EQ(io::info(folder / name).shape, Shape(3, 2));
    io::save(folder / name, to_device<double>(matrix));
    // The first bytes say what a file is.
    const auto renamed = folder.write("unnamed", contents_of(folder / name));
    EXPECT_EQ(io::format_of(renamed), io::format_for(name));
    EXPECT_TRUE(same_matrix(to_reference(io::load_csr(renamed)), matrix));
  }
}

TEST_F(Formats, AFullDiskLeavesEachOldFile) {
  const auto noise = to_device<double>(Random().vector(100'000));
  for (const char* name : every_kind) {
    SCOPED_TRACE(name);
    io::save(folder / name, ones<double>(1));
    const FullDisk disk(200'000);
    EXPECT_THROW(io::save(folder / name, noise), io::FileError);
    EXPECT_EQ(io::load(folder / name).item(), 1);
  }
  EXPECT_EQ(files_in(folder), every_kind.size());
}

TEST_F(Formats, EachIsRefusedWhenCutShort) {
  const auto noise = to_device<double>(Random().vector(3000));
  for (const std::string name : every_kind) {
    if (name.ends_with("sv")) continue;
    io::save(folder / name, noise);
    const std::string whole = contents_of(folder / name);
    for (const std::size_t length :
         {std::size_t{0}, std::size_t{9}, whole.size() / 2, whole.size() - 30}) {
      EXPECT_THROW(io::load(folder.write(name, whole.substr(0, length))), FormatError)
          << name << length;
    }
  }
}

TEST_F(Formats, ANameKeepsTheOtherContents) {
  for (const auto& path : {folder / "a.h5", folder / "a.npz"}) {
    SCOPED_TRACE(path);
    io::save_all(path, {{"u", counting(3)}, {"g/A", to_device<double>(tridiagonal(3))}, {"n", 4}});
    io::save(path, 2.5, {.name = "u"});
    io::save(path, counting(2), {.name = "g/v", .compressed = true});
    EXPECT_ERROR(ValueError, "it is a group", io::save(path, 1, {.name = "g"}));
    const io::Bundle all = io::load_all(path);
    EXPECT_EQ(all.names(), (Names{"g/A", "g/v", "n", "u"}));
    EXPECT_EQ(all.array("u").item(), 2.5);
    EXPECT_EQ(all.array<int>("n").item(), 4);
    EXPECT_TRUE(same_matrix(to_reference(all.csr("g/A")), tridiagonal(3)));
    EXPECT_ERROR(io::NotFoundError, "one must be named: 'g/A', 'g/v'", io::load(path));
    EXPECT_ERROR(io::NotFoundError, "has no 'w'; it holds", io::load(path, {.name = "w"}));
  }
}

TEST_F(Formats, NoNameGoesIntoAMatrixOfAnNpz) {
  const auto a = to_device<double>(tridiagonal(3));
  io::save_npz(folder / "top.npz", a);
  io::savez(folder / "named.npz", {{"A", a}});
  EXPECT_ERROR(ValueError, "one sparse matrix", io::save(folder / "top.npz", 1, {.name = "b"}));
  EXPECT_ERROR(ValueError, "one sparse matrix",
               io::save(folder / "named.npz", 1, {.name = "A/data"}));
}

TEST_F(Formats, NumPysNamesWriteTheirFormatWhateverTheExtension) {
  io::savetxt(folder / "table.dat", counting({2, 3}));
  EXPECT_EQ(contents_of(folder / "table.dat"), "0 1 2\n3 4 5\n");
  EXPECT_TRUE(same_array(io::loadtxt(folder / "table.dat"), counting({2, 3})));

  io::savez(folder / "plain", {{"u", ones(1000)}});
  io::savez_compressed(folder / "packed", {{"u", ones(1000)}});
  EXPECT_GT(contents_of(folder / "plain").size(), 8000U);
  EXPECT_LT(contents_of(folder / "packed").size(), 800U);
  EXPECT_TRUE(same_array(io::load(folder / "packed"), ones(1000)));
}

TEST_F(Formats, WhatAFormatCannotHoldIsRefused) {
  EXPECT_ERROR(ValueError, "must end in .h5", io::save(folder / "a.png", 1));
  EXPECT_ERROR(ValueError, "have names inside", io::save(folder / "a.npy", 1, {.name = "u"}));
  EXPECT_ERROR(ValueError, "no complex numbers", io::save(folder / "a.csv", Complex(0, 1)));
  EXPECT_ERROR(ShapeError, "one or two axes", io::save(folder / "a.txt", counting({1, 1, 1})));
  EXPECT_ERROR(ValueError, "already holds 'u'", io::Bundle{{"u", 1}, {"u", 2}});
  EXPECT_EQ(files_in(folder), 0);
}

TEST_F(Formats, NpyHeadersOfOtherWriters) {
  EXPECT_TRUE(same_array(
      io::load(npy(R"({"shape":(2L,2L),"fortran_order":True,"descr":">i2"})", "\0\1\0\2\0\3\1\0"s)),
      asarray({{1., 3.}, {2., 256.}})));
  const std::string start = "{'fortran_order': False, 'descr': ";
  const Cases cases{{"'<f8', 'shape': (99999999999,)}", "needs 799999999992 bytes, and has 0"},
                    {"'<f8', 'shape': (9999999999, 9999999999)}", "not a valid .npy"},
                    {"'<f8', 'shape': (-1,)}", "in place of an extent"},
                    {"'<f8', 'shape': (1,1,1,1,1,1,1,1,1)}", "limit of 8 axes"},
                    {"'|O', 'shape': ()}", "pickled"},
                    {"[('a', '<f8')], 'shape': ()}", "records"},
                    {"'<f8'}", "must have descr, fortran_order and shape"}};
  expect_refusals(cases, [&](const std::string& text) { io::load(npy(start + text)); });
  EXPECT_ERROR(FormatError, "version is 4", io::load(folder.write("a.npy", "\x93NUMPY\4\0"s)));
  EXPECT_ERROR(FormatError, "limit is 65535",
               io::load(folder.write("a.npy", "\x93NUMPY\2\0\0\0\0\1"s)));
}

TEST_F(Formats, ADamagedNpzFailsItsChecksum) {
  io::savez(folder / "a.npz", {{"u", counting(1000)}});
  std::string bytes = contents_of(folder / "a.npz");
  bytes[4000] ^= 1;
  EXPECT_ERROR(FormatError, "CRC", io::load(folder.write("a.npz", bytes)));
}

// Many blocks, so that threads share it.
std::string long_matrix_market(int entries, int declared) {
  std::string text = "%%MatrixMarket matrix coordinate real symmetric\r\n" +
                     std::to_string(entries) + ' ' + std::to_string(entries) + ' ' +
                     std::to_string(declared) + "\r\n";
  for (int row = 1; row <= entries; ++row) {
    text += std::to_string(row) + " 1 " + std::to_string(row) + ".500000000000\r\n";
  }
  return text;
}

TEST_F(Formats, ALongMatrixMarketFileKeepsItsOrderAndItsLineNumbers) {
  constexpr int n = 400'000;
  std::string text = long_matrix_market(n, n);
  std::vector<double> expected{1.5};
  for (int row = 2; row <= n; ++row) expected.insert(expected.end(), 2, row + 0.5);
  const auto a = io::mmread(folder.write("a.mtx", text));
  EXPECT_TRUE(a.data().to_vector() == expected);
  EXPECT_EQ(a.row()(-2).item(), n - 1);
  EXPECT_EQ(a.col()(-1).item(), n - 1);

  // The first of two errors is the one to report.
  for (const char* value : {" 250000.5", " 390000.5"}) text[text.find(value) + 2] = 'x';
  EXPECT_ERROR(FormatError, "line 250002:", io::mmread(folder.write("a.mtx", text)));
  EXPECT_ERROR(FormatError,
               "line 300003: the file has 400000 entries, but its header declares 300000",
               io::mmread(folder.write("a.mtx", long_matrix_market(n, 300'000))));
}

TEST_F(Formats, InflationHasALimit) {
  const std::string comment(20 << 20, 'c');
  io::mmwrite(folder / "a.mtx.gz", counting(1), {.comment = comment});
  EXPECT_ERROR(FormatError, "limit of 16 MiB", io::load(folder / "a.mtx.gz"));
}

TEST_F(Formats, TheVectorObjectKeepsOneAxis) {
  io::mmwrite(folder / "a.mtx", counting(3), {.as_vector = true});
  EXPECT_TRUE(contains(contents_of(folder / "a.mtx"), "%%MatrixMarket vector array real general"));
  EXPECT_TRUE(same_array(io::load(folder / "a.mtx"), counting(3)));
}

TEST_F(Formats, NoSymmetryIsInferred) {
  const auto a = asarray({{5., -3.}, {3., 8.}});
  io::save(folder / "a.mtx", a);
  EXPECT_EQ(io::mminfo(folder / "a.mtx").symmetry, io::MmSymmetry::general);
  EXPECT_TRUE(same_array(io::load(folder / "a.mtx"), a));
}

TEST_F(Formats, TheLocaleHasNoEffect) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  io::save(folder / "a.txt", asarray({1234.5}));
  io::save(folder / "a.mtx", counting(1000, 0.5));
  EXPECT_TRUE(same_array(io::load(folder / "a.mtx"), counting({1000, 1}, 0.5)));
  std::locale::global(before);
  EXPECT_EQ(contents_of(folder / "a.txt"), "1234.5\n");
}

}  // namespace
