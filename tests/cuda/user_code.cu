// A user's .cu file: it opens cusk's namespace beside CUDA's global names.

#include <cusk/dense.hpp>
#include <cusk/io.hpp>
#include <cusk/linalg.hpp>

#include "cuda/user_code.hpp"

using namespace cusk;

namespace {

constexpr int threads = 256;

unsigned blocks_for(std::int64_t count) {
  return static_cast<unsigned>((count + threads - 1) / threads);
}

__global__ void second_difference(const double* x, double* y, std::int64_t count) {
  const std::int64_t i = blockIdx.x * std::int64_t{threads} + threadIdx.x;
  if (i < count) y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < count ? x[i + 1] : 0);
}

// CUDA's own functions of these names still serve scalars.
__global__ void mark_squares(StridedView<double> board) {
  board(blockIdx.x, threadIdx.x) = max(pow(-1.0, blockIdx.x + threadIdx.x), 0.0) * sqrt(exp(0.0));
}

}  // namespace

std::vector<double> solve_with_own_kernel(const std::vector<double>& b, bool recordable) {
  const auto n = std::ssize(b);
  const auto matvec = [n](const Array<const double>& x, const Array<double>& y) {
    second_difference<<<blocks_for(n), threads, 0, Stream::current().native()>>>(x.data(), y.data(),
                                                                                 n);
  };
  linalg::Solver<double> solver({{n, n}, matvec, {.recordable = recordable}}, {.rtol = 1e-12});
  const Array<double> x = zeros<double>({n});
  if (!solver.solve(asarray(b), x).converged()) return {};
  return x(slice(none, none), newaxis).to_vector();
}

std::vector<double> checkerboard_with_own_kernel() {
  const Array<double> board = zeros<double>({3, 2});
  mark_squares<<<2, 3, 0, Stream::current().native()>>>(strided_view(board.transpose()));
  if (!all(board >= 0) || any(isnan(board)) || max(board).item() != 1) return {};
  if (min(board, 0).size() != 2 || norm(board).item() != linalg::norm(board).item()) return {};
  return round(sqrt(abs(pow(board, 2))) * exp(0 * board)).to_vector();
}
