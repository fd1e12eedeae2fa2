#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::set_option;

TEST(NamedOptions, ReachEveryField) {
  linalg::SolverOptions options;
  for (const auto& [name, value] : {std::pair{"method", "idr"},
                                    {"precond", "block-jacobi"},
                                    {"rtol", "1e-3"},
                                    {"atol", "0.25"},
                                    {"maxiter", "1e5"},
                                    {"restart", "010"},
                                    {"shadow_vectors", "2"},
                                    {"damp", "3"},
                                    {"null_space", "constant"},
                                    {"direct_memory_limit", "8e9"},
                                    {"block_size", "6"},
                                    {"degree", "7"},
                                    {"shift", "0.5"},
                                    {"smoother", "l1-jacobi"},
                                    {"sweeps", "8"},
                                    {"strength", "0.125"},
                                    {"coarsest_rows", "9"},
                                    {"double_precision", "true"},
                                    {"rebuild_factor", "inf"}}) {
    set_option(options, name, value);
  }
  EXPECT_EQ(
      std::tuple(options.method, options.precond, options.rtol, options.atol, options.maxiter),
      std::tuple(linalg::Method::idr, linalg::Precond::block_jacobi, 1e-3, 0.25, 100'000));
  EXPECT_EQ(std::tuple(options.restart, options.shadow_vectors, options.damp,
                       options.null_space.empty(), options.direct_memory_limit),
            std::tuple(10, 2, 3.0, false, 8'000'000'000U));
  const linalg::PrecondOptions& inner = options.precond_options;
  EXPECT_EQ(std::tuple(inner.block_size, inner.degree, inner.shift, inner.smoother, inner.sweeps),
            std::tuple(6, 7, 0.5, linalg::Smoother::l1_jacobi, 8));
  EXPECT_EQ(
      std::tuple(inner.strength, inner.coarsest_rows, inner.double_precision, inner.rebuild_factor),
      std::tuple(0.125, 9, true, support::infinity));

  set_option(options, "rtol", "default");
  set_option(options, "restart", "default");
  EXPECT_FALSE(options.rtol);
  EXPECT_EQ(options.restart, 30);
}

TEST(NamedOptions, TakeNumbersAsInputFilesHaveThem) {
  for (const char* text : {"1e-9", "1d-9", " +1.0D-009\r\n", "0.000000001", ".1E-8"}) {
    linalg::SolverOptions options;
    set_option(options, " rtol ", text);
    EXPECT_EQ(options.rtol, 1e-9) << text;
  }
}

TEST(NamedOptions, ARefusalNamesItsCauseAndChangesNothing) {
  linalg::SolverOptions options{.rtol = 0.5, .restart = 7};
  EXPECT_ERROR(ValueError, "unknown option 'tol'; the known ones are method, precond, rtol",
               set_option(options, "tol", "1"));
  for (const char* text : {"", "small", "1e-8x", "0,5", "1e999"}) {
    EXPECT_ERROR(ValueError, "rtol must be a number", set_option(options, "rtol", text));
  }
  EXPECT_ERROR(ValueError, "not negative", set_option(options, "rtol", "nan"));
  EXPECT_ERROR(ValueError, "whole number", set_option(options, "restart", "2.5"));
  EXPECT_ERROR(ValueError, "from 1 to 2000", set_option(options, "restart", "0"));
  EXPECT_ERROR(ValueError, "false or true", set_option(options, "double_precision", "yes"));
  EXPECT_ERROR(ValueError, "cg, fcg", set_option(options, "method", "pcg"));
  EXPECT_EQ(options.rtol, 0.5);
  EXPECT_EQ(options.restart, 7);
}

TEST(NamedOptions, SettingsOverrideTheFieldsAndTheReportHasTheTolerances) {
  const System<double> system(reference::gallery("poisson5", 10));
  const Report report = system.solve(
      {.method = Method::cg, .rtol = 0.5, .settings = {{"rtol", "1e-3"}, {"method", "idr"}}});
  EXPECT_EQ(std::tuple(report.method, report.rtol, report.atol),
            std::tuple(Method::idr, 1e-3, 0.0));
  EXPECT_EQ(system.solve({.atol = 1e-30}).rtol, 1e-8);
  EXPECT_EQ(linalg::cg(system.a, system.b, {.settings = {{"precond", "ic0"}}}).report.precond,
            Precond::ic0);
  EXPECT_ERROR(ValueError, "unknown option 'tol'", system.solve({.settings = {{"tol", "1"}}}));

  linalg::SolverOptions options;
  set_option(options, "field.3.sweeps", " 2");
  EXPECT_EQ(options.settings.at("field.3.sweeps"), "2");
  set_option(options, "field.3.sweeps", "default");
  EXPECT_TRUE(options.settings.empty());
}

TEST(NamedOptions, TheReportNamesThoseThatNothingUsed) {
  using Names = std::vector<std::string>;
  const System<double> system(reference::gallery("poisson5", 50));
  const auto unused = [&](const std::vector<std::pair<const char*, const char*>>& settings) {
    linalg::SolverOptions options;
    for (const auto& [name, value] : settings) linalg::set_option(options, name, value);
    return system.solve(options).unused_options;
  };
  EXPECT_EQ(unused({{"rtol", "1e-4"}, {"sweeps", "2"}, {"direct_memory_limit", "1"}}), Names{});
  EXPECT_EQ(unused({{"precond", "sgs"}, {"sweeps", "2"}}), Names{"sweeps"});
  EXPECT_EQ(unused({{"method", "gmres"}, {"restart", "9"}, {"precond", "ilu0"}, {"shift", "0.1"}}),
            Names{});
  EXPECT_EQ(unused({{"method", "cg"}, {"restart", "9"}, {"degree", "3"}}),
            (Names{"degree", "restart"}));

  Solver solver(system.a, {.precond = Precond::jacobi, .near_null_space = ones<double>(2500)});
  const Report report = solver.solve(ones<double>({2500, 2}), zeros<double>({2500, 2}));
  EXPECT_TRUE(contains(to_string(report), "Nothing in this solve used near_null_space."));
}

}  // namespace
