// The values of A B, given its pattern. A few groups of lanes each take their own rows of B, which
// they read in one piece, into sums of their own. So no two lanes add to one place at once.

#include <algorithm>
#include <bit>

#include <cusk/internal/for_each.hpp>

#include "spgemm/short_rows.hpp"

namespace cusk::detail::csr {
namespace {

struct Job {
  int64_t rows;
  ShortRows a, b, c;
  double* values;
  int lanes;     // Of a team, which has one row of the product.
  int capacity;  // Even, and at least that row's length.
  int bits;      // Of the table that gives a column's place in it.

  __host__ __device__ int team_bytes(int width) const {
    return capacity * (8 * lanes / width + 4) + (4 << bits);
  }
};

struct Places {
  uint32_t* columns;
  int* table;
  int bits;

  __device__ int home(uint32_t column) const { return (column * 0x9E3779B1U) >> (32 - bits); }
  __device__ int after(int slot) const { return (slot + 1) & ((1 << bits) - 1); }

  __device__ int of(uint32_t column) const {
    int slot = home(column);
    int place = table[slot];
    while (columns[place] != column) place = table[slot = after(slot)];
    return place;
  }
};

template <int Width>
__global__ void __launch_bounds__(128) known_rows_kernel(Job job) {
  extern __shared__ double memory[];
  const int lane = static_cast<int>(threadIdx.x) & (job.lanes - 1);
  const int team = static_cast<int>(threadIdx.x) >> (__ffs(job.lanes) - 1);
  const int groups = job.lanes / Width;
  const int in_group = lane % Width;
  const int64_t row = int64_t{blockIdx.x} * (blockDim.x >> (__ffs(job.lanes) - 1)) + team;
  double* all_sums = memory + team * (job.team_bytes(Width) / 8);
  double* sums = all_sums + lane / Width * job.capacity;
  auto* columns = reinterpret_cast<uint32_t*>(all_sums + groups * job.capacity);
  const Places places{columns, reinterpret_cast<int*>(columns + job.capacity), job.bits};
  for (int slot = lane; slot < (1 << job.bits); slot += job.lanes) places.table[slot] = -1;
  __syncwarp();
  await_previous_kernel();

  const bool is_spare = row >= job.rows;
  const uint32_t first = is_spare ? 0 : job.a.indptr[row];
  const uint32_t last = is_spare ? 0 : job.a.indptr[row + 1];
  const uint32_t start = is_spare ? 0 : job.c.indptr[row];
  const int length = is_spare ? 0 : static_cast<int>(job.c.indptr[row + 1] - start);

  struct ScaledRow {
    uint32_t first = 0, last = 0;
    double factor = 0;
  };
  // A group's lanes hold its next rows of B.
  const auto row_of_b = [&](uint32_t chunk) -> ScaledRow {
    const uint32_t k = chunk + in_group * groups + lane / Width;
    if (k >= last) return {};
    const uint32_t* bounds = job.b.indptr + __ldg(job.a.indices + k);
    return {__ldg(bounds), __ldg(bounds + 1), __ldg(job.a.values + k)};
  };
  ScaledRow next = row_of_b(first);

  for (int place = lane; place < length; place += job.lanes) {
    const uint32_t column = columns[place] = __ldg(job.c.indices + start + place);
    int slot = places.home(column);
    while (atomicCAS(places.table + slot, -1, place) != -1) slot = places.after(slot);
  }
  for (int place = in_group; place < length; place += Width) sums[place] = 0;
  __syncwarp();

  for (uint32_t chunk = first; __any_sync(~0U, chunk < last); chunk += job.lanes) {
    const ScaledRow held = next;
    next = row_of_b(chunk + job.lanes);
    constexpr int together = 2;
    for (int step = 0; step < Width && __any_sync(~0U, chunk + step * groups < last);
         step += together) {
      ScaledRow rows[together];
      uint32_t keys[together][2];
      double terms[together][2];
#pragma unroll
      for (int r = 0; r < together; ++r) {
        rows[r] = {__shfl_sync(~0U, held.first, step + r, Width) + in_group,
                   __shfl_sync(~0U, held.last, step + r, Width),
                   __shfl_sync(~0U, held.factor, step + r, Width)};
#pragma unroll
        for (int n = 0; n < 2; ++n) {
          const uint32_t j = rows[r].first + n * Width;
          keys[r][n] = j < rows[r].last ? __ldg(job.b.indices + j) : 0;
          terms[r][n] = j < rows[r].last ? __ldg(job.b.values + j) : 0;
        }
      }
#pragma unroll
      for (int r = 0; r < together; ++r) {
#pragma unroll
        for (int n = 0; n < 2; ++n) {
          if (rows[r].first + n * Width < rows[r].last) {
            sums[places.of(keys[r][n])] += rows[r].factor * terms[r][n];
          }
        }
#pragma unroll 1
        for (uint32_t j = rows[r].first + 2 * Width; j < rows[r].last; j += Width) {
          sums[places.of(__ldg(job.b.indices + j))] += rows[r].factor * __ldg(job.b.values + j);
        }
        __syncwarp();
      }
    }
  }

  for (int place = lane; place < length; place += job.lanes) {
    double sum = 0;
    for (int group = 0; group < groups; ++group) sum += all_sums[group * job.capacity + place];
    job.values[start + place] = sum;
  }
}

}  // namespace

void sum_known_rows(const Matrix& a, const Matrix& b, const Matrix& product, int longest_row) {
  const auto power_of_two = [](double near, int least) {
    return std::clamp(static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(near)))),
                      least, 32);
  };
  const int width =
      power_of_two(0.5 * static_cast<double>(b.nnz()) / static_cast<double>(b.rows()), 4);
  Job job{a.rows(),
          ShortRows(a),
          ShortRows(b),
          ShortRows(product),
          values_out<double>(product.data),
          power_of_two(0.25 * static_cast<double>(a.nnz()) / static_cast<double>(a.rows()),
                       std::max(8, width)),
          longest_row + longest_row % 2,
          bits_for(longest_row + longest_row / 2 + 1)};
  constexpr int threads = 128;
  while (job.lanes < 32 && threads / job.lanes * job.team_bytes(width) > (16 << 10)) job.lanes *= 2;
  const int teams = std::min(threads / job.lanes, (48 << 10) / job.team_bytes(width));
  const Grid grid{.blocks = divide_up(a.rows(), teams),
                  .threads = teams * job.lanes,
                  .shared_bytes = static_cast<std::uint16_t>(teams * job.team_bytes(width))};
  if (width == 4) return launch(a.device(), known_rows_kernel<4>, grid, job);
  if (width == 8) return launch(a.device(), known_rows_kernel<8>, grid, job);
  if (width == 16) return launch(a.device(), known_rows_kernel<16>, grid, job);
  launch(a.device(), known_rows_kernel<32>, grid, job);
}

}  // namespace cusk::detail::csr
