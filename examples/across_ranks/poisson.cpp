// -u'' = f on a square, with each rank assembling its own rows: mpirun -n 4 poisson [FILE.h5]
//
// f is a product of sines, so the discrete solution is known exactly.

#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <vector>

#include <cusk/dense.hpp>
#include <cusk/distributed.hpp>

using namespace cusk;
using std::int64_t;

namespace {

constexpr int64_t n = 300;
constexpr double step = std::numbers::pi / (n + 1);

double mode(int64_t line) { return std::sin(step * static_cast<double>(line + 1)); }

// The columns are those of the whole matrix.
distributed::Matrix<double> assemble(distributed::Range own) {
  std::vector<int64_t> indptr{0};
  std::vector<int64_t> columns;
  std::vector<double> values;
  for (int64_t row = own.first; row < own.first + own.count; ++row) {
    for (const int64_t column : std::array{row - n, row - 1, row, row + 1, row + n}) {
      const bool is_in_line = column / n == row / n || column % n == row % n;
      if (column < 0 || column >= n * n || !is_in_line) continue;
      columns.push_back(column);
      values.push_back(column == row ? 4 : -1);
    }
    indptr.push_back(std::ssize(columns));
  }
  return {MPI_COMM_WORLD,  own.first,        {own.count, n * n},
          asarray(indptr), asarray(columns), asarray(values)};
}

void run(const char* out, bool speaks) {
  const DeviceScope on(distributed::device_for(MPI_COMM_WORLD));
  const distributed::Range own = distributed::even_share(MPI_COMM_WORLD, n * n);
  std::vector<double> exact;
  exact.reserve(own.count);
  for (int64_t row = own.first; row < own.first + own.count; ++row) {
    exact.push_back(mode(row / n) * mode(row % n));
  }
  const Array<double> b = (4 - 4 * std::cos(step)) * asarray(exact);
  const auto x = zeros<double>(own.count);

  linalg::Solver solver(assemble(own));
  const linalg::Report report = solver.solve(b, x);
  const linalg::Hierarchy levels = solver.hierarchy();
  if (speaks) std::cout << report << '\n' << levels;
  if (!report.converged() || any(abs(x - asarray(exact)) > 1e-6).item()) {
    throw Error("the solution is wrong");
  }
  if (out != nullptr) distributed::save(MPI_COMM_WORLD, out, "u", x);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 0;
  try {
    // An exception on one rank then reaches them all, instead of leaving the others waiting.
    distributed::together(MPI_COMM_WORLD, [&] { run(argc > 1 ? argv[1] : nullptr, rank == 0); });
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << error.what() << '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
