#include <cusk/c_mpi.h>

#include "distributed/ranks.hpp"
#include "support/files.hpp"

namespace {

using namespace support;

template <class T>
cusk_array lent(const std::vector<T>& values) {
  return cusk_host_array(values.data(), std::ssize(values),
                         std::is_same_v<T, double> ? CUSK_FLOAT64 : CUSK_INT64);
}

// Counted from 1, with each row's columns falling.
struct OwnRows {
  OwnRows(const Matrix& a, Range range) : own(range), columns(a.columns) {
    for (int64_t i = own.first; i < own.first + own.count; ++i) {
      for (int64_t k = a.indptr[i + 1]; k-- > a.indptr[i];) {
        indices.push_back(a.indices[k] + 1);
        values.push_back(a.data[k].real());
      }
      indptr.push_back(std::ssize(values) + 1);
    }
  }

  cusk_status create(cusk_matrix* matrix, MPI_Comm comm) const {
    return cusk_matrix_create_csr_mpi(matrix, comm, own.first + 1, own.count, columns, lent(indptr),
                                      lent(indices), lent(values), 1);
  }

  Range own;
  int64_t columns;
  std::vector<int64_t> indptr{1}, indices;
  std::vector<double> values;
};

struct FromC : testing::Test {
  FromC() { cusk_set_device(to_string(cusk::Device::current()).c_str()); }
};

TEST_F(FromC, SolvesAndFollowsNewValues) {
  on_groups([](const Group& group) {
    const Matrix whole = reference::gallery("convdiff7", 9);
    OwnRows rows(whole, group.share_of(whole.rows));
    cusk_matrix a = nullptr;
    cusk_solver solver = nullptr;
    EXPECT_EQ(rows.create(&a, group.comm), CUSK_SUCCESS) << cusk_last_error();
    const cusk_matrix_info* info = nullptr;
    cusk_matrix_get_info(a, &info);
    EXPECT_EQ((Range{info->first_row, info->rows}), rows.own);
    EXPECT_EQ(info->all_rows, whole.rows);
    cusk_solver_create(&solver, a);
    cusk_solver_set_option(solver, "precond", "amg");

    const std::vector<double> b(rows.own.count, 1);
    const std::vector<double> x(b.size());
    const std::vector<double> y(b.size());
    for (const double factor : {1, 2}) {
      for (double& value : rows.values) value *= factor;
      EXPECT_EQ(cusk_matrix_set_values(a, lent(rows.values)), CUSK_SUCCESS);
      EXPECT_EQ(cusk_solver_solve(solver, lent(b), lent(x)), CUSK_SUCCESS) << cusk_last_error();
      EXPECT_LE(reference::relative_residual(reference::scale(factor, whole),
                                             group.whole(Vector(x.begin(), x.end())),
                                             Vector(whole.rows, 1)),
                1e-8);
      EXPECT_EQ(cusk_matrix_multiply(a, lent(x), lent(y)), CUSK_SUCCESS);
      EXPECT_LE(
          reference::relative_error(group.whole(Vector(y.begin(), y.end())), Vector(whole.rows, 1)),
          1e-8);
    }

    const ScratchFolder folder;
    const std::string path = group.shared(folder / "x.h5");
    EXPECT_EQ(cusk_vector_write_mpi(lent(x), group.comm, path.c_str(), nullptr), CUSK_SUCCESS);
    EXPECT_EQ(cusk_vector_read_mpi(lent(y), group.comm, path.c_str(), "x"), CUSK_SUCCESS);
    EXPECT_EQ(y, x);
    EXPECT_EQ(cusk_matrix_write(a, path.c_str(), "A"), CUSK_ERROR_VALUE);
    cusk_solver_destroy(solver);
    cusk_matrix_destroy(a);
  });
}

TEST_F(FromC, AllRanksGetOneRanksStatus) {
  on_groups(
      [](const Group& group) {
        OwnRows rows(tridiagonal(40), group.share_of(40));
        cusk_matrix a = nullptr;
        if (group.is_last()) rows.indices.front() += 40;
        EXPECT_EQ(rows.create(&a, group.comm), CUSK_ERROR_INDEX);
        EXPECT_TRUE(contains(cusk_last_error(), "indices(1) = "));
        EXPECT_EQ(a, nullptr);
        if (group.is_last()) rows.indices.front() -= 40;
        EXPECT_EQ(rows.create(&a, group.comm), CUSK_SUCCESS);

        cusk_solver solver = nullptr;
        cusk_solver_create(&solver, a);
        const std::vector<double> b(rows.own.count, 1);
        const std::vector<double> x(b.size());
        const std::vector<double> wrong(b.size() + (group.is_last() ? 1 : 0));
        EXPECT_EQ(cusk_solver_solve(solver, lent(b), lent(wrong)), CUSK_ERROR_SHAPE);
        EXPECT_EQ(cusk_solver_solve(solver, lent(b), lent(x)), CUSK_SUCCESS);
        if (group.is_last()) cusk_solver_set_option(solver, "method", "gmres");
        EXPECT_EQ(cusk_solver_solve(solver, lent(b), lent(x)), CUSK_ERROR_VALUE);
        cusk_solver_set_option(solver, "method", "gmres");
        cusk_solver_set_number(solver, "maxiter", 1);
        EXPECT_EQ(cusk_solver_solve(solver, lent(x), lent(x)), CUSK_NOT_CONVERGED);
        cusk_solver_destroy(solver);
        cusk_matrix_destroy(a);
      },
      2);
}

}  // namespace
