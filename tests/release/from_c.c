/* Calls every function of <cusk/c.h>. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cusk/c.h>

#define EXPECT(condition) expect(condition, #condition)
#define CALL(call) EXPECT((call) == CUSK_SUCCESS)

static void expect(int holds, const char* condition) {
  if (holds) return;
  fprintf(stderr, "not so: %s\n%s\n", condition, cusk_last_error());
  exit(EXIT_FAILURE);
}

static cusk_array integers(const int32_t* data, int64_t size) {
  return cusk_host_array(data, size, CUSK_INT32);
}

static cusk_array doubles(const double* data, int64_t size) {
  return cusk_host_array(data, size, CUSK_FLOAT64);
}

static void check_constants(void) {
  EXPECT(CUSK_SUCCESS == 0 && CUSK_NOT_CONVERGED == 1 && CUSK_ERROR_HANDLE == 2);
  EXPECT(CUSK_ERROR_VALUE == 3 && CUSK_ERROR_SHAPE == 4 && CUSK_ERROR_INDEX == 5);
  EXPECT(CUSK_ERROR_OVERFLOW == 6 && CUSK_ERROR_DEVICE == 7 && CUSK_ERROR_OUT_OF_MEMORY == 8);
  EXPECT(CUSK_ERROR_FILE == 9 && CUSK_ERROR_FORMAT == 10 && CUSK_ERROR_LINALG == 11);
  EXPECT(CUSK_ERROR_OTHER == 12 && CUSK_INT32 == 101 && CUSK_INT64 == 102);
  EXPECT(CUSK_FLOAT32 == 103 && CUSK_FLOAT64 == 104 && CUSK_COMPLEX64 == 105);
  EXPECT(CUSK_COMPLEX128 == 106 && CUSK_MEMORY_HOST == 201 && CUSK_MEMORY_DEVICE == 202);
  EXPECT(cusk_device_array(NULL, 0, CUSK_FLOAT32).memory == CUSK_MEMORY_DEVICE);
  EXPECT(strchr(cusk_version(), '.') != NULL);
}

static void check_matrix(cusk_matrix a) {
  const cusk_matrix_info* info = NULL;
  int32_t indptr[3];
  int32_t indices[4];
  double values[4];
  const double x[] = {1, 2};
  double y[2];
  CALL(cusk_matrix_get_info(a, &info));
  EXPECT(info->rows == 2 && info->columns == 2 && info->nnz == 4 && info->type == CUSK_FLOAT64);
  CALL(cusk_matrix_get_csr(a, integers(indptr, 3), integers(indices, 4), doubles(values, 4), 1));
  EXPECT(indptr[2] == 5 && indices[1] == 2 && values[3] == 10);
  CALL(cusk_matrix_multiply(a, doubles(x, 2), doubles(y, 2)));
  EXPECT(y[0] == 8 && y[1] == 22);
}

static void check_solver(cusk_matrix a, cusk_matrix same) {
  const double b[] = {8, 22};
  const double doubled[] = {8, 4, 4, 20};
  double x[] = {0, 0};
  const cusk_report* report = NULL;
  cusk_solver solver = NULL;
  CALL(cusk_solver_create(&solver, same));
  CALL(cusk_solver_set_matrix(solver, a));
  CALL(cusk_solver_set_option(solver, "method", "cg"));
  CALL(cusk_solver_set_number(solver, "rtol", 1e-12));
  CALL(cusk_solver_set_coordinates(solver, doubles(b, 2), 2));
  CALL(cusk_solver_set_near_null_space(solver, doubles(NULL, 0), 0));
  CALL(cusk_solver_set_null_space(solver, doubles(NULL, 0), 0));
  CALL(cusk_solver_set_up(solver));
  CALL(cusk_solver_keep_preconditioner(solver, 1));
  CALL(cusk_matrix_set_values(a, doubles(doubled, 4)));
  CALL(cusk_solver_solve(solver, doubles(b, 2), doubles(x, 2)));
  EXPECT(fabs(x[0] - 0.5) < 1e-10 && fabs(x[1] - 1) < 1e-10);
  CALL(cusk_solver_get_report(solver, &report));
  EXPECT(report->converged && report->relative_residual <= 1e-12);
  EXPECT(report->history_size == report->iterations + 1 && report->history[0] == 1);
  EXPECT(strcmp(report->status, "converged") == 0 && strcmp(report->method, "cg") == 0);
  EXPECT(cusk_solver_set_option(solver, "colour", "red") == CUSK_ERROR_VALUE);
  CALL(cusk_solver_destroy(solver));
  EXPECT(cusk_solver_set_up(solver) == CUSK_ERROR_HANDLE);
}

static void check_files(cusk_matrix a, const char* path) {
  const double b[] = {8, 22};
  double copy[2];
  int64_t size = 0;
  cusk_matrix loaded = NULL;
  CALL(cusk_matrix_write(a, path, "A"));
  CALL(cusk_vector_write(doubles(b, 2), path, "b"));
  CALL(cusk_matrix_read(&loaded, path, "A", CUSK_FLOAT64));
  check_matrix(loaded);
  CALL(cusk_vector_read_size(&size, path, "b"));
  CALL(cusk_vector_read(doubles(copy, size), path, "b"));
  EXPECT(copy[1] == 22);
  CALL(cusk_matrix_destroy(loaded));
  EXPECT(remove(path) == 0);
}

int main(void) {
  const int32_t indptr[] = {0, 2, 4};
  const int32_t indices[] = {0, 1, 0, 1};
  const int32_t rows[] = {1, 1, 2, 2};
  const int32_t columns[] = {1, 2, 1, 2};
  const double values[] = {4, 2, 2, 10};
  cusk_matrix a = NULL;
  cusk_matrix same = NULL;
  check_constants();
  CALL(cusk_set_device(NULL));
  CALL(cusk_set_stream(NULL));
  CALL(cusk_matrix_create_csr(&a, 2, 2, integers(indptr, 3), integers(indices, 4),
                              doubles(values, 4), 0));
  CALL(cusk_matrix_create_coo(&same, 2, 2, integers(rows, 4), integers(columns, 4),
                              doubles(values, 4), 1));
  check_matrix(same);
  check_files(a, "release_from_c.h5");
  check_solver(a, same);
  CALL(cusk_matrix_destroy(a));
  CALL(cusk_matrix_destroy(same));
  return EXIT_SUCCESS;
}
