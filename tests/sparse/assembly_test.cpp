#include "sparse/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using sparse::Dirichlet;
using sparse::MatrixAssembly;
using sparse::VectorAssembly;

Matrix assembled(int64_t m, int64_t n, const Indices& rows, const Indices& columns,
                 const Vector& values) {
  std::vector<Triplet> triplets;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (rows[k] >= 0 && columns[k] >= 0) triplets.push_back({rows[k], columns[k], values[k]});
  }
  return reference::from_triplets(m, n, triplets);
}

template <class M>
class Assembly : public testing::Test {};
TYPED_TEST_SUITE(Assembly, Matrices, );

TYPED_TEST(Assembly, FromPairs) {
  using T = typename TypeParam::value_type;
  Random random;
  // Runs for a thread, a warp and a block; then all skipped, and none at all.
  for (const auto& [m, n, count] : std::vector<std::array<int64_t, 3>>{
           {900, 70, 30'000}, {7, 9, 30'000}, {1, 2, 200'000}, {0, 0, 10}, {5, 5, 0}}) {
    const Indices rows = random_indices(count, -2, m - 1, random);
    const Indices columns = random_indices(count, -1, n - 1, random);
    const MatrixAssembly<typename TypeParam::index_type> plan({m, n}, asarray(rows),
                                                              indices_to_device<int32_t>(columns));
    const auto values = to_device<T>(small_integers(count, random));
    const Matrix expected = assembled(m, n, rows, columns, to_reference(values));
    const TypeParam a = plan.assemble(values);
    EXPECT_MATRIX(a, expected);
    plan.assemble(values, a, {.add = true});
    EXPECT_MATRIX(a, reference::scale(2, expected));
    const auto other = load<TypeParam>(reference::scale(not_a_number, expected));
    plan.assemble(values, other);
    EXPECT_MATRIX(other, expected);
  }
}

TYPED_TEST(Assembly, FromElements) {
  using T = typename TypeParam::value_type;
  using Plan = MatrixAssembly<typename TypeParam::index_type>;
  Random random;
  const int64_t elements = 800;
  const Indices tests = random_indices(elements * 4, -1, 299, random);
  const Indices trials = random_indices(elements * 3, -1, 49, random);
  const auto check = [&](const Plan& plan, const Indices& table, int64_t each) {
    Indices rows;
    Indices columns;
    for (int64_t k = 0; k < elements * 4 * each; ++k) {
      rows.push_back(tests[k / each]);
      columns.push_back(table[k / (4 * each) * each + k % each]);
    }
    const auto values = to_device<T>(small_integers(std::ssize(rows), random));
    EXPECT_MATRIX(plan.assemble(values.reshape({elements, 4, each})),
                  assembled(300, plan.shape()[1], rows, columns, to_reference(values)));
  };
  const auto table = asarray(tests).reshape({elements, 4});
  check(Plan::from_elements(300, table), tests, 4);
  check(Plan::from_elements({300, 50}, table, asarray(trials).reshape({elements, 3})), trials, 3);
}

TYPED_TEST(Assembly, LoadVectors) {
  using T = typename TypeParam::value_type;
  Random random;
  for (const int64_t n : {0, 3, 5000}) {
    const Indices indices = random_indices(3000, -2, n - 1, random);
    const VectorAssembly plan(n, asarray(indices).reshape({1000, 3}));
    const auto values = to_device<T>(small_integers(3000, random));
    const Matrix column = assembled(n, 1, indices, Indices(3000, 0), to_reference(values));
    EXPECT_EQ(to_reference(plan.assemble(values.reshape({1000, 3}))), reference::to_dense(column));
    const auto strided = ones<T>({n, 2})(slice(), 1);
    plan.assemble(values, strided);
    plan.assemble(values, strided, {.add = true});
    EXPECT_EQ(to_reference(strided), reference::to_dense(reference::scale(2, column)));
  }
}

// With x's own values imposed, x must still solve the system.
TYPED_TEST(Assembly, DirichletKeepsTheSolutionPatternAndSymmetry) {
  using M = TypeParam;
  using T = typename M::value_type;
  Random random;
  const Matrix half = reference::add(arrow(500, random), scattered(500, 500, 2000, random));
  const M a = load<M>(reference::add(half, reference::transpose(half)));
  const Matrix before = to_reference(a);
  Indices unknowns = random_indices(300, -1, 499, random);
  unknowns.push_back(2);
  const Dirichlet fixed(a, asarray(unknowns));
  fixed.eliminate(a);

  std::vector<bool> is_fixed(500);
  for (const int64_t i : unknowns) {
    if (i >= 0) is_fixed[i] = true;
  }
  std::vector<Triplet> triplets = reference::triplets_of(before);
  for (Triplet& t : triplets) {
    if (!is_fixed[t.row] && !is_fixed[t.column]) continue;
    if (t.row != t.column || t.value == 0.0) t.value = t.row == t.column ? 1 : 0;
  }
  const Matrix after = reference::from_triplets(500, 500, triplets);
  EXPECT_MATRIX(a, after);
  EXPECT_TRUE(is_symmetric(a));

  for (int step = 0; step < 2; ++step) {
    const Vector x = to_reference(to_device<T>(small_integers(500, random)));
    Vector values;
    for (const int64_t i : unknowns) values.push_back(i < 0 ? not_a_number : x[i]);
    const auto b = to_device<T>(reference::multiply(before, x));
    fixed.impose(to_device<T>(values), b);
    EXPECT_EQ(to_reference(b), reference::multiply(after, x));
  }
}

TEST(Assembly, AStepAllocatesNothingAndCanBeRecorded) {
  const auto edges = asarray({0, 1, 1, 2, 2, 3}).reshape({3, 2});
  const auto matrices = MatrixAssembly<>::from_elements(4, edges);
  const VectorAssembly vectors(4, edges);
  const auto a = matrices.zeros();
  const auto b = zeros<double>(4);
  const Dirichlet fixed(a, asarray({0, 3, 0}), {.diagonal = 10});
  const auto stiffness =
      asarray<double>({1, -1, -1, 1}).reshape({2, 2}).broadcast_to({3, 2, 2}).copy();
  const auto loads = ones<double>({3, 2});
  const auto values = asarray<double>({-1, 5, 4});
  const auto step = [&] {
    matrices.assemble(stiffness, a);
    vectors.assemble(loads, b);
    fixed.eliminate(a);
    fixed.impose(values, b);
  };
  const std::size_t before = memory_stats().allocations;
  step();
  EXPECT_EQ(memory_stats().allocations, before);
  EXPECT_EQ(to_reference(b), (Vector{40, 6, 7, 50}));

  const Graph graph = Graph::record(step);
  loads.assign(0);
  graph.replay(2);
  EXPECT_EQ(to_reference(b), (Vector{40, 4, 5, 50}));
  EXPECT_EQ(to_reference(a.to_dense()),
            (Vector{10, 0, 0, 0, 0, 2, -1, 0, 0, -1, 2, 0, 0, 0, 0, 10}));
}

TYPED_TEST(Assembly, RepeatingDirichletsCallsChangesNothing) {
  using T = typename TypeParam::value_type;
  const Matrix grid = reference::gallery("poisson5", 9);
  const auto a = load<TypeParam>(grid);
  // Two walls, which meet in a corner.
  const Dirichlet top(a, asarray({0, 1, 2, 3, 4, 5, 6, 7, 8}));
  const Dirichlet left(a, asarray({9, 18, 27, 36, 45, 54, 63, 72}));
  const Vector x(81, 3);
  const Vector loads = reference::multiply(to_reference(a), x);
  const auto b = zeros<T>(81);
  const auto step = [&] {
    top.eliminate(a);
    left.eliminate(a);
    top.impose(T(3), b);
    left.impose(T(3), b);
  };
  const Graph graph = Graph::record(step);
  for (int round = 0; round < 4; ++round) {
    if (round != 2) b.assign(to_device<T>(loads));
    round % 2 == 0 ? graph.replay() : step();
    EXPECT_EQ(to_reference(b), reference::multiply(to_reference(a), x)) << round;
  }

  const auto other = load<TypeParam>(grid);
  top.eliminate(other);
  b.assign(to_device<T>(loads));
  for (const T value : {T(5), T(3), T(3)}) top.impose(value, b);
  EXPECT_EQ(to_reference(b), reference::multiply(to_reference(other), x));
}

TEST(Dirichlet, ForgetsColumnsThatAnAssemblyHasZeroed) {
  for (const double zero : {0.0, -0.0}) {
    const auto a = to_device<double>(tridiagonal(4));
    const Dirichlet fixed(a, asarray({0}));
    fixed.eliminate(a);
    a.data().assign(asarray<double>({2, zero, zero, 2, zero, zero, 2, zero, zero, 2}));
    fixed.eliminate(a);
    const auto b = ones<double>(4);
    fixed.impose(5, b);
    EXPECT_EQ(to_reference(b), (Vector{10, 1, 1, 1}));
  }
}

TEST(Dirichlet, RefusesAMatrixWhoseColumnsAreLost) {
  const auto first = asarray({0});
  const char* cause = "eliminated already";
  const auto a = to_device<double>(tridiagonal(4));
  const Dirichlet fixed(a, first, {.diagonal = 1});
  fixed.eliminate(a);
  EXPECT_ERROR(ValueError, cause, Dirichlet(a, first).eliminate(a));
  const auto other = to_device<double>(tridiagonal(4, 1, 4, 1));
  fixed.eliminate(other);
  EXPECT_ERROR(ValueError, cause, fixed.eliminate(a));

  const auto scaled = to_device<double>(tridiagonal(4));
  fixed.eliminate(scaled);
  scaled *= 2.0;
  EXPECT_ERROR(ValueError, cause, fixed.eliminate(scaled));
  const auto b = ones<double>(4);
  EXPECT_ERROR(ValueError, "eliminate first", fixed.impose(1, b));
  Graph::record([&] {
    fixed.eliminate(a);
    fixed.impose(1, b);
  }).replay();
  EXPECT_TRUE(std::isnan(b(1).item()));
}

TEST(Assembly, NamesWhatIsWrong) {
  const auto table = asarray({0, 1, 1, 2}).reshape({2, 2});
  EXPECT_ERROR(IndexError, "unknowns[1, 1] = 2 is out of range",
               MatrixAssembly<>::from_elements(2, table));
  EXPECT_ERROR(IndexError, "indices[1, 1] = 2", VectorAssembly(2, table));
  EXPECT_ERROR(ShapeError, "a row for each element",
               MatrixAssembly<>::from_elements(3, asarray({0, 1})));
  EXPECT_ERROR(ShapeError, "columns has (1,)",
               MatrixAssembly({3, 3}, asarray({0, 1}), asarray({0})));
  EXPECT_ERROR(OverflowError, "int64_t", MatrixAssembly<>({2, int64_t{1} << 31}, table, table));
  const auto plan = MatrixAssembly<>::from_elements(3, table);
  EXPECT_ERROR(ShapeError, "the plan needs (2, 2, 2)", plan.assemble(ones<double>({2, 4})));
  EXPECT_ERROR(ValueError, "planned pattern", plan.assemble(ones<double>(8), sparse::eye(3)));
  EXPECT_ERROR(ShapeError, "(3,)",
               VectorAssembly(3, table).assemble(ones<double>(4), ones<double>(2)));
}

TEST(Dirichlet, NamesWhatIsWrong) {
  const auto a = sparse::eye(3);
  const auto b = ones<double>(3);
  EXPECT_ERROR(IndexError, "unknowns[1] = 3", Dirichlet(a, asarray({0, 3})));
  EXPECT_ERROR(ValueError, "unknowns[0] = 2 has no stored diagonal",
               Dirichlet(sparse::eye(3, 3, 1), asarray({2})));
  EXPECT_ERROR(ShapeError, "square", Dirichlet(sparse::eye(3, 4), asarray({0})));
  EXPECT_ERROR(ValueError, "not zero", Dirichlet(a, asarray({0}), {.diagonal = 0}));
  EXPECT_ERROR(ValueError, "finite",
               Dirichlet(a.astype<float>(), asarray({0}), {.diagonal = 1e50}));
  const Dirichlet fixed(a, asarray({0}));
  EXPECT_ERROR(ValueError, "eliminate first", fixed.impose(1, b));
  EXPECT_ERROR(ValueError, "planned pattern", fixed.eliminate(sparse::eye(3, 3, 1)));
  fixed.eliminate(a);
  EXPECT_ERROR(ShapeError, "1 unknowns are listed", fixed.impose(b, b));
  EXPECT_ERROR(ShapeError, "needs (3,)", fixed.impose(1, ones<double>(2)));
}

}  // namespace
