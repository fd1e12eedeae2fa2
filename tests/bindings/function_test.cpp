// The caller's own functions: products, preconditioners and the callback.

#include <reference/linalg.hpp>

#include <cusk/linalg.hpp>

#include "bindings/callers.hpp"

namespace {

using namespace cusk;
using namespace support;

// What a C program would keep behind `context`.
template <class T>
struct Products {
  explicit Products(const Matrix& given, Device home)
      : a(to_device<T>(given).to(home)), adjoint(a.adjoint()) {}

  static int multiply_with(const sparse::Csr<T>& m, const void* x, void* y, void* stream) {
    const Device home = m.device();
    const auto scope =
        home.is_cuda()
            ? std::make_unique<StreamScope>(Stream::borrow(static_cast<NativeStream>(stream)))
            : nullptr;
    matmul(m, Array<const T>::borrow(static_cast<const T*>(x), m.shape(1), home),
           Array<T>::borrow(static_cast<T*>(y), m.shape(0), home));
    return 0;
  }

  OwnedMatrix as_matrix() {
    const cusk_function forwards = [](const void* x, void* y, void* stream, void* context) {
      return multiply_with(static_cast<Products*>(context)->a, x, y, stream);
    };
    const cusk_function backwards = [](const void* x, void* y, void* stream, void* context) {
      return multiply_with(static_cast<Products*>(context)->adjoint, x, y, stream);
    };
    OwnedMatrix matrix;
    EXPECT_OK(cusk_matrix_create_function(
        &matrix.handle, a.shape(0), a.shape(1), code_of<T>,
        a.device().is_cuda() ? CUSK_MEMORY_DEVICE : CUSK_MEMORY_HOST, forwards, backwards, this));
    return matrix;
  }

