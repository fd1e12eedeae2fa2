/* cusk's sparse matrices and solvers, for C99 and for whatever can call it. */

#ifndef CUSK_C_H
#define CUSK_C_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every function that can fail returns one of these. Later versions may add more. */
typedef int cusk_status;
enum {
  CUSK_SUCCESS = 0,
  CUSK_NOT_CONVERGED = 1, /* x is the best that was found, and the report says why. */
  CUSK_ERROR_HANDLE = 2,  /* Null, destroyed, of the other kind, or in use by another call. */
  CUSK_ERROR_VALUE = 3,
  CUSK_ERROR_SHAPE = 4,
  CUSK_ERROR_INDEX = 5,
  CUSK_ERROR_OVERFLOW = 6,
  CUSK_ERROR_DEVICE = 7,
  CUSK_ERROR_OUT_OF_MEMORY = 8,
  CUSK_ERROR_FILE = 9,
  CUSK_ERROR_FORMAT = 10,
  CUSK_ERROR_LINALG = 11, /* The matrix does not allow it, as with a zero pivot. */
  CUSK_ERROR_OTHER = 12
};

/* The cause of this thread's latest failure; empty if there was none. */
const char* cusk_last_error(void);

/* Such as "1.2.0". */
const char* cusk_version(void);

/* ---- Devices and streams: both settings belong to the calling thread. ---- */

/* Where new matrices go: "cpu" or "cuda:N"; "cuda" is "cuda:0". With null, the default again: the
 * device of the stream below, else $CUSK_DEVICE, else the current CUDA device, else the CPU. */
cusk_status cusk_set_device(const char* name);

/* Sends later work to this cudaStream_t, which must live until it is replaced: destroying a matrix
 * or a solver uses it too. With null, work goes to a stream that stays in order with CUDA's default
 * one. */
cusk_status cusk_set_stream(void* stream);

/* ---- Arrays ---- */

typedef int cusk_type;
enum {
  CUSK_INT32 = 101,
  CUSK_INT64 = 102,
  CUSK_FLOAT32 = 103,
  CUSK_FLOAT64 = 104,
  CUSK_COMPLEX64 = 105, /* Two floats. */
  CUSK_COMPLEX128 = 106
};

typedef int cusk_memory;
enum { CUSK_MEMORY_HOST = 201, CUSK_MEMORY_DEVICE = 202 };

/* Describes `size` contiguous elements of yours. A call is done with host memory when it returns,
 * and with device memory in the order of the stream. */
typedef struct cusk_array {
  void* data;
  int64_t size;
  cusk_type type;
  cusk_memory memory;
} cusk_array;

cusk_array cusk_host_array(const void* data, int64_t size, cusk_type type);

/* On the GPU that holds the matrix. */
cusk_array cusk_device_array(const void* data, int64_t size, cusk_type type);

/* ---- Matrices ---- */

typedef struct cusk_matrix_handle* cusk_matrix;

/* Indices count from `base`, 0 or 1, and have either width. They may come in any order, and repeats
 * add up. The values' type becomes the matrix's. After a failure, *matrix is null.
 *
 * Host arrays are copied. Device arrays with base 0 that are sorted by row and column, without
 * repeats, are shared: keep them until the matrix and its solvers are destroyed. */
cusk_status cusk_matrix_create_csr(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                   cusk_array indptr, cusk_array indices, cusk_array values,
                                   int base);
cusk_status cusk_matrix_create_coo(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                   cusk_array row_indices, cusk_array column_indices,
                                   cusk_array values, int base);

/* Writes the product with x into y, and returns 0. Any other value ends the call that needed the
 * product, with CUSK_ERROR_OTHER. Work on device memory belongs on `stream`, a cudaStream_t. */
typedef int (*cusk_function)(const void* x, void* y, void* stream, void* context);

/* A matrix that is known only by its products. The functions get x and y in the given kind of
 * memory, and `context` as it is. Only least squares needs `multiply_adjoint`, which may be null.
 * Keep `context` until the matrix and its solvers are destroyed. */
cusk_status cusk_matrix_create_function(cusk_matrix* matrix, int64_t rows, int64_t columns,
                                        cusk_type type, cusk_memory memory, cusk_function multiply,
                                        cusk_function multiply_adjoint, void* context);

/* New values, in the order of the first ones; the matrix's solvers follow at their next solve. Call
 * it also after writing into shared values. If the first were shared, so are these device ones. */
cusk_status cusk_matrix_set_values(cusk_matrix matrix, cusk_array values);

/* cusk owns this and the report, so that both can grow at their end. */
typedef struct cusk_matrix_info {
  int64_t rows;
  int64_t columns;
  int64_t nnz; /* After repeats have been added up; 0 for a function. */
  cusk_type type;
  cusk_type index_type;
  int gpu; /* The CUDA device, or -1 for the CPU. */
  int shares_values;
  int64_t first_row; /* From 0, for <cusk/c_mpi.h>. `rows` and `nnz` are then this rank's. */
  int64_t all_rows;
} cusk_matrix_info;

/* *info lives as long as the matrix. */
cusk_status cusk_matrix_get_info(cusk_matrix matrix, const cusk_matrix_info** info);

/* Copies the matrix out, sorted, into arrays of rows + 1, nnz and nnz elements. */
cusk_status cusk_matrix_get_csr(cusk_matrix matrix, cusk_array indptr, cusk_array indices,
                                cusk_array values, int base);

/* y = A x. */
cusk_status cusk_matrix_multiply(cusk_matrix matrix, cusk_array x, cusk_array y);

