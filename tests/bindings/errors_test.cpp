#include <cfenv>
#include <thread>

#include "bindings/callers.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;

class CErrors : public testing::Test {
 protected:
  static cusk_status create(const std::vector<int>& indptr, const std::vector<int>& indices,
                            int base) {
    OwnedMatrix made;
    return cusk_matrix_create_csr(&made.handle, 3, 3, described(indptr), described(indices),
                                  described(std::vector<double>(indices.size())), base);
  }

  cusk_status solve(cusk_array given) { return cusk_solver_solve(solver, given, described(x)); }

  sparse::Csr<double> a = to_device<double>(tridiagonal(3));
  std::vector<double> b{1, 0, 1};
  std::vector<double> x{0, 0, 0};
  OwnedMatrix matrix = matrix_of(a);
  OwnedSolver solver = solver_of(matrix);
};

TEST_F(CErrors, ANullDestroyedOrForeignHandle) {
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "cusk_solver_set_up: the solver is null",
                cusk_solver_set_up(nullptr));
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "the matrix is null", cusk_matrix_destroy(nullptr));
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "never was a solver",
                cusk_solver_set_up(reinterpret_cast<cusk_solver>(matrix.handle)));

  ASSERT_OK(cusk_matrix_destroy(matrix));
  const OwnedMatrix successor = matrix_of(a);
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "has been destroyed", cusk_matrix_destroy(matrix));
  cusk_solver made = solver;
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "has been destroyed", cusk_solver_create(&made, matrix));
  EXPECT_EQ(made, nullptr);

  ASSERT_OK(solve(described(b)));
  EXPECT_NEAR(x[1], 1, 1e-14);
  ASSERT_OK(cusk_solver_destroy(solver));
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "has been destroyed", solve(described(b)));
}

TEST_F(CErrors, NullArguments) {
  EXPECT_STATUS(CUSK_ERROR_VALUE, "solver is null", cusk_solver_create(nullptr, matrix));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "name is null", cusk_solver_set_option(solver, nullptr, "cg"));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "value is null", cusk_solver_set_option(solver, "rtol", nullptr));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "info is null", cusk_matrix_get_info(matrix, nullptr));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "path is null", cusk_matrix_write(matrix, nullptr, nullptr));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "b: cannot borrow a null pointer",
                solve(cusk_host_array(nullptr, 3, CUSK_FLOAT64)));
}

TEST_F(CErrors, Options) {
  EXPECT_STATUS(CUSK_ERROR_VALUE, "unknown option 'tolerance'; the known ones are method, precond",
                cusk_solver_set_option(solver, "tolerance", "1e-6"));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "whole number", cusk_solver_set_number(solver, "maxiter", 0.5));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "use cpu, cuda or cuda:N", cusk_set_device("gpu"));
  EXPECT_STATUS(CUSK_ERROR_DEVICE, "cuda:63 is not available", cusk_set_device("cuda:63"));
  ASSERT_OK(cusk_solver_set_number(solver, "damp", 1));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "damp needs the method lsqr", solve(described(b)));
  ASSERT_OK(cusk_solver_set_option(solver, "method", "lsqr"));
  EXPECT_OK(solve(described(b)));
}

TEST_F(CErrors, MemoryOfTheWrongKind) {
  EXPECT_STATUS(CUSK_ERROR_DEVICE, "b is given as a device array, but",
                solve(cusk_device_array(b.data(), 3, CUSK_FLOAT64)));
  if (Device::current().is_cuda()) {
    const auto on_gpu = asarray(b);
    EXPECT_STATUS(CUSK_ERROR_DEVICE, "b is given as a host array, but",
                  solve(cusk_host_array(on_gpu.data(), 3, CUSK_FLOAT64)));
  }
  EXPECT_OK(solve(described(b)));
}

TEST_F(CErrors, ArraysOfTheWrongTypeOrSize) {
  ASSERT_OK(solve(described(b)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "b is float32, but the matrix is float64",
                solve(described(std::vector<float>(3))));
  const cusk_report* report = nullptr;
  EXPECT_STATUS(CUSK_ERROR_VALUE, "no report", cusk_solver_get_report(solver, &report));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "b has 2 elements, but needs 3",
                solve(described(std::vector<double>(2))));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "size -3", solve(cusk_host_array(b.data(), -3, CUSK_FLOAT64)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "unknown type 3",
                solve(cusk_host_array(b.data(), CUSK_FLOAT64, 3)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "unknown kind of memory", solve(cusk_array{}));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "needs 7", cusk_matrix_set_values(matrix, described(b)));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "needs 3: 1 vectors of length 3",
                cusk_solver_set_null_space(solver, described(std::vector<double>(4)), 1));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "no whole nodes",
                cusk_solver_set_coordinates(solver, described(b), 2));
  const auto single = a.astype<float>();
  EXPECT_STATUS(CUSK_ERROR_VALUE, "the solver is for float64",
                cusk_solver_set_matrix(solver, matrix_of(single)));
}

