// The same calls with Fortran's handle for a communicator, which only C can convert.

#include <cusk/c_mpi.h>

namespace {

// Converting one outside a run of MPI would end the program, where the call gives a message.
MPI_Comm converted(MPI_Fint handle) {
  int has_begun = 0;
  int is_over = 0;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&is_over);
  return has_begun != 0 && is_over == 0 ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
}

}  // namespace

extern "C" {

cusk_status cusk_fortran_set_device(MPI_Fint ranks) {
  return cusk_set_device_mpi(converted(ranks));
}

cusk_status cusk_fortran_create_csr(cusk_matrix* matrix, MPI_Fint ranks, int64_t first_row,
                                    int64_t rows, int64_t columns, cusk_array indptr,
                                    cusk_array indices, cusk_array values, int base) {
  return cusk_matrix_create_csr_mpi(matrix, converted(ranks), first_row, rows, columns, indptr,
                                    indices, values, base);
}

cusk_status cusk_fortran_even_share(MPI_Fint ranks, int64_t total, int64_t* first, int64_t* count) {
  return cusk_even_share_mpi(converted(ranks), total, first, count);
}

cusk_status cusk_fortran_read_matrix(cusk_matrix* matrix, MPI_Fint ranks, const char* path,
                                     const char* name, cusk_type type) {
  return cusk_matrix_read_mpi(matrix, converted(ranks), path, name, type);
}

cusk_status cusk_fortran_read_vector(cusk_array vector, MPI_Fint ranks, const char* path,
                                     const char* name) {
  return cusk_vector_read_mpi(vector, converted(ranks), path, name);
}

cusk_status cusk_fortran_write_vector(cusk_array vector, MPI_Fint ranks, const char* path,
                                      const char* name) {
  return cusk_vector_write_mpi(vector, converted(ranks), path, name);
}
}
