// The file functions of a build without io.

#include "boundary.hpp"

namespace {

cusk_status refuse(const char* function) {
  return cusk::detail::c::guarded(function, [] {
    throw cusk::detail::c::StatusError(CUSK_ERROR_FILE,
                                       "this cusk was built with CUSK_BUILD_IO=OFF");
  });
}

}  // namespace

cusk_status cusk_matrix_read(cusk_matrix* matrix, const char* /*path*/, const char* /*name*/,
                             cusk_type /*type*/) {
  if (matrix != nullptr) *matrix = nullptr;
  return refuse(__func__);
}

cusk_status cusk_matrix_write(cusk_matrix /*matrix*/, const char* /*path*/, const char* /*name*/) {
  return refuse(__func__);
}

cusk_status cusk_vector_read_size(int64_t* /*size*/, const char* /*path*/, const char* /*name*/) {
  return refuse(__func__);
}

cusk_status cusk_vector_read(cusk_array /*vector*/, const char* /*path*/, const char* /*name*/) {
  return refuse(__func__);
}

cusk_status cusk_vector_write(cusk_array /*vector*/, const char* /*path*/, const char* /*name*/) {
  return refuse(__func__);
}
