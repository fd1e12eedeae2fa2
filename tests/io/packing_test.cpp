// netCDF's scale_factor, add_offset, _FillValue, missing_value and _Unsigned.

#include <cmath>

#include "io/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

class Packing : public testing::Test {
 protected:
  void write_temperatures(const std::string& name, const io::WriteOptions& options = {}) {
    file.write(name, asarray<std::int16_t>({100, 200, -32767}), options);
    file.set_attribute(name, "scale_factor", 0.01);
    file.set_attribute(name, "add_offset", 273.15);
    file.set_attribute(name, "_FillValue", std::int16_t{-32767});
    file.set_attribute(name, "units", "K");
  }

  // With -1 for each NaN, so that vectors can be compared.
  template <class T>
  static std::vector<T> marked(const Array<T>& array) {
    std::vector<T> values = array.to_vector();
    std::ranges::replace_if(
        values, [](T value) { return std::isnan(value); }, T(-1));
    return values;
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "a.h5";
  File file{path, Mode::write};
  std::vector<double> kelvins{100 * 0.01 + 273.15, 200 * 0.01 + 273.15, -1};
};

TEST_F(Packing, EveryWayOfReadingUnpacks) {
  write_temperatures("plain");
  write_temperatures("chunked", {.chunks = Shape(2), .gzip = 1});
  file.close();
  const File again(path);
  for (const char* name : {"plain", "chunked"}) {
    SCOPED_TRACE(name);
    EXPECT_EQ(again.info(name).dtype, "float64");
    EXPECT_EQ(marked(io::load(path, {.name = name})), kelvins);
    EXPECT_EQ(marked(io::load_all(path).array(name)), kelvins);
    EXPECT_EQ(marked(again.read<float>(name)), (std::vector{274.15F, 275.15F, -1.0F}));
    EXPECT_EQ(again.read(name, {1}).item(), kelvins[1]);
    const auto target = zeros<double>(3);
    again.read_into(name, target);
    EXPECT_EQ(marked(target), kelvins);
    again.for_each_block(name, [&](const Array<double>& block, const Shape& /*start*/) {
      EXPECT_EQ(marked(block), kelvins);
    });
  }
}

TEST_F(Packing, AttributesShowOnlyWhereTheyAreNotApplied) {
  write_temperatures("T");
  file.close();
  EXPECT_EQ(File(path).attributes("T"), Names{"units"});
  EXPECT_ERROR(io::NotFoundError, "is hidden, because reading applies it",
               File(path).attribute<double>("T", "scale_factor"));
  const std::vector<int> stored{100, 200, -32767};
  EXPECT_EQ(io::load<int>(path, {.unpack = false}).to_vector(), stored);
  for (const Mode mode : {Mode::read, Mode::append}) {
    const File raw(path, mode, {.unpack = mode == Mode::append});
    EXPECT_EQ(raw.read<int>("T").to_vector(), stored);
    EXPECT_EQ(raw.attribute<double>("T", "scale_factor"), 0.01);
  }
}

TEST_F(Packing, TypesAreThoseOfXarray) {
  file.write("unsigned", asarray<std::int16_t>({-2, -1}));
  file.set_attribute("unsigned", "_Unsigned", "true");
  file.set_attribute("unsigned", "_FillValue", std::int16_t{-1});
  file.set_attribute("unsigned", "scale_factor", 0.1F);
  file.write("masked", asarray<float>({1.5F, 1e20F, -9}));
  file.set_attribute("masked", "missing_value", std::vector{1e20, -9.0});
  const std::int64_t odd = (1LL << 53) + 1;
  file.write("ids", asarray<std::int64_t>({odd, -1}));
  file.set_attribute("ids", "_FillValue", std::int64_t{-1});
  file.close();
  const File again(path);
  EXPECT_EQ(again.info("unsigned").dtype, "float32");
  EXPECT_EQ(marked(again.read("unsigned")), (std::vector<double>{65534 * 0.1F, -1}));
  EXPECT_EQ(again.info("masked").dtype, "float32");
  EXPECT_EQ(marked(again.read("masked")), (std::vector<double>{1.5, -1, -1}));
  EXPECT_EQ(again.read<std::int64_t>("ids", {0}).item(), odd);
  EXPECT_ERROR(FormatError, "has missing values", again.read<std::int64_t>("ids"));
}

TEST_F(Packing, ALoneScaleFactorOnRealsIsPackingOnlyInNetcdf) {
  file.write("density", asarray({2.0}));
  file.set_attribute("density", "scale_factor", 0.5);
  file.close();
  EXPECT_EQ(io::load(path).item(), 2);
  EXPECT_EQ(File(path).attribute<double>("density", "scale_factor"), 0.5);
  EXPECT_EQ(io::load(folder.write("a.nc", contents_of(path))).item(), 1);
}

}  // namespace
