// <cusk/distributed.hpp> and <cusk/c_mpi.h>, on any number of ranks.

#include <filesystem>
#include <iostream>

#include <cusk/c_mpi.h>
#include <cusk/distributed.hpp>
#include <cusk/io.hpp>

namespace {

using namespace cusk;

constexpr const char* path = "release_across_ranks.h5";

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("not so: " + what);
}

void call(cusk_status status) { expect(status == CUSK_SUCCESS, cusk_last_error()); }

void check_cpp(MPI_Comm ranks) {
  const DeviceScope on(distributed::device_for(ranks));
  const distributed::Matrix<double> built = distributed::gallery::make(ranks, "poisson5", 6);
  const distributed::Range own = built.rows();
  expect(own == distributed::even_share(ranks, 36), "the rows are an even share");
  const distributed::Matrix<double> a(ranks, own.first, built.local_rows());
  expect(a.shape() == Shape(36, 36) && a.nnz() == 156, "it is the whole matrix");
  a.set_values(eval(2 * built.local_rows().data()));

  const Array<double> exact = distributed::gallery::rhs(own);
  const Array<double> x = zeros(own.count);
  const linalg::Report report = linalg::Solver(a).solve(matmul(built, exact), x);
  distributed::together(ranks, [&] { expect(allclose(2 * x, exact), to_string(report)); });
  distributed::save(ranks, path, "x", x);
  expect(array_equal(distributed::load(ranks, path, {.name = "x", .rows = own}), x), "x is kept");
  expect(distributed::gather(ranks, x).size() == (own.first == 0 ? 36 : 0), "rank 0 has all of x");
}

void check_c(MPI_Comm ranks) {
  std::int64_t first = 0;
  std::int64_t count = 0;
  call(cusk_set_device_mpi(ranks));
  call(cusk_even_share_mpi(ranks, 36, &first, &count));
  const auto indptr = arange(count + 1).to_vector();
  const auto indices = arange(first, first + count).to_vector();
  const std::vector<double> twos(count, 2);
  std::vector<double> x(count);
  const auto doubles = [&](const double* data) {
    return cusk_host_array(data, count, CUSK_FLOAT64);
  };

  cusk_matrix a = nullptr;
  call(cusk_matrix_create_csr_mpi(
      &a, ranks, first, count, 36, cusk_host_array(indptr.data(), count + 1, CUSK_INT64),
      cusk_host_array(indices.data(), count, CUSK_INT64), doubles(twos.data()), 0));
  call(cusk_vector_write_mpi(doubles(twos.data()), ranks, path, nullptr));
  call(cusk_vector_read_mpi(doubles(x.data()), ranks, path, "x"));
  call(cusk_matrix_multiply(a, doubles(x.data()), doubles(x.data())));
  expect(x == std::vector<double>(count, 4), "the product is right");
  call(cusk_matrix_destroy(a));

  distributed::together(ranks, [&] {
    if (first == 0) io::save(path, sparse::eye(36));
  });
  expect(distributed::load_matrix(ranks, path).nnz() == 36, "the matrix is read");
  call(cusk_matrix_read_mpi(&a, ranks, path, nullptr, CUSK_FLOAT64));
  call(cusk_matrix_destroy(a));
  if (first == 0) std::filesystem::remove(path);
}

}  // namespace

int main() try {
  MPI_Init(nullptr, nullptr);
  check_cpp(MPI_COMM_WORLD);
  check_c(MPI_COMM_WORLD);
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
