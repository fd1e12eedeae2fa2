#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/distributed/matrix.hpp>

namespace cusk {
namespace distributed {

struct LoadOptions {
  detail::ByName by_name{};
  std::string name{};  ///< It may be left out if the file holds one array or matrix.
  std::optional<Range> rows = std::nullopt;  ///< This rank's. By default an even share.
  Device device = Device::current();

  // As in io::LoadOptions.
  bool allow_outside = false;
  bool allow_huge = false;
};

}  // namespace distributed

namespace detail::mpi {

SharedState load_matrix(MPI_Comm communicator, const std::filesystem::path& path, DType dtype,
                        const distributed::LoadOptions& options);
UntypedArray load_rows(MPI_Comm communicator, const std::filesystem::path& path, DType dtype,
                       const distributed::LoadOptions& options);
void save_rows(MPI_Comm communicator, const std::filesystem::path& path, std::string_view name,
               const UntypedArray& own);
UntypedArray gather_rows(MPI_Comm communicator, const UntypedArray& own);

}  // namespace detail::mpi

namespace distributed {

/// Each rank reads only its own rows, from one HDF5 file. Waits, as do the others here.
template <detail::Scalar T = double>
Matrix<T> load_matrix(MPI_Comm communicator, const std::filesystem::path& path,
                      const LoadOptions& options = {}) {
  return Matrix<T>(detail::mpi::load_matrix(communicator, path, detail::dtype_of<T>(), options));
}

/// This rank's part of the first axis. A file that is not HDF5 passes whole through host memory.
template <detail::Scalar T = double>
Array<T> load(MPI_Comm communicator, const std::filesystem::path& path,
              const LoadOptions& options = {}) {
  return Array<T>(detail::mpi::load_rows(communicator, path, detail::dtype_of<T>(), options));
}

/// Writes the ranks' parts, one below another, as the only dataset of a new HDF5 file. The file
/// does not depend on how they were split, and on any error an old one is left as it was.
template <ArrayLike Own>
requires detail::Scalar<typename std::remove_cvref_t<Own>::value_type>
void save(MPI_Comm communicator, const std::filesystem::path& path, std::string_view name,
          Own&& own) {
  detail::mpi::save_rows(communicator, path, name, std::forward<Own>(own).eval().untyped());
}

/// The ranks' parts, one below another, on the first rank's CPU. The others get no rows.
template <ArrayLike Own, detail::Scalar T = typename std::remove_cvref_t<Own>::value_type>
Array<T> gather(MPI_Comm communicator, Own&& own) {
  return Array<T>(detail::mpi::gather_rows(communicator, std::forward<Own>(own).eval().untyped()));
}

}  // namespace distributed
}  // namespace cusk
