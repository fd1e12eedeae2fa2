#include "linalg/fields.hpp"

namespace {

using namespace cusk;
using namespace support;
using linalg::Preconditioner;
using Names = std::vector<std::string>;

linalg::SolverOptions split_of(const Matrix& a, Settings settings = {}) {
  return {.precond = Precond::field_split,
          .hints = {{"fields", alternating(a.rows)}},
          .settings = std::move(settings)};
}

// The inverse of A's diagonal blocks, or of its lower block triangle.
Matrix exact_split(const Matrix& a, const std::vector<int>& labels, bool is_multiplicative) {
  std::vector<Triplet> kept = reference::triplets_of(a);
  std::erase_if(kept, [&](const Triplet& entry) {
    const int order = labels[entry.column] - labels[entry.row];
    return order > 0 || (order < 0 && !is_multiplicative);
  });
  return reference::block_jacobi(reference::from_triplets(a.rows, a.rows, kept), a.rows);
}

template <class T>
class FieldSplits : public testing::Test {};
TYPED_TEST_SUITE(FieldSplits, Scalars, );

TYPED_TEST(FieldSplits, MatchTheReferenceInAnyNumberingAndHaveAnAdjoint) {
  using T = TypeParam;
  Random random;
  std::vector<int> labels(50);
  for (int& label : labels) label = 7 * static_cast<int>(random.integer(0, 2));
  const auto matrix_with = [&](int64_t entries) {
    return to_device<T, int64_t>(reference::add(scattered(50, 50, entries, random),
                                                reference::diagonal_matrix(Vector(50, 15))));
  };
  for (const char* split : {"additive", "multiplicative"}) {
    auto a = matrix_with(300);
    Preconditioner<T> m(a, {.precond = Precond::field_split,
                            .hints = {{"fields", asarray(labels)}},
                            .settings = {{"split", split}, {"field.method", "direct"}}});
    // As it was made, with new values, and with another pattern.
    for (const auto& next : {a, a * 3, matrix_with(400)}) {
      m.update(next);
      const Matrix expected = exact_split(to_reference(next), labels, split[0] == 'm');
      EXPECT_TRUE(same_matrix(entries_of<T>(m), expected, 500 * epsilon<T>)) << split;
      EXPECT_TRUE(same_matrix(entries_of(m.adjoint()),
                              reference::conjugate(reference::transpose(expected)),
                              500 * epsilon<T>))
          << split;
    }
  }
}

TEST(FieldSplit, TheMethodFollowsFromTheSplitAndItsChildren) {
  const Matrix a = two_fields(40);
  const System<double> system(a);
  const Report usual = expect_converged(system, split_of(a));
  EXPECT_EQ(usual.method, Method::cg);
  EXPECT_EQ(usual.nested, (Names{"field.0: amg", "field.1: amg"}));
  EXPECT_TRUE(usual.unused_options.empty()) << usual;
  EXPECT_LT(4 * usual.iterations,
            expect_converged(system, {.precond = Precond::jacobi}).iterations);
  EXPECT_EQ(expect_converged(system, split_of(a, {{"split", "multiplicative"}})).method,
            Method::gmres);

  Settings inner{{"field.precond", "ic0"}, {"field.1.method", "cg"}, {"field.1.rtol", "1e-3"}};
  const Report varying = expect_converged(system, split_of(a, inner));
  EXPECT_EQ(varying.method, Method::fcg);
  EXPECT_EQ(varying.nested, (Names{"field.0: ic0", "field.1: cg"}));
  inner = {{"split", "multiplicative"}, {"field.method", "auto"}};
  const Report exact = expect_converged(system, split_of(a, inner));
  EXPECT_EQ(exact.method, Method::fgmres);
  EXPECT_LT(exact.iterations, usual.iterations);
}

TEST(FieldSplit, IsPositiveForMinresThoughAFieldIsNegative) {
  const Matrix a = two_fields(40, -3);
  const System<double> system(a);
  EXPECT_LE(expect_converged(system, split_of(a, {{"method", "minres"}})).iterations, 45);
  expect_converged(system, split_of(a, {{"method", "minres"}, {"field.precond", "jacobi"}}));
  expect_converged(system, split_of(a));
}

TEST(FieldSplit, NestsToAnyDepth) {
  // Four unknowns take turns: the outer split pairs them, and the inner one parts the first pair.
  const Matrix a = reference::kron(two_fields(12), from_dense(2, {2, 0.1, 0.1, 1}));
  const Report report =
      expect_converged(System<double>(a), {.precond = Precond::field_split,
                                           .precond_options = {.block_size = 2},
                                           .settings = {{"field.0.precond", "field-split"},
                                                        {"field.0.block_size", "2"},
                                                        {"field.0.field.1.precond", "chebyshev"},
                                                        {"field.0.field.1.degree", "3"},
                                                        {"field.1.precond", "sgs"}}});
  EXPECT_EQ(report.nested, (Names{"field.0: field-split", "field.0.field.0: amg",
                                  "field.0.field.1: chebyshev", "field.1: sgs"}));
  EXPECT_TRUE(report.unused_options.empty()) << report;
}

TEST(FieldSplit, TheReportNamesDottedOptionsThatNothingUsed) {
  const Matrix a = two_fields(10);
  const System<double> system(a);
  const Settings settings{{"field.0.precond", "sgs"}, {"field.0.sweeps", "2"},
                          {"field.1.sweeps", "2"},    {"field.2.precond", "sgs"},
                          {"field.degree", "3"},      {"field.strength", "0.3"},
                          {"field.1.rtol", "0.1"}};
  EXPECT_EQ(system.solve(split_of(a, settings)).unused_options,
            (Names{"field.0.sweeps", "field.1.rtol", "field.2.precond", "field.degree"}));
  linalg::SolverOptions other =
      split_of(a, {{"split", "multiplicative"}, {"field.precond", "sgs"}});
  other.precond = Precond::jacobi;
  EXPECT_EQ(system.solve(other).unused_options, (Names{"field.precond", "split", "fields"}));
}

TEST(FieldSplit, AnUpdateRepeatsANewSolversBits) {
  const Matrix a = two_fields(20);
  const System<double> later(two_fields(20, 5, 0.01));
  const auto options = split_of(
      a,
      {{"split", "multiplicative"}, {"field.0.precond", "ilu0"}, {"field.1.precond", "chebyshev"}});
  Solver solver(to_device<double>(a), options);
  solver.solve(later.b, later.x);
  solver.update(later.a);
  later.x.assign(0);
  const Report updated = solver.solve(later.b, later.x);
  EXPECT_EQ(updated.history, expect_converged(later, options).history);
}

TEST(FieldSplit, AsksAChildThatDivergesToRecover) {
  // The estimate of the spectrum misses the pair, whose largest eigenvalue is far above the rest.
  const Matrix hard = side_by_side({gallery("poisson27", 24), tridiagonal(2, 0.99, 1, 0.99)});
  const System<double> system(side_by_side({hard, tridiagonal(30)}));
  const auto labels = zeros<int>(system.b.size());
  labels(slice(hard.rows, none)) = 1;
  const Report report =
      expect_converged(system, {.precond = Precond::field_split, .hints = {{"fields", labels}}});
  EXPECT_TRUE(contains(to_string(report),
                       "so it was strengthened with a sure bound on the spectrum (field 0)"));
}

TEST(FieldSplit, BadInputIsNamed) {
  const Matrix a = two_fields(6);
  const System<double> system(a);
  const auto with = [&](const char* name, const char* value) {
    system.solve(split_of(a, {{name, value}}));
  };
  EXPECT_ERROR(ValueError, "needs the hint fields",
               system.solve({.precond = Precond::field_split}));
  EXPECT_ERROR(ValueError, "split must be additive or multiplicative", with("split", "schur"));
  EXPECT_ERROR(ValueError, "in field.1, unknown option 'sweep'", with("field.1.sweep", "2"));
  EXPECT_ERROR(ValueError, "in field, sweeps must be from 1 to 8", with("field.sweeps", "9"));
  EXPECT_ERROR(ValueError, "unknown option 'fields.0.precond'", with("fields.0.precond", "amg"));
  EXPECT_ERROR(ValueError, "needs the hint fields", with("field.0.precond", "field-split"));
  const System<double> singular(two_fields(6, 0));
  EXPECT_ERROR(linalg::LinAlgError, "within field 1, jacobi cannot use the pivot of row 0",
               singular.solve(split_of(a, {{"field.precond", "jacobi"}})));
}

}  // namespace
