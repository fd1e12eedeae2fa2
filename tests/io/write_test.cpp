#include <cstring>

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cusk/io.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace {

using namespace cusk;
using namespace support;
using io::MmField;
using io::MmSymmetry;
namespace fs = std::filesystem;

template <class T>
class RoundTrip : public testing::Test {};
TYPED_TEST_SUITE(RoundTrip, Scalars, );

TYPED_TEST(RoundTrip, ValuesKeepEveryBit) {
  using T = TypeParam;
  using Limits = std::numeric_limits<detail::Real<T>>;
  Vector values = Random().vector(494);
  values.insert(values.end(), {Limits::max(), Limits::denorm_min(), -0.0, infinity, not_a_number,
                               Complex(1e-30, -1e30)});
  const auto array = to_device<T>(values).reshape({20, 25}).transpose();
  const auto row = to_device<T>(from_dense(500, Vector(500, 1)));
  row.data().assign(array.reshape(-1));

  const ScratchFolder folder;
  io::mmwrite(folder / "dense.mtx", array);
  io::mmwrite(folder / "sparse.mtx", row);
  const auto dense = io::mmread_array<T>(folder / "dense.mtx");
  ASSERT_EQ(dense.shape(), array.shape());
  for (const auto& read : {dense, io::mmread<T>(folder / "sparse.mtx").to_csr().data()}) {
    ASSERT_EQ(read.size(), array.size());
    EXPECT_EQ(std::memcmp(read.to_vector().data(), array.to_vector().data(), array.nbytes()), 0);
  }
}

TEST(Write, EverySymmetryIsCheckedAndReadsBack) {
  const ScratchFolder folder;
  const fs::path path = folder / "a.mtx";
  const Complex z(2, 3);
  const std::vector<std::pair<MmSymmetry, Vector>> cases{
      {MmSymmetry::symmetric, {z, z, z, 4}},
      {MmSymmetry::skew_symmetric, {0, z, -z, 0}},
      {MmSymmetry::hermitian, {1, z, std::conj(z), 4}}};
  for (const auto& test : cases) {
    const auto check = [&](const auto& matrix) {
      for (const auto& asked : cases) {
        if (asked.first != test.first) {
          EXPECT_ERROR(ValueError, "write it as general",
                       io::mmwrite(path, matrix, {.symmetry = asked.first}));
        }
      }
      io::mmwrite(path, matrix, {.symmetry = test.first});
      EXPECT_EQ(io::mminfo(path).symmetry, test.first);
      EXPECT_EQ(reference::to_dense(reference::read_matrix_market(path)), test.second);
    };
    check(to_device<Complex>(from_dense(2, test.second)));
    check(to_device<Complex>(test.second).reshape({2, 2}));
  }
}

TEST(Write, SkewSymmetryNeedsAZeroDiagonal) {
  const ScratchFolder folder;
  const auto a = asarray<double>({5, -3, 3, 8}).reshape({2, 2});
  EXPECT_ERROR(ValueError, "(0, 0)",
               io::mmwrite(folder / "a.mtx", a, {.symmetry = MmSymmetry::skew_symmetric}));
  io::mmwrite(folder / "a.mtx", a);
  EXPECT_EQ(contents_of(folder / "a.mtx"),
            "%%MatrixMarket matrix array real general\n2 2\n5\n3\n-3\n8\n");
}

TEST(Write, EveryField) {
  const ScratchFolder folder;
  const auto written = [&](const auto& matrix, const io::MmWriteOptions& options) {
    io::mmwrite(folder / "a.mtx", matrix, options);
    return contents_of(folder / "a.mtx").substr(std::strlen("%%MatrixMarket matrix "));
  };
  const auto a = to_device<double>(from_dense(2, {0, 1e17}));
  EXPECT_EQ(written(a, {.field = MmField::integer}),
            "coordinate integer general\n1 2 1\n1 2 100000000000000000\n");
  EXPECT_EQ(written(a, {.field = MmField::complex}),
            "coordinate complex general\n1 2 1\n1 2 1e+17 0\n");
  EXPECT_EQ(written(a, {.comment = "one\n2 2 2", .field = MmField::pattern}),
            "coordinate pattern general\n%one\n%2 2 2\n1 2 1\n1 2\n");
  EXPECT_EQ(written(asarray<std::int64_t>({INT64_MAX}), {}),
            "array integer general\n1 1\n9223372036854775807\n");
  EXPECT_ERROR(ValueError, "field integer", written(asarray({0.5}), {.field = MmField::integer}));
  EXPECT_ERROR(ValueError, "field real",
               written(asarray({Complex(1, 1)}), {.field = MmField::real}));
  EXPECT_ERROR(ValueError, "pattern", written(asarray({0.5}), {.field = MmField::pattern}));
  EXPECT_ERROR(ShapeError, "(1, 1, 1)", written(ones<double>({1, 1, 1}), {}));
}

TEST(Write, AFailureLeavesTheOldFileAndNoOther) {
  const ScratchFolder folder;
  const fs::path path = folder.write("a.mtx", "precious");
  EXPECT_ERROR(ValueError, "(1, 0)",
               io::mmwrite(path, asarray({1.0, 0.5}), {.field = MmField::integer}));
  EXPECT_ERROR(io::FileError, "No such file",
               io::mmwrite(folder / "missing/a.mtx", ones<double>(1)));
  EXPECT_ERROR(io::FileError, "not a regular file", io::mmwrite(folder.path(), ones<double>(1)));
  EXPECT_EQ(contents_of(path), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Write, KeepsLinksAndPermissions) {
  const ScratchFolder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  const fs::path target = folder.write("target.mtx", "");
  fs::permissions(target, owner_only);
  fs::create_symlink(target, folder / "link.mtx");
  io::mmwrite(folder / "link.mtx", asarray({2.0}));
  EXPECT_EQ(io::mmread_array(target).item(), 2);
  EXPECT_EQ(fs::status(target).permissions(), owner_only);
}

TEST(Write, CreatesTheMissingTargetOfALink) {
  const ScratchFolder folder;
  fs::create_directory(folder / "far");
  for (const std::string name : {"a.npy", "a.txt", "a.mtx", "a.npz", "a.h5"}) {
    fs::create_symlink("far/link", folder / name);
    fs::create_symlink(name, folder / "far/link");
    io::save(folder / name, asarray({2.0}));
    EXPECT_TRUE(fs::is_symlink(folder / name));
    EXPECT_EQ(io::load(folder / "far" / name).item(), 2);
    fs::remove(folder / "far/link");
  }
  fs::create_symlink("series.h5", folder / "link.h5");
  io::File(folder / "link.h5", io::Mode::append).append("t", 3.0);
  EXPECT_EQ(io::load(folder / "series.h5").item(), 3);
  fs::create_symlink("loop.npy", folder / "loop.npy");
  EXPECT_ERROR(io::FileError, "symbolic links", io::save(folder / "loop.npy", 1.0));
}

TEST(Write, KeepsTheGroup) {
  std::vector<gid_t> groups(getgroups(0, nullptr));
  groups.resize(getgroups(static_cast<int>(groups.size()), groups.data()));
  if (geteuid() == 0) groups.push_back(getegid() + 1);
  std::erase(groups, getegid());
  const ScratchFolder folder;
  for (const char* name : {"a.npy", "a.txt", "a.npz", "a.h5"}) {
    const fs::path path = folder.write(name, "");
    if (groups.empty() || chown(path.c_str(), geteuid(), groups[0]) != 0) {
      GTEST_SKIP() << "this needs a second group";
    }
    chmod(path.c_str(), 0660);
    io::save(path, asarray({2.0}));
    struct stat status {};
    stat(path.c_str(), &status);
    EXPECT_EQ(status.st_gid, groups[0]) << name;
    EXPECT_EQ(status.st_mode & ALLPERMS, 0660) << name;
  }
}

TEST(Write, KeepsExtendedAttributes) {
  const ScratchFolder folder;
  const fs::path path = folder / "a.h5";
  const auto large = zeros<double>(1 << 20);
  io::save(path, large, {.name = "u"});
  if (setxattr(path.c_str(), "user.run", "7", 1, 0) != 0) {
    GTEST_SKIP() << "this file system has no extended attributes";
  }
  io::save(path, large, {.name = "u"});
  char run = 0;
  EXPECT_EQ(getxattr(path.c_str(), "user.run", &run, 1), 1);
  EXPECT_EQ(run, '7');
}

TEST(Write, SavingUnderOneNameAgainTakesNoMoreSpace) {
  const ScratchFolder folder;
  const auto u = to_device<double>(Random().vector(20'000));
  const auto a = to_device<double>(tridiagonal(3000));
  for (const bool compressed : {false, true}) {
    const fs::path path = folder / (compressed ? "packed.h5" : "plain.h5");
    const auto size_after = [&](int rounds) {
      for (int round = 0; round < rounds; ++round) {
        io::save(path, u, {.name = "u", .compressed = compressed, .comment = "converged"});
        io::save(path, a, {.name = "run/A", .compressed = compressed});
      }
      return fs::file_size(path);
    };
    const auto early = size_after(3);
    EXPECT_LT(size_after(20), early + u.nbytes() / 4);
    EXPECT_EQ(io::load(path, {.name = "u"}).to_vector(), u.to_vector());
  }
}

}  // namespace
