#include <chrono>
#include <thread>

#include "io/samples.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;

class Hdf5 : public testing::Test {
 protected:
  void TearDown() override { file.close(); }

  File reopened(Mode mode = Mode::read) {
    file.close();
    return File(path, mode);
  }

  template <class T>
  void expect_round_trip(const std::string& dtype, const std::vector<T>& values) {
    file.write(dtype, asarray(values));
    file.write(dtype + ".gz", asarray(values), {.gzip = 1, .shuffle = true});
    for (int step = 0; step < 2; ++step) file.append(dtype + ".steps", asarray(values));
    EXPECT_EQ(file.read<T>(dtype + ".steps", {1}).to_vector(), values);
    EXPECT_EQ(file.info(dtype).dtype, dtype);
    EXPECT_EQ(file.read<T>(dtype).to_vector(), values);
    EXPECT_EQ(file.read<T>(dtype + ".gz").to_vector(), values);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "a.h5";
  File file{path, Mode::write};
};

std::vector<io::WriteOptions> layouts(const Shape& chunks) {
  return {{}, {.chunks = chunks}, {.chunks = chunks, .gzip = 1, .shuffle = true}, {.gzip = 6}};
}

std::vector<Slice> random_slices(Random& random, const Shape& shape) {
  std::vector<Slice> slices;
  for (const std::int64_t extent : shape) {
    const std::int64_t low = random.integer(0, extent / 2);
    const std::int64_t high = random.integer(low, extent);
    const std::int64_t step = random.integer(0, 1) == 0 ? 1 : random.integer(2, 9);
    slices.push_back(random.integer(0, 3) == 0 ? slice(high, low, -step) : slice(low, high, step));
  }
  return slices;
}

TEST_F(Hdf5, EveryElementType) {
  expect_round_trip<bool>("bool", {true, false, true});
  expect_round_trip<std::int8_t>("int8", {-128, 127});
  expect_round_trip<std::uint8_t>("uint8", {0, 255});
  expect_round_trip<std::int16_t>("int16", {INT16_MIN, 1});
  expect_round_trip<std::uint16_t>("uint16", {UINT16_MAX, 1});
  expect_round_trip<std::int32_t>("int32", {INT32_MIN, 1});
  expect_round_trip<std::uint32_t>("uint32", {UINT32_MAX, 1});
  expect_round_trip<std::int64_t>("int64", {INT64_MIN, INT64_MAX});
  expect_round_trip<std::uint64_t>("uint64", {UINT64_MAX, 1});
  expect_round_trip<float16>("float16", {float16(0.1F), float16(-65504.F)});
  expect_round_trip<float>("float32", {0.1F, 1e-45F});
  expect_round_trip<double>("float64", {0.1, -infinity, 5e-324});
  expect_round_trip<std::complex<float>>("complex64", {{0.1F, -2}});
  expect_round_trip<Complex>("complex128", {{0.1, -2}, {3, 4}});
}

TEST_F(Hdf5, ViewsNumbersAndEmptyArrays) {
  file.write("view", counting({3, 4}).transpose()(slice(none, none, 2)));
  file.write("empty", empty<double>({4, 0}), {.gzip = 1});
  file.write("number", 2.5, {.gzip = 1});
  file.write("spread", counting(2).broadcast_to({2, 2}));
  const File again = reopened();
  EXPECT_TRUE(same_array(again.read("view"), asarray({{0., 4., 8.}, {2., 6., 10.}})));
  EXPECT_EQ(again.read("empty").shape(), Shape(4, 0));
  EXPECT_TRUE(same_array(again.read("number"), asarray(2.5)));
  EXPECT_TRUE(same_array(again.read("spread"), asarray({{0., 1.}, {0., 1.}})));
  EXPECT_EQ(again.read("view").device(), Device::current());
  EXPECT_EQ(again.read("view", Device::cpu()).device(), Device::cpu());
}

TEST_F(Hdf5, ConversionsKeepEveryValueOrFail) {
  file.write("small", asarray<std::int64_t>({-3, 100}));
  file.write("odd", asarray<std::int64_t>({1, (1LL << 53) + 1}));
  file.write("tenth", asarray({1.0, 0.1}));
  file.write("complex", asarray<Complex>({1, {0, 1}}));
  file.write("special", asarray({not_a_number, infinity}));
  EXPECT_EQ(file.read<std::int8_t>("small").to_vector(), (std::vector<std::int8_t>{-3, 100}));
  EXPECT_EQ(to_reference(file.read<Complex>("tenth")), (Vector{1, 0.1}));
  EXPECT_TRUE(std::isnan(file.read<float>("special")(0).item()));
  EXPECT_ERROR(FormatError, "uint64 cannot hold the int64 value -3",
               file.read<std::uint64_t>("small"));
  EXPECT_ERROR(FormatError, "9007199254740993", file.read("odd"));
  EXPECT_ERROR(FormatError, "value 0.1", file.read<float>("tenth"));
  EXPECT_ERROR(FormatError, "cannot hold", file.read("complex"));
  EXPECT_ERROR(FormatError, "cannot hold", file.read<int>("special"));

  const auto target = zeros<float>(2);
  EXPECT_ERROR(FormatError, "cannot hold", file.read_into("tenth", target));
  EXPECT_EQ(target.to_vector(), std::vector<float>(2, 0));
  EXPECT_ERROR(FormatError, "cannot hold", file.write_part("small", {}, asarray({1.0, 0.5})));
  EXPECT_EQ(file.read("small")(0).item(), -3);
}

TEST_F(Hdf5, RandomPartsMatchViewsInEveryLayout) {
  Random random;
  int number = 0;
  // The larger one takes several tiles, and so several threads.
  for (const Shape& shape : {Shape(7, 9, 11), Shape(13, 170, 150)}) {
    for (const auto& options : layouts({3, shape[1] / 4, shape[2] / 2 + 1})) {
      const std::string name = std::to_string(number++);
      SCOPED_TRACE(name);
      const Array<double> model = counting(shape);
      file.write(name, model, options);
      for (int trial = 0; trial < 8; ++trial) {
        auto s = random_slices(random, shape);
        ASSERT_TRUE(same_array(file.read(name, s), model(s[0], s[1], s[2])));
        s = random_slices(random, shape);
        const Array<double> part = model(s[0], s[1], s[2]);
        part.assign(counting(part.shape(), -1e6 * trial));
        file.write_part(name, s, part);
      }
      EXPECT_TRUE(same_array(file.read(name), model));
      EXPECT_TRUE(same_array(file.read(name, {-1, ellipsis, 2}), model(-1, ellipsis, 2)));
    }
  }
}

TEST_F(Hdf5, ArraysOfManyPinnedBlocks) {
  const Array<double> array = counting({3, 1'100'003}).transpose();
  int number = 0;
  for (const auto& options : layouts({600'000, 1})) {
    const std::string name = std::to_string(number++);
    file.write(name, array, options);
    EXPECT_TRUE(same_array(file.read(name), array));
    EXPECT_EQ(file.read<int>(name)(-1, -1).item(), 3'300'008);
  }
}

TEST_F(Hdf5, ReadsIntoAViewAndLeavesTheRest) {
  file.write("a", counting({2, 3}, 1));
  const auto target = zeros<double>({3, 4});
  file.read_into("a", target(slice(), slice(1, none, 2)).transpose());
  file.read_into("a", {1, 2}, target(0, 0));
  EXPECT_TRUE(same_array(target, asarray({{6., 1., 0., 4.}, {0., 2., 0., 5.}, {0., 3., 0., 6.}})));
  EXPECT_ERROR(ShapeError, "cannot read shape (2, 3)", file.read_into("a", target));
  EXPECT_ERROR(IndexError, "index 2 is out of range", file.read("a", {2}));
  EXPECT_ERROR(IndexError, "too many", file.read("a", {0, 0, 0}));
}

TEST_F(Hdf5, CreatedDatasetsStartAsZeros) {
  int number = 0;
  for (const auto& options : layouts({2, 2})) {
    const std::string name = std::to_string(number++);
    file.create<float>(name, {3, 2}, options);
    EXPECT_TRUE(same_array(file.read(name), zeros<double>({3, 2})));
    file.write_part(name, {2}, 7);
    EXPECT_TRUE(same_array(file.read(name), asarray({{0., 0.}, {0., 0.}, {7., 7.}})));
  }
}

TEST_F(Hdf5, AppendsResizesAndRemovesAcrossRuns) {
  const Array<double> steps = counting({5, 2, 3});
  for (int step = 0; step < 4; ++step) {
    file.append("plain", steps(step));
    file.append("packed", steps(step), {.gzip = 1});
    file.append("t", 0.5 * step);
  }
  file.write("fixed", steps);
  File again = reopened(Mode::append);
  for (const char* name : {"plain", "packed"}) {
    again.resize(name, 2);
    for (int step = 2; step < 5; ++step) again.append(name, steps(step));
  }
  again.resize("t", 2);
  again.resize("t", 3);
  EXPECT_ERROR(ShapeError, "cannot append a step of shape (3,)",
               again.append("plain", steps(0, 0)));
  EXPECT_ERROR(ValueError, "appendable", again.append("fixed", steps(0)));
  again.remove("fixed");
  EXPECT_ERROR(io::NotFoundError, "has no 'fixed'", again.remove("fixed"));
  again.close();
  EXPECT_EQ(names_of(io::list(path)), (Names{"packed", "plain", "t"}));
  EXPECT_TRUE(same_array(File(path).read("plain"), steps));
  EXPECT_TRUE(same_array(File(path).read("packed"), steps));
  EXPECT_TRUE(same_array(File(path).read("t"), asarray({0., 0.5, 0.})));
}

TEST_F(Hdf5, BlocksCoverADatasetLargerThanTheDevicesMemory) {
  const Array<double> whole = counting({9, 50, 1000}).to(Device::cpu());
  int number = 0;
  for (const auto& options : layouts({2, 16, 1000})) {
    const std::string name = std::to_string(number++);
    file.write(name, whole, options);
    for (const std::size_t bytes : {300'000, 1'000'000}) {
      const auto pieced = zeros<double>(whole.shape(), Device::cpu());
      std::int64_t elements = 0;
      const AllocatorProbe probe;
      const auto visit = [&](const Array<double>& block, const Shape& start) {
        EXPECT_LE(block.nbytes(), bytes);
        EXPECT_EQ(probe.live_blocks(), 1);
        const auto along = [&](int axis) {
          return slice(start[axis], start[axis] + block.shape(axis));
        };
        pieced(along(0), along(1), along(2)).assign(block.to(Device::cpu()));
        elements += block.size();
      };
      file.for_each_block(name, visit, {.max_bytes = bytes});
      EXPECT_EQ(elements, whole.size());
      EXPECT_TRUE(same_array(pieced, whole));
    }
  }
}

TEST_F(Hdf5, AttributesOfEveryKind) {
  file.write("g/u", 1.0);
  file.set_attribute("/", "title", "old");
  file.set_attribute("/", "title", "Wärme <1>");
  file.set_attribute("g", "step", "unknown");
  file.set_attribute("g", "step", 7);
  file.set_attribute("g/u", "axes", Names{"x", ""});
  file.set_attribute("g/u", "long", std::vector<double>(20'000, 0.1));
  const File again = reopened();
  EXPECT_EQ(again.attribute<std::string>("/", "title"), "Wärme <1>");
  EXPECT_EQ(again.attribute<double>("g", "step"), 7);
  EXPECT_EQ(again.attribute<Names>("g/u", "axes"), (Names{"x", ""}));
  EXPECT_EQ(again.attribute<std::vector<double>>("g/u", "long"), std::vector<double>(20'000, 0.1));
  EXPECT_EQ(again.attributes("/"), Names{"title"});
  EXPECT_ERROR(FormatError, "has 20000 values", again.attribute<double>("g/u", "long"));
  EXPECT_ERROR(FormatError, "is not a number", again.attribute<double>("/", "title"));
  EXPECT_ERROR(io::NotFoundError, "it has 'step'", again.attribute<double>("g", "time"));
}

TEST_F(Hdf5, SetsOfArraysAndMatricesAreListedAndLoaded) {
  const Matrix a = tridiagonal(5, -1, 2, -3);
  file.write_all({{"run/A", to_device<float, std::int64_t>(a)}, {"run/u", counting(3)}, {"n", 4}},
                 {.gzip = 1});
  file.create_group("spare");
  const File again = reopened();
  EXPECT_EQ(names_of(again.list()), (Names{"n", "run", "run/A", "run/u", "spare"}));
  const io::Entry entry = again.info("/run//A");
  EXPECT_EQ(entry.kind, io::EntryKind::sparse);
  EXPECT_EQ(entry.shape, Shape(5, 5));
  EXPECT_EQ(entry.nnz, 13);
  EXPECT_EQ(again.info("run/u").storage, "chunks (3,), gzip");
  EXPECT_EQ(again.attribute<int>("run/A", "cusk-format-version"), 1);
  EXPECT_TRUE(same_matrix(to_reference(again.read_csr<Complex>("run/A")), a));
  EXPECT_EQ(to_reference(again.read("run/A")), reference::to_dense(a));
  const io::Bundle run = again.read_all("run");
  EXPECT_EQ(run.names(), (Names{"A", "u"}));
  EXPECT_TRUE(same_matrix(to_reference(run.csr("A")), a));
  EXPECT_TRUE(same_array(run.array("u"), counting(3)));
}

TEST_F(Hdf5, DamagedOrNewerMatricesAreRefused) {
  for (const char* name : {"newer", "wild"}) file.write(name, to_device<double>(tridiagonal(3)));
  file.set_attribute("newer", "cusk-format-version", 2);
  file.write_part("wild/indices", {1}, 3);
  EXPECT_ERROR(FormatError, "version 2, and this cusk reads up to 1", file.read_csr("newer"));
  EXPECT_ERROR(FormatError, "is not a valid sparse matrix", file.read_csr("wild"));
  EXPECT_EQ(file.list().at(0).dtype, "unreadable");
  EXPECT_ERROR(FormatError, "version 2", file.read_all());
}

TEST_F(Hdf5, MisuseIsNamedAndHarmsNothing) {
  file.write("g/u", 1.0);
  EXPECT_ERROR(ValueError, "the name is taken", file.write("g/u", 2.0));
  EXPECT_ERROR(ValueError, "is not a group", file.write("g/u/v", 2.0));
  EXPECT_ERROR(ValueError, "gzip must be from 0 to 9", file.write("z", 2.0, {.gzip = 10}));
  EXPECT_ERROR(ShapeError, "chunks need 1", file.write("z", counting(4), {.chunks = Shape(2, 2)}));
  std::string deep;
  for (int level = 0; level < 70; ++level) deep += "d/";
  EXPECT_ERROR(ValueError, "limit of 64", file.write(deep, 2.0));
  File again = reopened();
  EXPECT_EQ(names_of(again.list()), (Names{"g", "g/u"}));
  EXPECT_ERROR(ValueError, "opened with Mode::read", again.write("z", 2.0));
  EXPECT_ERROR(ValueError, "the file is closed", file.read("g/u"));
}

TEST_F(Hdf5, BadFilesAreNamedWithNothingOnStandardError) {
  file.write("g/u", counting(50'000), {.gzip = 1});
  const File again = reopened();
  std::string bytes = contents_of(path);
  testing::internal::CaptureStderr();
  EXPECT_ERROR(io::NotFoundError, "has no 'v'; it holds 'u'", again.read("g/v"));
  EXPECT_ERROR(FormatError, "is a group, not an array", again.read("g"));
  EXPECT_ERROR(io::FileError, "No such file", File(folder / "gone.h5"));
  EXPECT_ERROR(io::FileError, "No such file", File(folder / "no/a.h5", Mode::write));
  EXPECT_ERROR(FormatError, "is not an HDF5 file", File(folder.write("text.h5", "1\n")));
  EXPECT_ERROR(FormatError, "truncated", File(folder.write("cut.h5", bytes.substr(0, 9000))));
  bytes.replace(bytes.size() / 2, 8, "damaged!");
  EXPECT_ERROR(FormatError, "damaged", File(folder.write("bad.h5", bytes)).read("g/u"));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Hdf5, MoreThanTheDeviceHasIsATypedError) {
  file.create("vast", {1 << 25, 1 << 25}, {.gzip = 1});
  const File again = reopened();
  testing::internal::CaptureStderr();
  EXPECT_THROW(again.read("vast"), OutOfMemoryError);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Hdf5, ASavedArrayDoesNotDependOnWhenItWasWritten) {
  io::save(folder / "early.h5", counting(5));
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  io::save(folder / "late.h5", counting(5));
  EXPECT_EQ(contents_of(folder / "early.h5"), contents_of(folder / "late.h5"));
}

TEST_F(Hdf5, ProgressIsReportedAndCanEndATransfer) {
  file.write("u", counting(2'000'000));
  std::vector<double> fractions;
  {
    const io::ProgressScope scope([&](double done) { fractions.push_back(done); });
    file.read("u");
  }
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
  const io::ProgressScope scope([](double) { throw ValueError("enough"); });
  EXPECT_ERROR(ValueError, "enough", file.read("u"));
}

}  // namespace
