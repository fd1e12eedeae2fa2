#include "factor/sweep_inverse.hpp"

#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

struct Pivot {
  double merit = 0;
  int64_t row = -1;
  friend CUSK_HOST_DEVICE Pivot operator+(Pivot a, Pivot b) {
    return b.merit > a.merit || (b.merit == a.merit && b.row < a.row) ? b : a;
  }
};

// Sweeps on the pivot that the launch before chose, if any, and finds the next.
struct Sweep {
  uint32_t n;
  const double *from, *sizes;
  double* to;
  double tolerance;
  const Pivot* chosen;
  int32_t* is_swept;
  int64_t k = -1;
  double inverse = 0;

  CUSK_HOST_DEVICE bool begin() {
    if (chosen != nullptr) k = chosen->row;
    if (k >= 0) inverse = 1 / from[k * n + k];
    return true;
  }

  CUSK_HOST_DEVICE double swept(int64_t i, int64_t j) const {
    if (i == k) return j == k ? inverse : inverse * from[k * n + j];
    const double factor = inverse * from[i * n + k];
    return j == k ? -factor : from[i * n + j] - factor * from[k * n + j];
  }

  CUSK_HOST_DEVICE Pivot operator()(int64_t item) const {
    const int64_t i = static_cast<uint32_t>(item) / n;
    const int64_t j = item - i * n;
    const double value = k >= 0 ? swept(i, j) : from[item];
    to[item] = value;
    if (i != j) return {};
    if (i == k) is_swept[i] = 1;
    const double merit = std::fabs(value) / sizes[i];
    return is_swept[i] == 0 && merit > tolerance ? Pivot{merit, i} : Pivot{};
  }
};

struct KeepSwept {
  uint32_t n;
  const double* from;
  const int32_t* is_swept;
  double* to;
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    to[item] = is_swept[item / n] != 0 && is_swept[item % n] != 0 ? from[item] : 0;
  }
};

#ifdef __CUDACC__

constexpr int warps = 16;
constexpr int most_rows_in_registers = 160;

// A thread's share of the matrix. Warps take turns at the rows, and lanes at the columns.
struct Tile {
  static constexpr int rows = most_rows_in_registers / warps;
  static constexpr int columns = most_rows_in_registers / 32;
  double values[rows][columns];

  static __device__ int row_of(int r) { return r * warps + static_cast<int>(threadIdx.x / 32); }
  static __device__ int column_of(int c) { return c * 32 + static_cast<int>(threadIdx.x % 32); }

  template <class Work>
  __device__ void each(const Work& work) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int c = 0; c < columns; ++c) work(row_of(r), column_of(c), values[r][c]);
    }
  }

  // Leaves zeros behind.
  __device__ void take_out(int k, double* row, double* column) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row_of(r) != k) continue;
#pragma unroll
      for (int c = 0; c < columns; ++c) {
        row[column_of(c)] = values[r][c];
        values[r][c] = 0;
      }
    }
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      if (column_of(c) != k) continue;
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        column[row_of(r)] = values[r][c];
        values[r][c] = 0;
      }
    }
  }
};

// All sweeps in one launch.
__global__ void __launch_bounds__(32 * warps, 1)
    sweep_in_registers(int n, double* a, const double* sizes, double tolerance) {
  constexpr int most = most_rows_in_registers;
  __shared__ double row[most], column[most], inverse;
  __shared__ bool is_swept[most];
  __shared__ uint64_t storage[most / 32 * sizeof(Pivot) / 8];
  Pivot* const best_of_warps = reinterpret_cast<Pivot*>(storage);
  const auto thread = static_cast<int>(threadIdx.x);
  await_previous_kernel();
  Tile tile;
  tile.each([&](int i, int j, double& value) { value = i < n && j < n ? a[i * n + j] : 0; });
  // Each of the first threads follows one entry of the diagonal.
  double diagonal = thread < n ? a[thread * n + thread] : 0;
  if (thread < most) is_swept[thread] = thread >= n;
  for (;;) {
    if (thread < most) {
      Pivot own;
      if (!is_swept[thread]) own = {std::fabs(diagonal) / sizes[thread], thread};
      const Pivot best = sum_over_lanes(own.merit > tolerance ? own : Pivot{}, 32);
      if (thread % 32 == 0) best_of_warps[thread / 32] = best;
    }
    __syncthreads();
    Pivot pivot;
    for (int warp = 0; warp < most / 32; ++warp) pivot = pivot + best_of_warps[warp];
    const auto k = static_cast<int>(pivot.row);
    if (k < 0) break;
    tile.take_out(k, row, column);
    __syncthreads();
    // With these, one formula also serves the pivot's own row and column.
    if (thread == k) {
      inverse = 1 / diagonal;
      row[k] = 1;
      column[k] = -1;
      is_swept[k] = true;
    }
    __syncthreads();
    tile.each([&](int i, int j, double& value) { value -= inverse * column[i] * row[j]; });
    if (thread < most) diagonal -= inverse * column[thread] * row[thread];
  }
  tile.each([&](int i, int j, double value) {
    if (i < n && j < n) a[i * n + j] = is_swept[i] && is_swept[j] ? value : 0;
  });
}

#endif

}  // namespace

void sweep_inverse(const Array<double>& a, const Array<const double>& sizes, double tolerance) {
  const Device device = a.device();
  const auto n = static_cast<uint32_t>(a.shape(0));
#ifdef __CUDACC__
  if (device.is_cuda() && n <= most_rows_in_registers) {
    return launch(device, sweep_in_registers, Grid{.threads = 32 * warps}, static_cast<int>(n),
                  pointer(a), pointer(sizes), tolerance);
  }
#endif
  const auto other = empty<double>(a.shape(), device);
  const auto is_swept = zeros<int32_t>(n, device);
  const Buffer pivots(2 * sizeof(Pivot), device);
  const ReductionScratch scratch(device, a.size());
  double* from = pointer(a);
  double* to = pointer(other);
  for (uint32_t step = 0; step <= n; ++step) {
    const Pivot* chosen = step > 0 ? pointer_to<Pivot>(pivots) + (step - 1) % 2 : nullptr;
    transform_reduce(scratch, a.size(),
                     Sweep{n, from, pointer(sizes), to, tolerance, chosen, pointer(is_swept)},
                     StoreSum<Pivot>{pointer_to<Pivot>(pivots) + step % 2});
    std::swap(from, to);
  }
  for_each(device, a.size(), KeepSwept{n, from, pointer(is_swept), pointer(a)});
}

}  // namespace cusk::detail
