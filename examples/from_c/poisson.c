/* Solves -u'' = 2 between u(0) = u(1) = 0, where differences give x (1 - x) exactly. */

#include <stdio.h>
#include <stdlib.h>

#include <cusk/c.h>

enum { n = 999 };

static void check(cusk_status status) {
  if (status == CUSK_SUCCESS) return;
  fprintf(stderr, "%s\n", cusk_last_error());
  exit(2);
}

int main(void) {
  static int32_t indptr[n + 1];
  static int32_t indices[3 * n];
  static double values[3 * n];
  static double b[n];
  static double u[n];
  const double h = 1.0 / (n + 1);
  int nnz = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = i - 1; j <= i + 1; ++j) {
      if (j < 0 || j == n) continue;
      indices[nnz] = j;
      values[nnz++] = j == i ? 2 : -1;
    }
    indptr[i + 1] = nnz;
    b[i] = 2 * h * h;
  }

  cusk_matrix a = NULL;
  cusk_solver solver = NULL;
  const cusk_report* report = NULL;
  check(cusk_matrix_create_csr(&a, n, n, cusk_host_array(indptr, n + 1, CUSK_INT32),
                               cusk_host_array(indices, nnz, CUSK_INT32),
                               cusk_host_array(values, nnz, CUSK_FLOAT64), 0));
  check(cusk_solver_create(&solver, a));
  check(cusk_solver_set_option(solver, "precond", "amg"));
  check(cusk_solver_solve(solver, cusk_host_array(b, n, CUSK_FLOAT64),
                          cusk_host_array(u, n, CUSK_FLOAT64)));
  check(cusk_solver_get_report(solver, &report));
  printf("%s\nu(1/2) = %.9f\n", report->summary, u[n / 2]);
  check(cusk_solver_destroy(solver));
  check(cusk_matrix_destroy(a));

  for (int i = 0; i < n; ++i) {
    const double x = (i + 1) * h;
    const double error = u[i] - x * (1 - x);
    if (!(error * error < 1e-16)) return 1;
  }
  return 0;
}