/* Its solvers stay usable. */
cusk_status cusk_matrix_destroy(cusk_matrix matrix);

/* ---- Solvers: each is for one thread at a time. ---- */

typedef struct cusk_solver_handle* cusk_solver;

/* Set-up waits for the first solve. After a failure, *solver is null. */
cusk_status cusk_solver_create(cusk_solver* solver, cusk_matrix matrix);

/* Any option of the C++ solver, such as "method", "rtol" or "field.0.precond"; "default" restores
 * one. A change takes a new set-up, except for a number as a tolerance, or in place of an earlier
 * "maxiter". */
cusk_status cusk_solver_set_option(cusk_solver solver, const char* name, const char* value);
cusk_status cusk_solver_set_number(cusk_solver solver, const char* name, double value);

/* Each copies `count` vectors, given one after another; none takes them back. For the
 * constant, set the option "null_space" to "constant". */
cusk_status cusk_solver_set_null_space(cusk_solver solver, cusk_array vectors, int count);
cusk_status cusk_solver_set_near_null_space(cusk_solver solver, cusk_array vectors, int count);

/* For multigrid on elasticity: the 2 or 3 coordinates of one node after another, in the order of
 * the unknowns. Sets "block_size", and the near null space to the rigid-body modes. */
cusk_status cusk_solver_set_coordinates(cusk_solver solver, cusk_array coordinates, int dimensions);

/* Hints are facts about the system, which docs/linalg.md lists. Their sizes are checked at the
 * next set-up. This call copies "fields" or "nodes", as integers with `columns` 1, or
 * "coordinates", as the 2 or 3 `columns` of one node after another. Nodes count from `base`, which
 * is 0 or 1. `columns` 0 takes the hint back. */
cusk_status cusk_solver_set_hint(cusk_solver solver, const char* name, cusk_array values,
                                 int columns, int base);

/* A hint that is a matrix, such as "gradient". The solver follows its values. Null takes it back.
 */
cusk_status cusk_solver_set_matrix_hint(cusk_solver solver, const char* name, cusk_matrix matrix);

/* Turns to another matrix of the same type, with all options as they are. */
cusk_status cusk_solver_set_matrix(cusk_solver solver, cusk_matrix matrix);

/* Your own preconditioner: a matrix, often a function, whose products approximate those of A's
 * inverse. Null takes it back. */
cusk_status cusk_solver_set_preconditioner(cusk_solver solver, cusk_matrix inverse);

/* Returns 0 to go on. Any other value cancels the solve, which then returns CUSK_NOT_CONVERGED
 * with the best x so far. The residual is the method's own estimate. */
typedef int (*cusk_callback)(int64_t iterations, double relative_residual, void* context);

/* Solves call it between iterations, about ten times a second. Null takes it back. */
cusk_status cusk_solver_set_callback(cusk_solver solver, cusk_callback callback, void* context);

/* While `keep` is not zero, new values leave the preconditioner as it is. With zero again, it
 * catches up. */
cusk_status cusk_solver_keep_preconditioner(cusk_solver solver, int keep);

/* Does now what set-up the next solve would. Waits. */
cusk_status cusk_solver_set_up(cusk_solver solver);

/* x is the starting guess, and then the solution. Success means that x has converged, as
 * docs/linalg.md defines it. Waits. */
cusk_status cusk_solver_solve(cusk_solver solver, cusk_array b, cusk_array x);

typedef struct cusk_report {
  int converged;
  int64_t iterations;
  double relative_residual;
  double setup_ms;
  double solve_ms;
  const char* status; /* Such as "converged" or "stagnated". */
  const char* method;
  const char* preconditioner;
  const char* reason; /* Empty if it converged. */
  const char*
      summary; /* A few sentences, also on the choice of method, and on unused options and hints. */
  const double* history; /* The guess's relative residual, then each iteration's estimate. */
  int64_t history_size;
  double condition_estimate; /* From CG; otherwise NaN. */
  double normal_residual;    /* From least squares; otherwise NaN. */
  double error_estimate;     /* x's relative error, in its worst part; NaN if there is none. */
  int limited_by_precision;  /* Converged, though rounding x leaves more than the default rtol. */
} cusk_report;

/* Of the latest solve. *report lives until the next one, or as long as the solver. */
cusk_status cusk_solver_get_report(cusk_solver solver, const cusk_report** report);

cusk_status cusk_solver_destroy(cusk_solver solver);

/* ---- Files: HDF5, .npz, .npy, Matrix Market and text. ----
 * `name` is a dataset, a member, a column to read, or null. Writing under a name keeps the rest of
 * the file. Reading rounds decimal text once, and fails if the type cannot hold a binary value. */

cusk_status cusk_matrix_read(cusk_matrix* matrix, const char* path, const char* name,
                             cusk_type type);
cusk_status cusk_matrix_write(cusk_matrix matrix, const char* path, const char* name);

/* A vector in a file is one row or one column. */
cusk_status cusk_vector_read_size(int64_t* size, const char* path, const char* name);
cusk_status cusk_vector_read(cusk_array vector, const char* path, const char* name);
cusk_status cusk_vector_write(cusk_array vector, const char* path, const char* name);

/* Not for users. Keeps cusk in order with code that is built with `--default-stream per-thread`. */
void cusk_detail_default_to_legacy_stream(void);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
__attribute__((constructor)) static void cusk_detail_on_load(void) {
  cusk_detail_default_to_legacy_stream();
}
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
