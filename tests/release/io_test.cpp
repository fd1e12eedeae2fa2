#include <cusk/io.hpp>

#include "release/values.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using release::holds;

TEST(Io, AFileThroughARestart) {
  const support::ScratchFolder folder;
  const auto u = asarray<double>({{1, 2}, {3, 4}});
  io::File file(folder / "run.h5", io::Mode::write);
  file.write("fields/u", u, {.chunks = Shape(1, 2), .gzip = 4, .shuffle = true});
  file.write_all({{"A", sparse::eye(2)}, {"dt", 0.5}});
  file.set_attribute("fields/u", "units", "K");
  file.append("t", 1.0);
  file.append_async("t", 2.0).wait();
  file.close();

  file = io::File(folder / "run.h5", io::Mode::append);
  file.resize("t", 1);
  file.write_part("fields/u", {0, slice()}, 9.0);
  file.remove("dt");
  file.flush();
  EXPECT_TRUE(holds(file.read<float>("fields/u", {slice(), 1}), {9, 4}));
  EXPECT_TRUE(holds(file.read_all().array("t"), {1}));
  EXPECT_EQ(file.read_csr<double>("A").nnz(), 2);
  EXPECT_EQ(file.attribute<std::string>("fields/u", "units"), "K");
  EXPECT_EQ(file.info("A").kind, io::EntryKind::sparse);
  EXPECT_FALSE(file.contains("dt"));
  EXPECT_THROW(file.read("dt"), io::NotFoundError);
  file.close();
}

TEST(Io, LoadAndSave) {
  const support::ScratchFolder folder;
  const auto x = asarray<double>({0.1, 2});
  for (const char* name : {"x.h5", "x.npy", "x.npz", "x.mtx", "x.txt", "x.csv"}) {
    io::save(folder / name, x);
    EXPECT_EQ(io::format_of(folder / name), io::format_for(name));
    EXPECT_TRUE(holds(io::load(folder / name, {.device = Device::cpu()}), {0.1, 2}, 0));
    EXPECT_THROW(io::load<int>(folder / name), io::FormatError);
  }
  io::save_all(folder / "all.npz", {{"x", x}, {"A", sparse::eye(3)}}, {.compressed = true});
  EXPECT_EQ(io::list(folder / "all.npz").size(), 2U);
  EXPECT_EQ(io::load_csr(folder / "all.npz", {.name = "A"}).nnz(), 3);

  io::mmwrite(folder / "A.mtx", sparse::eye(3), {.symmetry = io::MmSymmetry::symmetric});
  EXPECT_EQ(io::mminfo(folder / "A.mtx").format, io::MmFormat::coordinate);
  EXPECT_TRUE(holds(io::mmread(folder / "A.mtx").col(), {0, 1, 2}));
  EXPECT_THROW(io::mmread_array(folder / "none.mtx"), io::FileError);
}

}  // namespace
