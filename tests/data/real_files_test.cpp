// Tests on the collection of real files that $CUSK_TEST_DATA names.

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

#include <cusk/io.hpp>

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace fs = std::filesystem;

class RealFiles : public testing::Test {
 protected:
  using Row = std::map<std::string, std::string>;

  void SetUp() override {
    const char* folder = std::getenv("CUSK_TEST_DATA");
    data_ = folder == nullptr ? "" : folder;
    if (!fs::exists(data_ / "matrices.tsv")) {
      GTEST_SKIP() << "CUSK_TEST_DATA names no folder with matrices.tsv";
    }
  }

  fs::path path_of(const Row& row) const { return data_ / "matrices" / row.at("file"); }

  std::vector<Row> catalogue() const {
    std::ifstream table(data_ / "matrices.tsv");
    std::string header;
    std::getline(table, header);
    std::vector<Row> rows;
    for (std::string line; std::getline(table, line);) {
      std::istringstream names(header);
      std::istringstream cells(line);
      Row& row = rows.emplace_back();
      for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
    }
    EXPECT_FALSE(rows.empty());
    return rows;
  }

  std::vector<fs::path> forms(const char* kind) const {
    std::vector<fs::path> paths;
    for (const auto& entry : fs::directory_iterator(data_ / "mtx-forms" / kind)) {
      if (entry.path().extension() == ".mtx") paths.push_back(entry.path());
    }
    EXPECT_FALSE(paths.empty());
    return paths;
  }

 private:
  fs::path data_;
};

TEST_F(RealFiles, MatricesMatchTheReferenceAndTheCatalogue) {
  for (const Row& row : catalogue()) {
    SCOPED_TRACE(row.at("file"));
    const Matrix a = to_reference(io::mmread<Complex>(path_of(row)).to_csr());
    EXPECT_TRUE(same_matrix(a, reference::read_matrix_market(path_of(row))));
    EXPECT_EQ(a.data.size(), std::stoul(row.at("nnz")));
    double squares = 0;
    for (const Complex value : a.data) squares += std::norm(value);
    EXPECT_NEAR(std::sqrt(squares) / std::stod(row.at("frobenius")), 1, 1e-11);
  }
}

template <class T>
void expect_true_report(const Matrix& a, linalg::Precond precond, bool must_converge) {
  const System<T> system(a, reference::multiply(a, Vector(a.rows, 1)));
  const linalg::Report report = system.solve({.precond = precond});
  EXPECT_TRUE(report.converged() || !must_converge) << report;
  EXPECT_EQ(report.converged(), report.relative_residual <= 1e-8) << report;
  EXPECT_EQ(report.converged(), report.reason.empty());
  // The reference's long double is itself good to three digits on the worst of these.
  EXPECT_NEAR(report.relative_residual, system.true_residual(),
              1e-3 * system.true_residual() + 1e-17);
}

TEST_F(RealFiles, DefiniteSystemsAreSolvedAndTheRestReportedTruly) {
  for (const Row& row : catalogue()) {
    if (row.at("rows") != row.at("cols")) continue;
    SCOPED_TRACE(row.at("file"));
    const bool definite = row.at("spd_hpd") == "yes";
    const auto check =
        row.at("field") == "complex" ? expect_true_report<Complex> : expect_true_report<double>;
    // Rounding alone leaves nos7 a residual near the tolerance.
    check(reference::read_matrix_market(path_of(row)),
          definite ? linalg::Precond::jacobi : linalg::Precond::automatic,
          definite && row.at("file") != "nos7.mtx");
  }
}

TEST_F(RealFiles, ValidFormsLoad) {
  for (const fs::path& path : forms("valid")) {
    EXPECT_EQ(to_reference(io::mmread_array<Complex>(path)),
              reference::to_dense(reference::read_matrix_market(path)))
        << path;
  }
}

TEST_F(RealFiles, InvalidFormsAreRefused) {
  for (const fs::path& path : forms("invalid")) {
    EXPECT_ERROR(io::FormatError, ", line ", io::mmread<Complex>(path)) << path;
  }
}

}  // namespace
