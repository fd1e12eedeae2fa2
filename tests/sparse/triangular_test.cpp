#include <algorithm>

#include "sparse/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using sparse::TriangularSolver;

// Dominated by its diagonal, also if that is taken for ones.
Matrix well_conditioned(int64_t n, Random& random) {
  return reference::add(reference::scale(0.01, scattered(n, n, 6 * n, random)),
                        reference::diagonal_matrix(Vector(n, {2, 1})));
}

template <class T>
void expect_solution(const Array<T>& x, const Vector& expected) {
  const Vector actual = to_reference(x);
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    ASSERT_LE(std::abs(actual[i] - expected[i]), 16 * epsilon<T>) << i;
  }
}

template <class M>
class Triangular : public testing::Test {};
TYPED_TEST_SUITE(Triangular, Matrices, );

TYPED_TEST(Triangular, MatchesTheReferenceAlsoAfterUpdates) {
  using M = TypeParam;
  using T = typename M::value_type;
  Random random;
  for (const int64_t n : {0, 1, 2000}) {
    for (const auto& [lower, unit] :
         {std::pair(true, false), {false, false}, {true, true}, {false, true}}) {
      const M a = load<M>(well_conditioned(n, random));
      const auto b = to_device<T>(random.vector(n));
      TriangularSolver solver(a, {.lower = lower, .unit_diagonal = unit});
      for (const M& next : {a, a * 2, load<M>(well_conditioned(n, random))}) {
        if (next.data().data() != a.data().data()) solver.update(next);
        expect_solution(solver.solve(b), reference::solve_triangular(to_reference(next),
                                                                     to_reference(b), lower, unit));
      }
    }
  }
}

TEST(Triangular, TakesColumnsInPlaceAndInAGraph) {
  Random random;
  const auto a = to_device<double>(well_conditioned(300, random));
  const auto b = to_device<double>(random.vector(900)).reshape({300, 3});
  const auto x = b.copy();
  const TriangularSolver solver(a);
  const Graph graph = Graph::record([&] { solver.solve(x, x(slice(), slice(none, none, -1))); });
  graph.replay();
  for (int j = 0; j < 3; ++j) {
    const Vector expected =
        reference::solve_triangular(to_reference(a), to_reference(b(slice(), j)), true, false);
    expect_solution(x(slice(), 2 - j), expected);
    expect_solution(spsolve_triangular(a, b(slice(), j)), expected);
  }
}

TEST(Triangular, AUnitDiagonalNeedNotBeStored) {
  const auto x =
      spsolve_triangular(-sparse::eye(4, 4, -1), ones<double>(4), {.unit_diagonal = true});
  EXPECT_EQ(to_reference(x), (Vector{1, 2, 3, 4}));
}

TEST(Triangular, NamesWhatIsWrongAndStaysUsable) {
  const auto singular = sparse::diags(asarray<double>({1, 2, 0, 0}));
  EXPECT_ERROR(LinAlgError, "zero in row 2", TriangularSolver{singular});
  EXPECT_ERROR(LinAlgError, "zero in row 0", TriangularSolver{sparse::eye(3, 3, -1)});
  EXPECT_ERROR(ShapeError, "square", TriangularSolver{sparse::eye(3, 4)});
  TriangularSolver solver(sparse::eye(4) * 2);
  EXPECT_ERROR(LinAlgError, "singular", solver.update(singular));
  EXPECT_ERROR(ShapeError, "b has shape (3,)", solver.solve(ones<double>(3)));
  EXPECT_EQ(to_reference(solver.solve(ones<double>(4))), Vector(4, 0.5));
}

TEST(Triangular, ARecordedSolveOutlivesItsSolver) {
  const auto b = asarray<double>({2, 5});
  const auto x = zeros<double>(2);
  const Graph graph = [&] {
    const sparse::TriangularSolver solver(to_device<double>(from_dense(2, {2, 0, 1, 4})));
    return Graph::record([&] { solver.solve(b, x); });
  }();
  graph.replay();
  EXPECT_EQ(to_reference(x), (Vector{1, 1}));
}

}  // namespace