TEST_F(CErrors, BadIndicesAreQuotedAsTheyWereGiven) {
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr[0] = 1, but the base is 0",
                create({1, 2, 3, 4}, {1, 2, 3}, 0));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr(1) = 0, but the base is 1",
                create({0, 1, 2, 3}, {0, 1, 2}, 1));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr(4) = 3, but with 3 values and base 1 it must be 4",
                create({1, 2, 3, 3}, {1, 2, 3}, 1));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr(3) = 2 follows indptr(2) = 3",
                create({1, 3, 2, 4}, {1, 2, 3}, 1));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr", create({1, 900, 2, 4}, {1, 2, 3}, 1));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "indptr", create({1, INT32_MIN, 2, 4}, {1, 2, 3}, 1));
  EXPECT_STATUS(CUSK_ERROR_INDEX, "indices(2) = 0 is out of range for 3 columns counted from 1",
                create({1, 2, 3, 4}, {1, 0, 3}, 1));
  EXPECT_STATUS(CUSK_ERROR_INDEX, "indices[2] = 3", create({0, 1, 2, 3}, {0, 1, 3}, 0));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "needs 4", create({0, 1, 3}, {0, 1, 2}, 0));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "base must be 0 or 1", create({2, 3, 4, 5}, {2, 3, 4}, 2));

  OwnedMatrix made;
  const std::vector<int> places{0, 1, 2};
  const auto from_coo = [&](std::int64_t rows, cusk_array row_indices) {
    return cusk_matrix_create_coo(&made.handle, rows, 3, row_indices, described(places),
                                  described(b), 0);
  };
  EXPECT_STATUS(CUSK_ERROR_INDEX, "row_indices[2] = 2", from_coo(2, described(places)));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "not the shape", from_coo(-1, described(places)));
  EXPECT_STATUS(CUSK_ERROR_OVERFLOW, "too large", from_coo(INT64_MAX, described(places)));
  EXPECT_STATUS(CUSK_ERROR_VALUE, "must be int32 or int64", from_coo(3, described(b)));
}

TEST_F(CErrors, BillionsOfRowsTooMany) {
  OwnedMatrix made;
  const std::vector<int> places{0, 1, 2};
  EXPECT_STATUS(CUSK_ERROR_OUT_OF_MEMORY, "out of memory",
                cusk_matrix_create_coo(&made.handle, 1LL << 45, 3, described(places),
                                       described(places), described(b), 0));
}

TEST_F(CErrors, AZeroPivot) {
  const std::vector<double> values{0, 1, 1, 0, 1, 1, 1};
  ASSERT_OK(cusk_matrix_set_values(matrix, described(values)));
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "ilu0"));
  EXPECT_STATUS(CUSK_ERROR_LINALG, "pivot of row 0", solve(described(b)));
}

TEST(CTraps, StayQuietInACallAndComeBackOnEveryThread) {
  constexpr int n = 30'000;
  const auto a = to_device<double>(tridiagonal(n));
  const OwnedSolver solver = solver_of(matrix_of(a));
  ASSERT_OK(cusk_solver_set_option(solver, "precond", "jacobi"));
  const std::vector<double> b(n, 1);
  std::vector<double> x(n, infinity);
  // A new thread has no OpenMP team yet.
  std::thread([&] {
    constexpr int traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    for (int call = 0; call < 2; ++call) {
      EXPECT_EQ(cusk_solver_solve(solver, described(b), described(x)), CUSK_NOT_CONVERGED);
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
#pragma omp parallel
      EXPECT_EQ(fegetexcept(), traps);
    }
  }).join();
}

TEST_F(CErrors, FilesLeaveTheVectorAsItWas) {
  const ScratchFolder folder;
  const auto read = [&](const std::filesystem::path& path) {
    return cusk_vector_read(described(b), path.c_str(), nullptr);
  };
  EXPECT_STATUS(CUSK_ERROR_FILE, "gone.mtx", read(folder / "gone.mtx"));
  EXPECT_STATUS(
      CUSK_ERROR_FORMAT, "line 5",
      read(folder.write("bad.mtx", "%%MatrixMarket matrix array real general\n3 1\n5\n6\nx\n")));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "needs 2", read(folder.write("short.txt", "5\n6\n")));
  EXPECT_STATUS(CUSK_ERROR_SHAPE, "one row or column",
                read(folder.write("table.txt", "1 2\n3 4\n")));
  EXPECT_EQ(b, (std::vector<double>{1, 0, 1}));
}

TEST_F(CErrors, TheMessageAndTheDeviceBelongToTheirThread) {
  EXPECT_STATUS(CUSK_ERROR_HANDLE, "solver is null", cusk_solver_destroy(nullptr));
  std::thread([] {
    EXPECT_STREQ(cusk_last_error(), "");
    EXPECT_OK(cusk_set_device("cpu"));
    const OwnedMatrix made = matrix_of(sparse::eye(2, Device::cpu()));
    const cusk_matrix_info* info = nullptr;
    ASSERT_OK(cusk_matrix_get_info(made, &info));
    EXPECT_EQ(info->gpu, -1);
    EXPECT_STATUS(CUSK_ERROR_HANDLE, "matrix is null", cusk_matrix_destroy(nullptr));
  }).join();
  ASSERT_OK(solve(described(b)));
  EXPECT_TRUE(contains(cusk_last_error(), "solver is null"));
}

}  // namespace