  sparse::Csr<T> a, adjoint;
};

const cusk_report& solve_from_zero(cusk_solver solver, const Array<double>& b) {
  EXPECT_OK(cusk_solver_solve(solver, described(b), described(zeros<double>(b.shape()))));
  return report_of(solver);
}

template <class T>
class CFunctions : public testing::Test {};
TYPED_TEST_SUITE(CFunctions, Scalars);

TYPED_TEST(CFunctions, SolveAndFitInEitherMemory) {
  using T = TypeParam;
  Random random;
  for (const Device home : {Device::cpu(), Device::current()}) {
    for (const std::int64_t rows : {6, 20}) {
      Products<T> products(add(from_dense(6, random.vector(rows * 6)),
                               reference::scale(4, to_reference(sparse::eye<double>(rows, 6)))),
                           home);
      const OwnedSolver solver = solver_of(products.as_matrix());
      ASSERT_OK(cusk_solver_set_option(solver, "method", rows == 6 ? "auto" : "lsmr"));
      const Array<T> b = to_device<T>(random.vector(rows));
      const Array<T> x = zeros<T>(6);
      ASSERT_OK(cusk_solver_solve(solver, described(b), described(x)));
      const Vector expected = reference::least_squares(to_reference(products.a), to_reference(b));
      EXPECT_LE(reference::relative_error(to_reference(x), expected), std::sqrt(epsilon<T>) * 10);
    }
  }
}

TEST(CFunction, APreconditionerIsAFunctionOrAMatrixThatMayChange) {
  Vector diagonal;
  for (int i = 1; i <= 30; ++i) diagonal.emplace_back(i * i);
  const auto a = to_device<double>(reference::diagonal_matrix(diagonal));
  const auto b = ones<double>(30);
  const OwnedSolver solver = solver_of(matrix_of(a));
  ASSERT_OK(cusk_solver_set_option(solver, "method", "cg"));

  const auto inverse = sparse::diags<double>(eval(1.0 / a.data()));
  Products<double> products(to_reference(inverse), Device::cpu());
  ASSERT_OK(cusk_solver_set_preconditioner(solver, products.as_matrix()));
  EXPECT_EQ(solve_from_zero(solver, b).iterations, 1);
  EXPECT_STREQ(report_of(solver).preconditioner, "user");

  const auto identity = sparse::eye<double>(30);
  const OwnedMatrix m = matrix_of(identity);
  ASSERT_OK(cusk_solver_set_preconditioner(solver, m));
  EXPECT_GT(solve_from_zero(solver, b).iterations, 20);
  ASSERT_OK(cusk_matrix_set_values(m, described(inverse.data())));
  EXPECT_EQ(solve_from_zero(solver, b).iterations, 1);

  ASSERT_OK(cusk_solver_set_preconditioner(solver, nullptr));
  EXPECT_STREQ(solve_from_zero(solver, b).preconditioner, "jacobi");
  const auto single = identity.astype<float>();
  EXPECT_STATUS(CUSK_ERROR_VALUE, "the preconditioner is float32",
                cusk_solver_set_preconditioner(solver, matrix_of(single)));
}

TEST(CFunction, ErrorsNameTheirCause) {
  const cusk_function failing = [](const void*, void*, void*, void*) { return 7; };
  OwnedMatrix matrix;
  const auto create = [&](std::int64_t rows, cusk_type type, cusk_memory memory,
                          cusk_function multiply) {
    return cusk_matrix_create_function(&matrix.handle, rows, 3, type, memory, multiply, nullptr,
                                       nullptr);
  };
  EXPECT_STATUS(CUSK_ERROR_VALUE, "multiply is null",
                create(3, CUSK_FLOAT64, CUSK_MEMORY_HOST, nullptr));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "not int32", create(3, CUSK_INT32, CUSK_MEMORY_HOST, failing));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "unknown kind of memory", create(3, CUSK_FLOAT64, 0, failing));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "(-1, 3)", create(-1, CUSK_FLOAT64, CUSK_MEMORY_HOST, failing));

  ASSERT_OK(create(3, CUSK_FLOAT64, CUSK_MEMORY_HOST, failing));
  const std::vector<double> b(3, 1);
  const std::vector<double> x(3);
  const OwnedSolver solver = solver_of(matrix);
  EXPECT_STATUS(CUSK_ERROR_OTHER, "your function returned 7",
                cusk_solver_solve(solver, described(b), described(x)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "has no entries", cusk_matrix_set_values(matrix, described(b)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "has no entries",
                cusk_matrix_get_csr(matrix, described(x), described(x), described(x), 0));
}

TEST(CCallback, CancelsASolveAndCannotReenterIt) {
  struct Seen {
    cusk_solver solver;
    std::int64_t iterations = 0;
    cusk_status of_reentry = CUSK_SUCCESS;
  };
  const cusk_callback cancel = [](std::int64_t iterations, double /*residual*/, void* context) {
    auto& seen = *static_cast<Seen*>(context);
    seen.iterations = iterations;
    seen.of_reentry = cusk_solver_set_up(seen.solver);
    return 1;
  };
  const auto a = to_device<double>(tridiagonal(4000));
  const auto b = ones<double>(4000);
  const auto x = zeros<double>(4000);
  const OwnedSolver solver = solver_of(matrix_of(a));
  ASSERT_OK(cusk_solver_set_option(solver, "method", "cg"));
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "none"));
  Seen seen{solver};
  ASSERT_OK(cusk_solver_set_callback(solver, cancel, &seen));
  EXPECT_STATUS(CUSK_NOT_CONVERGED, "did not converge",
                cusk_solver_solve(solver, described(b), described(x)));
  EXPECT_STREQ(report_of(solver).status, "cancelled");
  EXPECT_GT(seen.iterations, 0);
  EXPECT_EQ(report_of(solver).iterations, seen.iterations);
  EXPECT_EQ(seen.of_reentry, CUSK_ERROR_HANDLE);

  ASSERT_OK(cusk_solver_set_callback(solver, nullptr, nullptr));
  EXPECT_EQ(solve_from_zero(solver, b).converged, 1);
}

}  // namespace
