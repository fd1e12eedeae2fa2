#pragma once

#include <cstdint>
#include <string_view>

#include <cusk/distributed/matrix.hpp>

namespace cusk::distributed::gallery {

/// A system of sparse::gallery. Each rank builds only its even_share. Waits.
Matrix<double> make(MPI_Comm communicator, std::string_view name, std::int64_t n,
                    Device device = Device::current());

/// Those elements of sparse::gallery::rhs. Does not communicate.
Array<double> rhs(Range rows, Device device = Device::current());

}  // namespace cusk::distributed::gallery
