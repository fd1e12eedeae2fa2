// Files that are damaged, or that are small and claim to be huge.

#include <hdf5.h>

#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

class Damage : public testing::Test {
 protected:
  std::filesystem::path coordinates(const std::string& rest) const {
    return folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n" + rest);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "a.h5";
};

TEST_F(Damage, EachBitOfAStringHeapIsHarmlessOrRefused) {
  const Matrix a = tridiagonal(3, -1, 2, -3);
  io::save(path, to_device<double>(a));
  const std::string whole = contents_of(path);
  const std::size_t heap = whole.find("GCOL");
  ASSERT_NE(heap, std::string::npos);
  constexpr std::size_t used_bytes = 96;
  int refused = 0;
  for (std::size_t bit = 0; bit < 8 * used_bytes; ++bit) {
    std::string bytes = whole;
    bytes[heap + bit / 8] = static_cast<char>(bytes[heap + bit / 8] ^ 1 << bit % 8);
    try {
      EXPECT_TRUE(same_matrix(to_reference(io::load_csr(folder.write("b.h5", bytes))), a)) << bit;
    } catch (const FormatError&) {
      ++refused;
    }
  }
  // At least the sizes of the heap, its two strings and its free space.
  EXPECT_GT(refused, 4 * 60);
}

TEST_F(Damage, AChunkOfAnotherSizeInItsIndexIsRefused) {
  File file(path, Mode::write);
  file.write("u", counting(512), {.chunks = Shape(256)});
  file.close();
  const std::string whole = contents_of(path);
  // After the node's header of 24 bytes comes the first chunk's size, 0x800.
  const std::size_t size = whole.find("TREE") + 24;
  ASSERT_EQ(whole.at(size + 1), 8);
  for (const char changed : {'\4', '\x0c'}) {
    std::string bytes = whole;
    bytes[size + 1] = changed;
    EXPECT_ERROR(FormatError, "a chunk the wrong size", io::load(folder.write("b.h5", bytes)));
  }
}

// Such a save would copy the rest of the file, and the library crashes if a copy fails.
TEST_F(Damage, ALargeSaveSucceedsBesideADamagedIndexOfChunks) {
  const auto u = counting(550'000);
  File file(path, Mode::write);
  file.write("other", counting(512), {.chunks = Shape(256), .gzip = 1});
  file.write("u", zeros<double>(u.shape()));
  file.close();
  const std::string whole = contents_of(path);
  // The node's signature, its number of chunks, and the first one's size and address.
  for (const std::size_t at : {0, 7, 27, 52}) {
    std::string bytes = whole;
    bytes.at(whole.find("TREE") + at) ^= 0x40;
    io::save(folder.write("b.h5", bytes), u, {.name = "u"});
    EXPECT_TRUE(same_array(io::load(folder / "b.h5", {.name = "u"}), u)) << at;
  }
}

TEST_F(Damage, AttributesAreNotListedIfOneCannotBeDecoded) {
  // The library's default format has no checksums.
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t scalar = H5Screate(H5S_SCALAR);
  for (const char* name : {"one", "two", "three", "victim"}) {
    H5Aclose(H5Acreate2(file, name, H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT));
  }
  H5Sclose(scalar);
  ASSERT_GE(H5Fclose(file), 0);
  std::string bytes = contents_of(path);
  bytes.at(bytes.find("victim") - 8) = 5;  // Its version.
  const File whole(path);
  const File damaged(folder.write("b.h5", bytes));
  // A list that fails midway would free the attributes of the list before it once more.
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(whole.attributes("/").size(), 4U);
    EXPECT_ERROR(FormatError, "bad version number for attribute", damaged.attributes("/"));
  }
}

TEST_F(Damage, AWriterChecksOldTextAndReadsNewText) {
  File file(path, Mode::write);
  file.set_attribute("/", "title", "first");
  EXPECT_EQ(file.attribute<std::string>("/", "title"), "first");
  file.close();
  std::string bytes = contents_of(path);
  file = File(path, Mode::append);
  file.set_attribute("/", "more", std::string(5000, 'x'));
  EXPECT_EQ(file.attribute<std::string>("/", "more").size(), 5000U);
  file.close();

  // The string's index in its heap.
  bytes[bytes.find("GCOL") + 16] = 3;
  file = File(folder.write("b.h5", bytes), Mode::append);
  EXPECT_ERROR(FormatError, "lacks a string of 5 bytes", file.attribute<std::string>("/", "title"));
}

TEST_F(Damage, DatasetsThatWereNeverWrittenHaveALimit) {
  File file(path, Mode::write);
  file.create("wide", {6000, 6000}, {.gzip = 1});
  file.create("fine", Shape(1 << 20), {.chunks = Shape(1)});
  file.create<std::int8_t>("bytes", Shape(40'000'000), {.gzip = 1});
  for (const char* name : {"set/a", "set/b"}) file.create(name, {4500, 4500}, {.gzip = 1});
  file.close();
  for (const char* name : {"wide", "fine", "bytes"}) {
    EXPECT_ERROR(FormatError, "set allow_huge", io::load(path, {.name = name})) << name;
  }
  EXPECT_ERROR(FormatError, "as a matrix", io::load_csr(path, {.name = "set/a"}));
  EXPECT_ERROR(FormatError, "set allow_huge", io::load_all(path, {.name = "set"}));
  EXPECT_ERROR(FormatError, "set allow_huge",
               File(path).for_each_block("fine", [](const Array<double>&, const Shape&) {}));
  EXPECT_TRUE(same_array(File(path).read("wide", {7, slice(3)}), zeros<double>(3)));
  EXPECT_EQ(io::load(path, {.name = "wide", .allow_huge = true})(-1, -1).item(), 0);
}

TEST_F(Damage, AShapeThatNoEntriesPayForHasALimit) {
  const auto tall = coordinates("40000000 2 1\n1 1 1\n");
  EXPECT_ERROR(FormatError, "with its 40000000 rows", io::load_csr(tall));
  EXPECT_ERROR(FormatError, "with its 40000000 rows", io::load_all(tall));
  EXPECT_EQ(io::mmread(tall).nnz(), 1);
  EXPECT_EQ(io::load_csr(tall, {.allow_huge = true}).shape(0), 40'000'000);

  const auto square = coordinates("16000 16000 1\n1 1 1\n");
  EXPECT_EQ(io::load_csr(square).nnz(), 1);
  EXPECT_ERROR(FormatError, "as a dense array", io::load(square));
  EXPECT_ERROR(FormatError, "as a dense array", io::mmread_array(square));
  EXPECT_ERROR(FormatError, "with its 900000000 rows",
               io::load_csr(folder.write("a.txt", "900000000 1 1\n"), {.triplets = true}));
}

TEST_F(Damage, NoMemberOfAnNpzLeadsOutOfItsFolder) {
  for (const char* name : {"../../up", "a/../../up", "..", "..\\up", "\\up", "C:/up", "C:\\up"}) {
    EXPECT_ERROR(ValueError, "outside the folder", io::savez(folder / "a.npz", {{name, 1}}))
        << name;
  }
  EXPECT_EQ(files_in(folder), 0);
  io::savez(folder / "a.npz", {{"/a..b/..c", 1}, {"t:0", 2}});
  EXPECT_EQ(names_of(io::list(folder / "a.npz")), (Names{"a..b/..c", "t:0"}));
}

}  // namespace
