// Newton's method for -lap u + u^3 = f on a periodic square, in a code with its own kernels, memory
// and non-blocking stream. cusk works on those very arrays, in that stream's order.

#include <cmath>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <cusk/linalg.hpp>

namespace {

constexpr int m = 512;
constexpr int n = m * m;
constexpr int width = 5;
constexpr int threads = 256;
constexpr double h = 1.0 / m;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
T* allocate(int count) {
  T* pointer = nullptr;
  check(cudaMalloc(&pointer, count * sizeof(T)));
  return pointer;
}

__host__ __device__ double exact(int point) {
  constexpr double turn = 6.283185307179586 * h;
  return 10 + sin(turn * (point % m)) * cos(turn * (point / m));
}

__global__ void build_pattern(int* indptr, int* indices, double* u) {
  const int row = blockIdx.x * threads + threadIdx.x;
  const int x = row % m;
  const int columns[width] = {row, row - x + (x + 1) % m, row - x + (x + m - 1) % m, (row + m) % n,
                              (row + n - m) % n};
  // A borrowed matrix has sorted rows.
  for (const int column : columns) {
    int rank = 0;
    for (const int other : columns) rank += other < column;
    indices[width * row + rank] = column;
  }
  indptr[row + 1] = width * (row + 1);
  if (row == 0) indptr[0] = 0;
  u[row] = 15;
}

// f is whatever makes exact() solve the discrete equations.
__global__ void linearize(const int* indices, const double* u, double* jacobian, double* residual) {
  const int row = blockIdx.x * threads + threadIdx.x;
  double sum = pow(exact(row), 3) - pow(u[row], 3);
  for (int k = width * row; k < width * (row + 1); ++k) {
    const int column = indices[k];
    const double coupling = (column == row ? 4 : -1) / (h * h);
    jacobian[k] = coupling + (column == row ? 3 * u[row] * u[row] : 0);
    sum += coupling * (exact(column) - u[column]);
  }
  residual[row] = sum;
}

__global__ void take_step(double* u, double* step) {
  const int row = blockIdx.x * threads + threadIdx.x;
  u[row] += step[row];
  step[row] = 0;
}

}  // namespace

int main() try {
  if (cusk::gpu_count() == 0) {
    std::cout << "skipped: " << cusk::why_no_gpu() << '\n';
    return 77;
  }
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  int* indptr = allocate<int>(n + 1);
  int* indices = allocate<int>(width * n);
  double* jacobian = allocate<double>(width * n);
  double* u = allocate<double>(n);
  double* residual = allocate<double>(n);
  double* step = allocate<double>(n);
  check(cudaMemsetAsync(step, 0, n * sizeof(double), stream));
  build_pattern<<<n / threads, threads, 0, stream>>>(indptr, indices, u);
  linearize<<<n / threads, threads, 0, stream>>>(indices, u, jacobian, residual);
  {
    using namespace cusk;
    const StreamScope ordered(Stream::borrow(stream));
    const Device gpu = Device::cuda(0);
    const auto a = sparse::Csr<double>::borrow({n, n}, Array<int>::borrow(indptr, n + 1, gpu),
                                               Array<int>::borrow(indices, width * n, gpu),
                                               Array<double>::borrow(jacobian, width * n, gpu));
    const auto b = Array<const double>::borrow(residual, n, gpu);
    const auto x = Array<double>::borrow(step, n, gpu);
    linalg::Solver<double> solver(a, {.rtol = 1e-6});
    for (int newton = 0; newton < 7; ++newton) {
      const linalg::Report report = solver.solve(b, x);
      std::cout << report << '\n';
      if (!report.converged()) return 1;
      take_step<<<n / threads, threads, 0, stream>>>(u, step);
      linearize<<<n / threads, threads, 0, stream>>>(indices, u, jacobian, residual);
      solver.update(a);
    }
  }
  std::vector<double> found(n);
  check(cudaMemcpyAsync(found.data(), u, n * sizeof(double), cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  check(cudaGetLastError());
  for (void* pointer : std::vector<void*>{indptr, indices, jacobian, u, residual, step}) {
    check(cudaFree(pointer));
  }
  check(cudaStreamDestroy(stream));

  int wrong = 0;
  for (int point = 0; point < n; ++point) wrong += !(std::abs(found[point] - exact(point)) < 1e-9);
  std::cout << wrong << " points are off by more than 1e-9\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
