// Algebra and solves on real matrices.

#include <set>

#include <reference/factorizations.hpp>

#include <cusk/io.hpp>

#include "data/real_files.hpp"
#include "linalg/systems.hpp"
#include "sparse/graph_checks.hpp"

namespace {

using namespace cusk;
using namespace support;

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
            std::min(report.relative_residual, report.normal_residual.value_or(1)) <=
                options.rtol.value_or(1e-8))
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

TEST_F(RealFiles, TheDefaultSolvesWhateverIsNotSingular) {
  for (const Row& row : catalogue()) {
    if (row.at("rows") != row.at("cols")) continue;
    SCOPED_TRACE(row.at("file"));
    const double condition = std::strtod(row.at("cond1_est").c_str(), nullptr);
    const bool is_at_floor = row.at("file") == "nos7.mtx";
    check_for(row.at("field"))(reference::read_matrix_market(path_of(row)),
                               {.rtol = is_at_floor ? std::optional(1e-7) : std::nullopt},
                               condition > 0 && condition < 1e13);
  }
}

TEST_F(RealFiles, SparseLuPivotsWhereSmallDiagonalsCompound) {
  const Matrix flow = reference::read_matrix_market(path_of({{"file", "pyamg_recirc_flow.mtx"}}));
  // Which shifts come close to passing for stable depends on the BLAS's rounding.
  std::vector<double> shifts{0.05, 0.0976, 0.139279};
  for (int step = 0; step < 60; ++step) shifts.push_back(0.09 + 0.001 * step);
  for (const double shift : shifts) {
    SCOPED_TRACE(shift);
    const System<double> system(add(flow, reference::diagonal_matrix(Vector(flow.rows, -shift))));
    const Vector expected = solve(to_reference(system.a), to_reference(system.b));
    const auto factors = linalg::splu(system.a);
    EXPECT_LE(reference::relative_error(to_reference(factors.solve(system.b)), expected), 1e-9);
    EXPECT_LE(reference::relative_error(to_reference(factors.matvec(system.b)), expected), 1e-2);
  }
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

TEST_F(RealFiles, MultigridTakesAtMostTwiceTheIterationsOfPyamg) {
  // PyAMG 5.4.1: smoothed_aggregation_solver(A, max_coarse=50).solve(ones, tol=1e-8, accel="cg").
  const std::map<std::string, int> theirs{{"1138_bus.mtx", 67},
                                          {"bcsstk16.mtx", 40},
                                          {"gr_30_30.mtx", 6},
                                          {"lap2D_5pt_n100.mtx", 9},
                                          {"nos7.mtx", 13},
                                          {"pyamg_airfoil.mtx", 6},
                                          {"pyamg_bar.mtx", 40},
                                          {"pyamg_knot.mtx", 7},
                                          {"pyamg_local_disc_galerkin_diffusion.mtx", 65},
                                          {"pyamg_unit_cube.mtx", 3}};
  for (const Row& row : catalogue()) {
    if (row.at("spd_hpd") != "yes" || row.at("field") == "complex") continue;
    SCOPED_TRACE(row.at("file"));
    const Matrix a = reference::read_matrix_market(path_of(row));
    // PyAMG's own x has a true residual of 2.6e-8 on nos7, where rounding sets the limit.
    const Report report = System<double>(a, Vector(a.rows, 1))
                              .solve({.precond = Precond::amg,
                                      .rtol = row.at("file") == "nos7.mtx" ? 2.6e-8 : 1e-8,
                                      .precond_options = {.coarsest_rows = 50}});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(report.iterations, 2 * theirs.at(row.at("file")));
  }
}

TEST_F(RealFiles, MultigridReportsTrulyOnAnyRealMatrix) {
  const std::set<std::string> elliptic{"add32.mtx", "jpwh_991.mtx", "pyamg_recirc_flow.mtx",
                                       "sherman1.mtx"};
  for (const Row& row : catalogue()) {
    if (row.at("rows") != row.at("cols") || row.at("field") == "complex") continue;
    SCOPED_TRACE(row.at("file"));
    expect_true_report<double>(
        reference::read_matrix_market(path_of(row)),
        {.precond = Precond::amg, .maxiter = 200, .precond_options = {.coarsest_rows = 50}},
        elliptic.contains(row.at("file")));
  }
}

TEST_F(RealFiles, ABarsCoordinatesCutTheIterations) {
  const System<double> system(reference::read_matrix_market(path_of({{"file", "pyamg_bar.mtx"}})));
  const auto nodes = io::mmread_array<double>(path_of({{"file", "aux/pyamg_bar_coords.mtx"}}));
  const Report report =
      system.solve({.precond = Precond::amg,
                    .precond_options = {.block_size = 3, .coarsest_rows = 50},
                    .near_null_space = linalg::rigid_body_modes(nodes(slice(200)))});
  EXPECT_TRUE(report.converged()) << report;
  EXPECT_LE(report.iterations, 25);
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

}  // namespace
