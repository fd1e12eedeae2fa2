// Tests on the collection of real files that $CUSK_TEST_DATA names.

#include <cstdlib>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include <cusk/io.hpp>

#include "linalg/systems.hpp"
#include "sparse/graph_checks.hpp"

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

// Each entry within the rounding of its own sum, which `sizes` gives in magnitudes.
testing::AssertionResult is_rounded(const Matrix& actual, const Matrix& exact,
                                    const Matrix& sizes) {
  if (actual.indptr != exact.indptr || actual.indices != exact.indices) {
    return testing::AssertionFailure() << "the patterns differ";
  }
  for (std::size_t k = 0; k < exact.data.size(); ++k) {
    if (!(std::abs(actual.data[k] - exact.data[k]) <=
          64 * epsilon<double> * sizes.data[k].real())) {
      return testing::AssertionFailure() << "entry " << k << " is " << actual.data[k];
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
void expect_right_triangular_solve(const Csr<T>& a) {
  auto lower = tril(a);
  lower.setdiag(T(2 * norm(a, infinity).item()));
  const auto b = to_device<T>(Random().vector(a.shape(0)));
  const Vector x = reference::solve_triangular(to_reference(lower), to_reference(b), true, false);
  EXPECT_TRUE(same_matrix(from_dense(a.shape(0), to_reference(spsolve_triangular(lower, b))),
                          from_dense(a.shape(0), x), 1e-14));
}

template <class T>
void expect_right_algebra(const Matrix& host) {
  const auto a = to_device<T>(host);
  const Matrix adjoint = reference::conjugate(reference::transpose(host));
  EXPECT_MATRIX(a.adjoint(), adjoint);
  EXPECT_MATRIX(a.to_csc().to_coo().to_bsr({1, 1}).to_csr(), host);
  EXPECT_MATRIX(triu(a, 1), reference::triangle(host, 1, false));
  EXPECT_MATRIX(sparse::vstack({a(slice(7)), a(slice(7, none))}), host);
  EXPECT_TRUE(
      is_rounded(to_reference(matmul(a.adjoint(), a)), reference::matmul(adjoint, host),
                 reference::matmul(reference::magnitudes(adjoint), reference::magnitudes(host))));
  EXPECT_NEAR(norm(a, infinity).item() / std::ranges::max(reference::row_norms(host, 1)), 1, 1e-14);
  if (host.rows != host.columns) return;
  const Matrix skew = reference::add(host, reference::scale(-1, adjoint));
  EXPECT_MATRIX(a - a.adjoint(), skew);
  EXPECT_MATRIX(multiply(a, a.adjoint()), reference::multiply_entries(host, adjoint), 1e-15);
  EXPECT_EQ(is_hermitian(a), reference::without_zeros(skew).data.empty());
  expect_right_graph_routines(a);
  expect_right_triangular_solve(a);
}

TEST_F(RealFiles, SparseAlgebraMatchesTheReference) {
  for (const Row& row : catalogue()) {
    SCOPED_TRACE(row.at("file"));
    const auto check =
        row.at("field") == "complex" ? expect_right_algebra<Complex> : expect_right_algebra<double>;
    check(reference::read_matrix_market(path_of(row)));
  }
}

template <class T>
void expect_true_report(const Matrix& a, const linalg::SolverOptions& options, bool must_converge) {
  const System<T> system(a, reference::multiply(a, Vector(a.columns, 1)));
  Report report;
  try {
    report = system.solve(options);
  } catch (const linalg::LinAlgError& error) {
    EXPECT_FALSE(must_converge) << error.what();
    return;
  }
  EXPECT_TRUE(report.converged() || !must_converge) << report;
  EXPECT_EQ(report.converged(),
            std::min(report.relative_residual, report.normal_residual.value_or(1)) <= 1e-8)
      << report;
  EXPECT_EQ(report.converged(), report.reason.empty());
  EXPECT_LE(report.relative_residual, 1) << report;
  // On the worst of these, the reference's own rounding shows.
  const auto sizes = reference::multiply_magnitudes(a, to_reference(system.x));
  const double rounding = 0x1p-62 * norm(asarray(sizes)).item() / norm(system.b).item();
  EXPECT_NEAR(report.relative_residual, system.true_residual(),
              1e-6 * system.true_residual() + rounding)
      << report;
}

auto check_for(const std::string& field) {
  return field == "complex" ? expect_true_report<Complex> : expect_true_report<double>;
}

TEST_F(RealFiles, DefiniteSystemsAreSolvedWithEachPreconditioner) {
  for (const Row& row : catalogue()) {
    if (row.at("spd_hpd") != "yes") continue;
    SCOPED_TRACE(row.at("file"));
    const Matrix a = reference::read_matrix_market(path_of(row));
    for (const Precond precond : all_preconds) {
      if (precond == Precond::none) continue;
      // Rounding alone leaves nos7 a residual near the tolerance.
      check_for(row.at("field"))(a, {.precond = precond, .precond_options = {.shift = 0.1}},
                                 row.at("file") != "nos7.mtx");
    }
  }
}

TEST_F(RealFiles, EveryMethodReportsTruly) {
  const std::set<std::string> mild{"add32.mtx", "jpwh_991.mtx", "pyamg_recirc_flow.mtx",
                                   "sherman1.mtx", "pyamg_helmholtz_2D.mtx"};
  for (const Row& row : catalogue()) {
    if (row.at("rows") != row.at("cols")) continue;
    SCOPED_TRACE(row.at("file"));
    const Matrix a = reference::read_matrix_market(path_of(row));
    const auto check = check_for(row.at("field"));
    for (const Method method : all_methods) check(a, {.method = method, .maxiter = 100}, false);
    for (const Method method : {Method::gmres, Method::bicgstab, Method::idr}) {
      check(a, {.method = method, .precond = Precond::ilu0, .maxiter = 300},
            mild.contains(row.at("file")));
    }
  }
}

TEST_F(RealFiles, RowsThatOnlyLookLikePenaltiesDoNoHarm) {
  for (const std::string file : {"reorientation_1.mtx", "mhd1280b.mtx"}) {
    const Matrix a = reference::read_matrix_market(path_of({{"file", file}}));
    expect_true_report<Complex>(
        a, {.method = Method::minres, .precond = Precond::none, .maxiter = 20'000}, true);
  }
}

TEST_F(RealFiles, RectangularSystemsGetTheirLeastResidual) {
  for (const Row& row : catalogue()) {
    if (row.at("rows") == row.at("cols")) continue;
    SCOPED_TRACE(row.at("file"));
    const Matrix a = reference::read_matrix_market(path_of(row));
    for (const Method method : {Method::lsqr, Method::lsmr}) {
      const System<double> system(a);
      const Report report = system.solve({.method = method});
      EXPECT_TRUE(report.converged()) << report;
      const Vector product = reference::multiply(a, to_reference(system.x));
      const Matrix adjoint = reference::transpose(a);
      EXPECT_LE(reference::relative_error(reference::multiply(adjoint, product),
                                          reference::multiply(adjoint, to_reference(system.b))),
                1e-6);
    }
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
