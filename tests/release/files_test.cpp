// Reads what release 0.1 wrote.

#include "support/files.hpp"

#include <limits>

#include <cusk/io.hpp>

#include "release/values.hpp"

namespace {

namespace fs = std::filesystem;
using namespace cusk;
using namespace std::complex_literals;
using release::holds;

fs::path kept(const char* name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / "../release_files/0.1" / name;
}

void expect_table(const Array<double>& table) {
  EXPECT_EQ(table.shape(), Shape(3, 2));
  EXPECT_TRUE(holds(table, {0.1, -2, 1e300, 5e-324, 1.0 / 3, 6}, 0));
}

void expect_matrix(const sparse::Csr<double>& a) {
  EXPECT_EQ(a.shape(), Shape(3, 4));
  EXPECT_TRUE(holds(a.indptr(), {0, 2, 2, 4}));
  EXPECT_TRUE(holds(a.indices(), {0, 3, 1, 2}));
  EXPECT_TRUE(holds(a.data(), {0.1, -2, 0, 1.0 / 3}, 0));
}

template <class T>
void expect_extremes(const char* file, const char* type) {
  using Limits = std::numeric_limits<T>;
  EXPECT_EQ(io::info(kept(file), type).dtype, type);
  EXPECT_EQ(io::load<T>(kept(file), {.name = type}).to_vector(),
            (std::vector<T>{Limits::lowest(), Limits::max()}));
}

TEST(Files, OneArray) {
  for (const char* name : {"table.h5", "table.npy", "table.npz", "table.mtx", "table.txt",
                           "table.csv", "table.tsv", "table.csv.gz", "table.txt.bz2"}) {
    SCOPED_TRACE(name);
    expect_table(io::load(kept(name)));
  }
  EXPECT_TRUE(holds(io::mmread_array(kept("vector.mtx")), {0.1, -2}, 0));
}

TEST(Files, OneMatrix) {
  for (const char* name :
       {"matrix.h5", "matrix.npz", "matrix.mtx", "matrix.mtx.gz", "matrix.mtx.bz2"}) {
    SCOPED_TRACE(name);
    expect_matrix(io::load_csr(kept(name)));
  }
  EXPECT_TRUE(holds(io::mmread_array<std::complex<double>>(kept("hermitian.mtx")),
                    {1, 2.0 + 3i, 2.0 - 3i, 4}, 0));
}

TEST(Files, EveryTypeUnderAName) {
  for (const char* file : {"types.h5", "types.npz", "types-compressed.npz"}) {
    SCOPED_TRACE(file);
    expect_extremes<bool>(file, "bool");
    expect_extremes<std::int8_t>(file, "int8");
    expect_extremes<std::uint8_t>(file, "uint8");
    expect_extremes<std::int16_t>(file, "int16");
    expect_extremes<std::uint16_t>(file, "uint16");
    expect_extremes<std::int32_t>(file, "int32");
    expect_extremes<std::uint32_t>(file, "uint32");
    expect_extremes<std::int64_t>(file, "int64");
    expect_extremes<std::uint64_t>(file, "uint64");
    expect_extremes<float>(file, "float32");
    expect_extremes<double>(file, "float64");
    const io::Bundle all = io::load_all(kept(file));
    EXPECT_EQ(all.names().size(), 17U);
    EXPECT_TRUE(holds(all.array<float16>("float16"), {-65504, 0.5}, 0));
    EXPECT_TRUE(holds(all.array<std::complex<float>>("complex64"), {1.0 - 2i}, 0));
    EXPECT_TRUE(holds(all.array<std::complex<double>>("complex128"), {0.1 + 2i}, 0));
    EXPECT_EQ(all.array("number").shape(), Shape());
    expect_matrix(all.csr("A"));
    expect_matrix(all.csr("nested/wide"));
  }
}

TEST(Files, ARunGoesOn) {
  const support::ScratchFolder folder;
  fs::copy_file(kept("run.h5"), folder / "run.h5");
  fs::permissions(folder / "run.h5", fs::perms::owner_write, fs::perm_options::add);
  io::File file(folder / "run.h5", io::Mode::append);
  expect_table(file.read("fields/packed"));
  EXPECT_EQ(file.attribute<std::string>("/", "title"), "Wärme");
  EXPECT_EQ(file.attribute<int>("u", "step"), 2);
  EXPECT_EQ(file.attribute<std::vector<double>>("u", "box"), (std::vector{0.1, 2.0}));
  EXPECT_EQ(file.attribute<std::vector<std::string>>("u", "axes").at(1), "x");
  file.append("u", full(2, 3.0));
  EXPECT_TRUE(holds(file.read("u"), {1, 1, 2, 2, 3, 3}));
  file.close();
}

// Its writer was killed when the second step was in the journal, and nowhere else.
TEST(Files, AJournalIsReadAndCompleted) {
  const support::ScratchFolder folder;
  const std::string bytes = support::contents_of(kept("killed.h5"));
  ASSERT_TRUE(bytes.ends_with("cuskjnl1"));
  const fs::path path = folder.write("killed.h5", bytes);
  EXPECT_TRUE(holds(io::load(path), {1, 1, 2, 2}));
  io::File(path, io::Mode::append).close();
  EXPECT_FALSE(support::contents_of(path).ends_with("cuskjnl1"));
  EXPECT_TRUE(holds(io::load(path), {1, 1, 2, 2}));
}

}  // namespace
