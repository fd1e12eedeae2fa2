#include "support/files.hpp"

#include <cusk/io.hpp>

#include "distributed/ranks.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace fs = std::filesystem;

// The first rank's folder, which it fills.
void with_folder(const std::function<void(const fs::path&)>& fill,
                 const std::function<void(const Group&, const fs::path&)>& test) {
  on_groups([&](const Group& group) {
    const ScratchFolder own;
    if (group.rank == 0) fill(own.path());
    test(group, group.shared(own.path()));
    MPI_Barrier(group.comm);
  });
}

Csr<double> lopsided(int64_t columns) {
  return sparse::gallery::convdiff7(4)(slice(), slice(columns));
}

void write_by_columns(io::File& file, const std::string& name, const Csr<double>& a) {
  file.write(name, a.transpose());
  file.set_attribute(name, "encoding-type", "csc_matrix");
  file.set_attribute(name, "shape", std::vector{a.shape(0), a.shape(1)});
}

TEST(Files, EachRankReadsItsOwnRows) {
  const auto fill = [](const fs::path& folder) {
    io::File file(folder / "all.h5", io::Mode::write);
    for (const int64_t columns : {64, 23}) {
      const std::string size = std::to_string(columns);
      file.write("rows" + size, lopsided(columns), {.gzip = 1});
      file.write("dense" + size, lopsided(columns).to_dense());
      write_by_columns(file, "columns" + size, lopsided(columns));
    }
    file.close();
  };
  with_folder(fill, [](const Group& group, const fs::path& folder) {
    for (const std::string kind : {"rows", "dense", "columns"}) {
      for (const int64_t columns : {64, 23}) {
        for (const auto& rows : {std::optional(group.share_of(64)), std::optional<Range>()}) {
          const auto a =
              distributed::load_matrix(group.comm, folder / "all.h5",
                                       {.name = kind + std::to_string(columns), .rows = rows});
          const Range own = rows.value_or(distributed::even_share(group.comm, 64));
          EXPECT_EQ(a.rows(), own);
          EXPECT_TRUE(
              same_matrix(to_reference(a.local_rows()),
                          to_reference(lopsided(columns)(slice(own.first, own.first + own.count)))))
              << kind << columns;
        }
      }
    }
  });
}

TEST(Files, XIsTheSameWhateverTheRanks) {
  const auto x = sparse::gallery::rhs(2 * int64_t{501}).reshape({501, 2});
  const auto fill = [&](const fs::path& folder) {
    distributed::save(MPI_COMM_SELF, folder / "alone.h5", "x", x);
    io::save(folder / "x.npy", x);
  };
  with_folder(fill, [&](const Group& group, const fs::path& folder) {
    const Range own = group.share_of(501);
    const Array<double> part = x(slice(own.first, own.first + own.count));
    distributed::save(group.comm, folder / "x.h5", "x", part);
    EXPECT_EQ(io::load(folder / "x.h5").to_vector(), x.to_vector());
    EXPECT_EQ(contents_of(folder / "x.h5"), contents_of(folder / "alone.h5"));
    for (const char* name : {"x.h5", "x.npy"}) {
      EXPECT_EQ(distributed::load(group.comm, folder / name, {.rows = own}).to_vector(),
                part.to_vector());
    }
    const Array<double> gathered = distributed::gather(group.comm, part(slice(), 1));
    EXPECT_EQ(gathered.to_vector(), x(slice(group.rank == 0 ? 501 : 0), 1).to_vector());
  });
}

TEST(Files, FaultsReachAllRanks) {
  const auto fill = [](const fs::path& folder) {
    io::save(folder / "A.mtx", lopsided(64));
    io::save(folder / "x.h5", ones<double>(5));
    io::File file(folder / "bad.h5", io::Mode::write);
    for (const char* name : {"column", "offset", "sound"}) file.write(name, lopsided(64));
    file.write_part("column/indices", {-1}, 64);
    file.write_part("offset/indptr", {-1}, 9999);
    file.close();
  };
  with_folder(fill, [](const Group& group, const fs::path& folder) {
    const auto load = [&](const char* file, const distributed::LoadOptions& options) {
      return distributed::load_matrix(group.comm, folder / file, options);
    };
    EXPECT_ERROR(io::FormatError, "= 64 is out of range", load("bad.h5", {.name = "column"}));
    EXPECT_ERROR(io::FormatError, "offsets that rise", load("bad.h5", {.name = "offset"}));
    EXPECT_ERROR(io::FormatError, "cusk convert", load("A.mtx", {}));
    EXPECT_ERROR(ShapeError, "is not a matrix", load("x.h5", {}));
    EXPECT_ERROR(io::NotFoundError, "none.h5",
                 load(group.is_last() ? "none.h5" : "bad.h5", {.name = "sound"}));
    EXPECT_ERROR(ShapeError, "the ranks take 60 rows",
                 load("bad.h5", {.name = "sound", .rows = group.share_of(60)}));

    const auto part = ones<double>(3);
    EXPECT_ERROR(io::FileError, "nowhere",
                 distributed::save(group.comm, folder / "nowhere" / "x.h5", "x", part));
    EXPECT_ERROR(
        ShapeError, "needs an axis",
        distributed::save(group.comm, folder / "x.h5", "x", group.is_last() ? part(0) : part));
    EXPECT_EQ(io::load(folder / "x.h5").size(), 5);
  });
}

}  // namespace
