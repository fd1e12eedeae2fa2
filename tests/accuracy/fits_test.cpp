// Least squares whose columns differ in scale.

#include <cusk/dense.hpp>

#include "accuracy/systems.hpp"

namespace {

using namespace cusk;
using namespace support;

constexpr std::array methods{Method::least_squares, Method::lsmr, Method::lsqr};

TEST(Fit, ALineThroughUnixTimes) {
  const Vector line{-168, 1e-7};
  for (const int64_t points : {3, 200}) {
    const auto [a, b] = unix_times(points);
    for (const Method method : methods) {
      const System<double> system(a, b);
      const Report report = system.solve({.method = method});
      EXPECT_TRUE(report.converged()) << report;
      EXPECT_LE(worst_share(to_reference(system.x), line), 1e-6) << report;
      EXPECT_LE(report.error_estimate.value_or(1), 1e-4) << report;
    }
    const auto x = linalg::lsmr(to_device<double>(a).to_dense(), to_device<double>(b)).x;
    EXPECT_LE(worst_share(to_reference(x), line), 1e-6);
  }
}

// Scaled to equal norms, the two constant columns would get coefficients in the ratio 2 : 1.
TEST(Fit, DependentColumnsKeepTheLeastNorm) {
  const auto [line, b] = unix_times(50);
  const Matrix a = reference::matmul(line, from_dense(4, {1, 2, 0, 0, 0, 0, 1, 0}));
  for (const Method method : methods) {
    const System<double> system(a, b);
    if (method == Method::least_squares) system.x.assign(7);
    const Report report = system.solve({.method = method});
    EXPECT_TRUE(report.converged()) << report;
    EXPECT_LE(worst_share(to_reference(system.x(slice(3)).copy()), {-33.6, -67.2, 1e-7}), 1e-3)
        << report;
    EXPECT_EQ(system.x(3).item(), 0);
    EXPECT_TRUE(contains(to_string(report), "least norm")) << report;
  }
}

// The columns differ only in their last digits, which are not rounding errors.
TEST(Fit, CloseUnixTimesAreRightOrNotConverged) {
  const auto expect_honest = [&]<class T>(T /*type*/, int degree, double origin, double step) {
    Vector entries;
    Vector b;
    for (int i = 0; i < 20; ++i) {
      const double t = origin + step * i;
      entries.insert(entries.end(), {1, t});
      if (degree == 2) entries.emplace_back(t * t);
      b.emplace_back(std::pow(i - 9.5, degree));
    }
    for (const Method method : {Method::least_squares, Method::lsmr}) {
      if (method == Method::lsmr && degree == 1) continue;
      const System<T> system(from_dense(degree + 1, entries), b);
      const Report report = system.solve({.method = method});
      // Without the last column, the residuals are above this.
      EXPECT_TRUE(!report.converged() || report.relative_residual < 0.6) << report;
    }
  };
  expect_honest(0.0F, 1, 1.7e9, 60);
  expect_honest(0.0, 1, 1.7e15, 0.25);
  expect_honest(0.0, 2, 1.7e9, 2);
  expect_honest(0.0, 2, 1.7e9, 10);
}

TEST(Fit, NamesASolutionOutOfRange) {
  for (const double size : {1e-25, 1e25}) {
    const System<float> system(from_dense(2, {size, 0, 0, size, size, size}),
                               {1 / size, 2 / size, 4 / size});
    const Report report = system.solve({.method = Method::least_squares});
    EXPECT_EQ(report.status, Status::not_finite) << report;
  }
}

// Its columns are too long for sparse factors, and too close to each other for LSMR.
TEST(Fit, APolynomialFarFromTheOrigin) {
  Vector entries;
  for (int i = 0; i < 9000; ++i) {
    const double t = 100 + i / 9000.0;
    entries.insert(entries.end(), {1, t, t * t, t * t * t});
  }
  const System<double> system(from_dense(4, entries));
  const Report report = system.solve({.method = Method::least_squares});
  EXPECT_TRUE(report.converged()) << report;
  const auto exact = reference::exact_least_squares(to_reference(system.a), to_reference(system.b));
  EXPECT_LE(worst_share(to_reference(system.x), exact.value()), 1e-4) << report;
}

template <class T>
struct Fits : testing::Test {};
TYPED_TEST_SUITE(Fits, Scalars);

TYPED_TEST(Fits, OfEveryShapeMatchTheReference) {
  using T = TypeParam;
  Random random;
  const Matrix tall = scattered(200, 30, 1200, random);
  for (const Matrix& a :
       {tall, reference::transpose(tall), reference::kron(from_dense(2, {1, 2}), tall)}) {
    for (const double damp : {0, 3}) {
      const System<T> system(a);
      const Vector expected =
          reference::least_squares(to_reference(system.a), to_reference(system.b), damp);
      const LinearOperator<T> matrix(system.a);
      const LinearOperator<T> function(
          matrix.shape(), [&](const Array<const T>& x, const Array<T>& y) { matrix.matvec(x, y); },
          [&](const Array<const T>& x, const Array<T>& y) { y.assign(matrix.rmatvec(x)); });
      for (const LinearOperator<T>& given : {matrix, function}) {
        system.x.assign(T(1));
        const Report report = Solver<T>(given, {.method = Method::least_squares, .damp = damp})
                                  .solve(system.b, system.x);
        EXPECT_TRUE(report.converged()) << report;
        EXPECT_LE(reference::relative_error(to_reference(system.x), expected),
                  100 * default_rtol<T>)
            << report;
      }
    }
  }
}

// Rounding gives these full rank as they are stored.
TYPED_TEST(Fits, AProductOfLowRankKeepsTheLeastNorm) {
  using T = TypeParam;
  Random random;
  for (const auto& [rows, columns] : {std::pair(60, 30), {30, 60}, {200, 130}}) {
    const Matrix left = from_dense(10, random.vector(int64_t{10} * rows));
    const Matrix right = from_dense(columns, random.vector(int64_t{10} * columns));
    const Matrix u = to_reference(to_device<T>(left));
    const Matrix v = to_reference(to_device<T>(right));
    const System<T> system(reference::matmul(u, v));
    const Report report = system.solve({.method = Method::least_squares});
    EXPECT_TRUE(report.converged()) << report;
    const Vector expected =
        reference::least_squares(v, reference::least_squares(u, to_reference(system.b)));
    EXPECT_LE(reference::relative_error(to_reference(system.x), expected), 100 * default_rtol<T>)
        << report;
  }
}

TEST(Fit, FollowsItsMatrix) {
  const auto [a, b] = unix_times(5);
  const auto dense = to_device<double>(a).to_dense();
  const auto sparse = to_device<double>(a);
  for (const LinearOperator<double>& given : {LinearOperator(dense), LinearOperator(sparse)}) {
    Solver solver(given, {.method = Method::least_squares});
    const auto x = zeros<double>(2);
    EXPECT_TRUE(solver.solve(to_device<double>(b), x).converged());
    const Vector before = to_reference(x);
    dense(slice(), 0) *= 1e-9;
    sparse.data()(slice(0, none, 2)) *= 1e-9;
    EXPECT_TRUE(solver.solve(to_device<double>(b), x).converged());
    EXPECT_LE(worst_share(to_reference(x), {before[0] * 1e9, before[1]}), 1e-6);
  }
}

TEST(Fit, StopsAtItsLimitOrWhenCancelled) {
  Random random;
  const System<double> system(scattered(300, 100, 2000, random));
  const Report limited = system.solve({.method = Method::least_squares, .maxiter = 3});
  EXPECT_EQ(limited.status, Status::iteration_limit) << limited;
  EXPECT_EQ(limited.iterations, 3);
  const auto cancel = [](const linalg::Progress& /*progress*/) { return false; };
  EXPECT_EQ(system.solve({.method = Method::least_squares, .callback = cancel}).status,
            Status::cancelled);
}

TEST(Fit, NamesBadInput) {
  const auto [a, b] = unix_times(3);
  const linalg::SolverOptions automatic{.method = Method::least_squares};
  EXPECT_TRUE(contains(System<double>(a, {1, NAN, 2}).solve(automatic).reason, "b[1] is NaN"));
  const System<double> zero(a, Vector(3));
  zero.x.assign(1);
  EXPECT_TRUE(zero.solve(automatic).converged());
  EXPECT_EQ(to_reference(zero.x), Vector(2));
  const System<double> empty(from_dense(2, Vector(6)), b);
  EXPECT_TRUE(empty.solve(automatic).converged());
  EXPECT_ERROR(ValueError, "takes no M",
               zero.solve({.method = Method::least_squares, .M = sparse::eye(2)}));
}

}  // namespace
