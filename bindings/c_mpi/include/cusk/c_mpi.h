/* Matrices whose rows lie on several MPI ranks. The calls of <cusk/c.h> take them too, with each
 * rank's own part of every vector.
 *
 * All ranks make these calls together, and so too cusk_matrix_set_values, cusk_matrix_multiply,
 * cusk_solver_set_coordinates, cusk_solver_set_up and cusk_solver_solve. All then return the same
 * status, unless one was given a bad handle or communicator. */

#ifndef CUSK_C_MPI_H
#define CUSK_C_MPI_H

#include <mpi.h>

#include <cusk/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls cusk_set_device with a GPU for this rank: those of each machine take its GPUs in turn. */
cusk_status cusk_set_device_mpi(MPI_Comm communicator);

/* From this rank's `rows` consecutive rows, which follow those of the rank before it. `first_row`
 * and the indices are those of the whole matrix, and count from `base`. The arrays are as for
 * cusk_matrix_create_csr, but are always copied. If the matrix is not square, the ranks get about
 * equal parts of x: cusk_even_share_mpi tells which. */
cusk_status cusk_matrix_create_csr_mpi(cusk_matrix* matrix, MPI_Comm communicator,
                                       int64_t first_row, int64_t rows, int64_t columns,
                                       cusk_array indptr, cusk_array indices, cusk_array values,
                                       int base);

/* This rank's part of so many rows, counted from 0. Does not communicate. */
cusk_status cusk_even_share_mpi(MPI_Comm communicator, int64_t total, int64_t* first,
                                int64_t* count);

/* Each rank reads its even share from one HDF5 file. */
cusk_status cusk_matrix_read_mpi(cusk_matrix* matrix, MPI_Comm communicator, const char* path,
                                 const char* name, cusk_type type);

/* The ranks' vectors follow one another in the file. Writing makes a new HDF5 file with that one
 * dataset, which is "x" if the name is null. */
cusk_status cusk_vector_read_mpi(cusk_array vector, MPI_Comm communicator, const char* path,
                                 const char* name);
cusk_status cusk_vector_write_mpi(cusk_array vector, MPI_Comm communicator, const char* path,
                                  const char* name);

#ifdef __cplusplus
}
#endif

#endif
