// The forms in which least squares and FSAI hold an adjoint.

#include "operator/adjoint.hpp"

#include <limits>

#include "linalg/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

enum class Form { view, sliced, plain };

struct Case {
  std::string name;
  Form form;
  Matrix a;
};

Matrix banded(int64_t rows, int64_t columns, const Indices& diagonals) {
  std::vector<Triplet> triplets;
  for (int64_t i = 0; i < rows; ++i) {
    for (const int64_t k : diagonals) {
      if (i + k >= 0 && i + k < columns) triplets.push_back({i, i + k, 0});
    }
  }
  return reference::from_triplets(rows, columns, triplets);
}

Matrix ones(int64_t rows, int64_t columns) {
  return from_dense(columns, Vector(rows * columns, 1));
}

// Its diagonals shift at the end of each line of the grid.
Matrix gradient(int64_t n) {
  const Matrix difference = banded(n - 1, n, {0, 1});
  const Matrix identity = banded(n, n, {0});
  const int64_t edges = n * (n - 1);
  return laid_out(2 * edges, n * n,
                  {{reference::kron(identity, difference), 0, 0},
                   {reference::kron(difference, identity), edges, 0}});
}

std::vector<Case> cases() {
  Random random;
  const Matrix stencil = reference::gallery("poisson5", 40);
  std::vector<Case> all{
      {"one element", Form::view, ones(1, 1)},
      {"a stencil", Form::view, reference::gallery("convdiff7", 20)},
      {"a wide stencil", Form::view, reference::gallery("poisson27", 12)},
      {"a tall band, with empty rows", Form::view, banded(700, 333, {-97, -31, -1, 0, 32})},
      {"a wide band, with empty columns", Form::view, banded(333, 900, {70, 95, 96, 129})},
      {"a gradient", Form::view, gradient(90)},
      {"a stencil with strays", Form::view,
       reference::add(stencil, scattered(1600, 1600, 3, random))},
      {"scattered", Form::sliced, scattered(300, 200, 2500, random)},
      {"blocks", Form::sliced, reference::kron(tridiagonal(100), ones(3, 3))},
      {"no entries", Form::sliced, scattered(6, 4, 0, random)},
      {"long columns", Form::plain, reference::kron(ones(300, 1), banded(32, 32, {0}))},
      {"an arrow", Form::plain, arrow(600, random)}};
  for (Case& c : all) c.a.data = small_integers(std::ssize(c.a.data), random);
  return all;
}

Form form_of(const detail::Adjoint& adjoint) {
  if (adjoint.fast().adjoint_slices() != nullptr) return Form::view;
  return adjoint.fast().is_sliced() ? Form::sliced : Form::plain;
}

template <class T>
void expect_adjoint_of(const Matrix& a, const detail::Adjoint& adjoint) {
  Random random;
  const Matrix expected = reference::conjugate(reference::transpose(a));
  const auto x = to_device<T>(small_integers(a.rows, random));
  const auto b = to_device<T>(small_integers(a.columns, random));
  const auto y = empty<T>(a.columns);
  const Vector product = reference::multiply(expected, to_reference(x));
  adjoint.fast().apply(x, y);
  EXPECT_EQ(to_reference(y), product);

  Vector residual = to_reference(b);
  for (int64_t j = 0; j < a.columns; ++j) residual[j] -= product[j];
  adjoint.residual(x, b, y);
  EXPECT_EQ(to_reference(y), residual);

  const auto norms = Array<detail::Real<T>>(adjoint.row_norms().value()).to_vector();
  const auto expected_norms = reference::row_norms(expected, 2);
  for (int64_t j = 0; j < a.columns; ++j) {
    ASSERT_NEAR(norms[j], expected_norms[j], 50 * epsilon<T> * expected_norms[j]) << j;
  }
}

template <class T>
class Adjoint : public testing::Test {};
TYPED_TEST_SUITE(Adjoint, Scalars, );

TYPED_TEST(Adjoint, EachFormMatchesTheReferenceAndFollowsNewValues) {
  using T = TypeParam;
  Random random;
  for (const Case& c : cases()) {
    SCOPED_TRACE(c.name);
    const auto matrix = to_device<T>(c.a);
    const LinearOperator<T> a(matrix);
    const detail::FastOperator packed(a);
    detail::Adjoint adjoint(a.implementation(), packed);
    EXPECT_EQ(form_of(adjoint), c.form);
    expect_adjoint_of<T>(to_reference(matrix), adjoint);

    matrix.data().assign(to_device<T>(small_integers(matrix.nnz(), random)));
    ASSERT_NE(packed.refresh(a.implementation()), detail::Change::pattern);
    adjoint.refresh(*a.implementation().as_sparse());
    expect_adjoint_of<T>(to_reference(matrix), adjoint);
  }
}

// Moving an entry off its diagonal makes its slice store deltas, and cuts its slots into pieces.
TEST(Adjoint, BandsWithMovedAndMissingEntriesMatchTheReference) {
  Random random;
  int views_with_deltas = 0;
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const int64_t rows = random.integer(200, 600);
    const int64_t columns = random.integer(200, 600);
    auto triplets =
        reference::triplets_of(banded(rows, columns, random_indices(5, -150, 150, random)));
    for (const int64_t k : random_indices(round % 8, 0, std::ssize(triplets) - 1, random)) {
      triplets[k].column = random.integer(0, columns - 1);
    }
    triplets.erase(triplets.begin() + random.integer(0, std::ssize(triplets) - 1));
    Matrix band = reference::from_triplets(rows, columns, triplets);
    band.data = small_integers(std::ssize(band.data), random);

    const auto matrix = to_device<double>(band);
    const LinearOperator<double> a(matrix);
    const detail::FastOperator packed(a);
    const detail::Adjoint adjoint(a.implementation(), packed);
    expect_adjoint_of<double>(to_reference(matrix), adjoint);
    if (form_of(adjoint) == Form::view && packed.sliced<double>().pattern.deltas.size() > 0) {
      ++views_with_deltas;
    }
  }
  EXPECT_GT(views_with_deltas, 20);
}

TEST(Adjoint, AnInfinityReachesOnlyItsOwnRowsColumns) {
  Matrix band = banded(100, 100, {-40, 1});
  band.data.assign(band.data.size(), 1);
  const LinearOperator<double> a(to_device<double>(band));
  const detail::Adjoint adjoint(a.implementation(), detail::FastOperator(a));
  ASSERT_EQ(form_of(adjoint), Form::view);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto x = zeros<double>(100);
  const auto y = empty<double>(100);
  x(39) = infinity;
  adjoint.fast().apply(x, y);
  std::vector<double> expected(100);
  expected[40] = infinity;
  EXPECT_EQ(y.to_vector(), expected);
}

TYPED_TEST(Adjoint, LeastSquaresOnBandsMatchesTheReference) {
  using T = TypeParam;
  Random random;
  Matrix tall = banded(150, 70, {-80, -33, -1, 0, 2});
  tall.data = random.vector(std::ssize(tall.data));
  for (const Method method : {Method::lsqr, Method::lsmr}) {
    for (const Matrix& a : {tall, reference::transpose(tall)}) {
      const System<T> system(a);
      Solver<T> solver(system.a * 3, {.method = method});
      solver.update(system.a);
      EXPECT_TRUE(solver.solve(system.b, system.x).converged());
      const Vector expected =
          reference::least_squares(to_reference(system.a), to_reference(system.b));
      EXPECT_LE(reference::relative_error(to_reference(system.x), expected), 100 * default_rtol<T>);
    }
  }
}

}  // namespace
