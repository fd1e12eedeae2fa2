// A team holds a cursor into each row of B that a row of A names, and takes the least column at
// each step (F. Gremse et al., "GPU-Accelerated Sparse Matrix-Matrix Multiplication by Iterative
// Row Merging", 2015). It needs no table and no sort.

#include <algorithm>
#include <utility>

#include <cusk/internal/row_teams.hpp>
#include <cusk/internal/sample.hpp>

#include "spgemm/short_rows.hpp"

namespace cusk::detail::csr {
namespace {

constexpr uint32_t past_all = ~0U;
constexpr int small_teams_threads = 128;
constexpr int whole_block = 0;

struct Job {
  int64_t rows;
  ShortRows a, b;
  int64_t* counts = nullptr;
  const uint32_t* indptr = nullptr;  // Without it, each row of the result has `room` places.
  uint32_t* indices = nullptr;
  double* values = nullptr;
  uint32_t room = ~0U;
  uint32_t longest_done = 0;             // Rows of the result that are no longer are passed over.
  Sample sample = Sample(0);             // If it has any rows, only those are counted.
  uint32_t shortest = 0, longest = ~0U;  // Other rows of A are left to another launch.
};

struct Step {
  double sum;     // Of the column just taken.
  uint32_t next;  // The least column left.
};

template <int Lanes, bool Sums>
__device__ __forceinline__ Step over_team(Step own, int parity) {
  constexpr int in_warp = Lanes == whole_block ? 32 : Lanes;
#pragma unroll
  for (int gap = in_warp / 2; gap > 0; gap /= 2) {
    if (Sums) own.sum += __shfl_xor_sync(~0U, own.sum, gap);
#if __CUDA_ARCH__ >= 800
    if (in_warp == 32) continue;
#endif
    own.next = min(own.next, __shfl_xor_sync(~0U, own.next, gap));
  }
#if __CUDA_ARCH__ >= 800
  if (in_warp == 32) own.next = __reduce_min_sync(~0U, own.next);
#endif
  if constexpr (Lanes == whole_block) {
    __shared__ Step of_warps[2][16];
    if (threadIdx.x % 32 == 0) of_warps[parity][threadIdx.x / 32] = own;
    __syncthreads();
    own = of_warps[parity][0];
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) {
      own = {own.sum + of_warps[parity][warp].sum, min(own.next, of_warps[parity][warp].next)};
    }
  }
  return own;
}

template <int Lanes, int Cursors, bool Sums>
__global__ void __launch_bounds__(Lanes == whole_block ? 512 : small_teams_threads)
    merge_kernel(Job job) {
  const uint32_t lanes = Lanes == whole_block ? blockDim.x : Lanes;
  const uint32_t lane = threadIdx.x & (lanes - 1);
  const int64_t row =
      Lanes == whole_block ? blockIdx.x : (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / lanes;
  await_previous_kernel();
  bool is_spare = row >= job.rows;
  uint32_t start = static_cast<uint32_t>(row) * job.room;
  if (Sums && !is_spare && job.indptr != nullptr) {
    start = job.indptr[row];
    if (job.longest_done > 0) is_spare = job.indptr[row + 1] - start <= job.longest_done;
  }
  const int64_t of_a = !Sums && job.sample.count > 0 ? job.sample[row] : row;
  const uint32_t first = is_spare ? 0 : job.a.indptr[of_a];
  uint32_t length = is_spare ? 0 : job.a.indptr[of_a + 1] - first;
  if (length < job.shortest || length > job.longest) {
    is_spare = true;
    length = 0;
  }
  if (__all_sync(~0U, is_spare)) return;

  uint32_t at[Cursors], end[Cursors], head[Cursors];
  double factor[Cursors];
#pragma unroll
  for (int c = 0; c < Cursors; ++c) {
    const uint32_t k = c * lanes + lane;
    head[c] = k < length ? __ldg(job.a.indices + first + k) : past_all;
    factor[c] = Sums && k < length ? __ldg(job.a.values + first + k) : 0;
  }
#pragma unroll
  for (int c = 0; c < Cursors; ++c) {
    at[c] = head[c] != past_all ? __ldg(job.b.indptr + head[c]) : 0;
    end[c] = head[c] != past_all ? __ldg(job.b.indptr + head[c] + 1) : 0;
  }
  Step step{0, past_all};
#pragma unroll
  for (int c = 0; c < Cursors; ++c) {
    head[c] = at[c] < end[c] ? __ldg(job.b.indices + at[c]) : past_all;
    step.next = min(step.next, head[c]);
  }
  // The later cursors are idle in most warps.
  const bool uses_half =
      Cursors < most_cursors || Lanes == 1 || __any_sync(~0U, length > Cursors / 2 * lanes);

  // A branch for each cursor pays where a warp mostly skips it, or has few.
  constexpr bool branches = Lanes < 4 || Lanes > 16 || Cursors <= 2;

  // The lanes take turns to hold a result, and then write them side by side.
  uint32_t taken = 0;
  uint32_t held_column = past_all;
  double held_sum = 0;
  const auto write = [&](uint32_t place) {
    if (held_column == past_all || place >= job.room) return;
    if (job.indices != nullptr) job.indices[start + place] = held_column;
    job.values[start + place] = held_sum;
    held_column = past_all;
  };
  uint32_t column = over_team<Lanes, false>(step, 1).next;
  uint32_t steps = 0;
  for (; __any_sync(~0U, column != past_all); ++steps) {
    const uint32_t wanted = column == past_all ? past_all - 1 : column;
    double terms[Cursors] = {};
    const auto advance = [&](int c) {
      const bool is_due = head[c] == wanted;
      if (branches && !is_due) return;
      if (Sums) terms[c] = is_due ? __ldg(job.b.values + at[c]) : 0;
      at[c] += is_due ? 1 : 0;
      const uint32_t otherwise = is_due ? past_all : head[c];
      head[c] = is_due & (at[c] < end[c]) ? __ldg(job.b.indices + at[c]) : otherwise;
    };
    const auto gather = [&](int c) {
      step.sum += factor[c] * terms[c];
      step.next = min(step.next, head[c]);
    };
    step = {0, past_all};
    if (uses_half) {
#pragma unroll
      for (int c = 0; c < Cursors; ++c) advance(c);
#pragma unroll
      for (int c = 0; c < Cursors; ++c) gather(c);
    } else {
#pragma unroll
      for (int c = 0; c < Cursors / 2; ++c) advance(c);
#pragma unroll
      for (int c = 0; c < Cursors / 2; ++c) gather(c);
    }
    step = over_team<Lanes, Sums>(step, static_cast<int>(steps % 2));
    taken += column != past_all ? 1 : 0;
    if ((steps & (lanes - 1)) == lane) {
      held_column = column;
      held_sum = step.sum;
    }
    if (Sums && (steps & (lanes - 1)) == lanes - 1) write(steps + 1 - lanes + lane);
    column = step.next;
  }
  if (Sums) write((steps & ~(lanes - 1)) + lane);
  if (job.counts != nullptr && !is_spare && lane == 0) job.counts[row] = taken;
}

template <bool Sums>
void launch_teams(Device device, MergeTeams teams, const Job& job) {
  const Grid shared{divide_up(job.rows * teams.lanes, small_teams_threads), small_teams_threads};
  if (teams.lanes > 32) {
    return launch(device, merge_kernel<whole_block, most_cursors, Sums>, {job.rows, teams.lanes},
                  job);
  }
  if (teams.lanes == 32) return launch(device, merge_kernel<32, most_cursors, Sums>, shared, job);
  if (teams.lanes == 16) return launch(device, merge_kernel<16, most_cursors, Sums>, shared, job);
  if (teams.lanes == 8) return launch(device, merge_kernel<8, most_cursors, Sums>, shared, job);
  if (teams.longest_row > 16)
    return launch(device, merge_kernel<4, most_cursors, Sums>, shared, job);
  if (teams.longest_row > 8) return launch(device, merge_kernel<4, 4, Sums>, shared, job);
  if constexpr (Sums) {
    launch(device, merge_kernel<4, 2, true>, shared, job);
  } else {
    // Counting writes no entries, which is what needs several lanes.
    launch(device, merge_kernel<1, most_cursors, false>,
           {divide_up(job.rows, small_teams_threads), small_teams_threads}, job);
  }
}

// A team's time hardly depends on how many of its lanes have work. So where a few long rows call
// for far wider teams, the others get narrow ones.
template <bool Sums>
void run(Device device, MergeTeams teams, Job job) {
  constexpr int64_t least_rows = 100'000;

  int lanes = 4;
  while (lanes * most_cursors < 1.3 * teams.mean_row) lanes *= 2;
  if (4 * lanes <= teams.lanes && teams.lanes <= 32 && job.rows >= least_rows) {
    job.longest = lanes * most_cursors;
    launch_teams<Sums>(device, {lanes, lanes * most_cursors, teams.mean_row}, job);
    job.shortest = std::exchange(job.longest, ~0U) + 1;
  }
  launch_teams<Sums>(device, teams, job);
}

struct CopyDraftedRow {
  const uint32_t *indptr, *drafted_indices;
  const double* drafted_values;
  uint32_t room;
  uint32_t* indices;
  double* values;

  CUSK_HOST_DEVICE void operator()(int64_t row, const Lanes& lanes) const {
    constexpr int batch = 4;
    const uint32_t start = indptr[row];
    const uint32_t length = lesser(indptr[row + 1] - start, room);
    CUSK_NO_UNROLL
    for (uint32_t first = lanes.lane; first < length; first += batch * lanes.count) {
      uint32_t columns[batch] = {};
      double sums[batch] = {};
      CUSK_UNROLL
      for (uint32_t n = 0, k = first; n < batch; ++n, k += lanes.count) {
        if (k >= length) continue;
        columns[n] = load_once(drafted_indices + row * room + k);
        sums[n] = load_once(drafted_values + row * room + k);
      }
      CUSK_UNROLL
      for (uint32_t n = 0, k = first; n < batch; ++n, k += lanes.count) {
        if (k >= length) continue;
        indices[start + k] = columns[n];
        values[start + k] = sums[n];
      }
    }
  }
};

Job job_for(const Matrix& a, const Matrix& b, const Matrix& product, bool writes_indices) {
  return {.rows = a.rows(),
          .a = ShortRows(a),
          .b = ShortRows(b),
          .indptr = values_in<uint32_t>(product.indptr),
          .indices = writes_indices ? values_out<uint32_t>(product.indices) : nullptr,
          .values = values_out<double>(product.data)};
}

}  // namespace

void count_merged(MergeTeams teams, const Pattern& a, const Pattern& b,
                  const UntypedArray& counts) {
  run<false>(a.device(), teams,
             {a.rows(), ShortRows(a), ShortRows(b), values_out<int64_t>(counts)});
}

void merge_rows(MergeTeams teams, const Matrix& a, const Matrix& b, const Matrix& product,
                bool writes_indices) {
  run<true>(a.device(), teams, job_for(a, b, product, writes_indices));
}

int64_t long_sampled_row(MergeTeams teams, const Pattern& a, const Pattern& b) {
  const Sample sample(a.rows());
  const UntypedArray counts = allocate(int64, sample.count, a.device());
  run<false>(a.device(), teams,
             {.rows = sample.count,
              .a = ShortRows(a),
              .b = ShortRows(b),
              .counts = values_out<int64_t>(counts),
              .sample = sample});
  std::vector<int64_t> lengths = Array<int64_t>(counts).to_vector();
  const auto nearly_last = lengths.end() - 1 - sample.count / 200;
  std::ranges::nth_element(lengths, nearly_last);
  return *nearly_last;
}

Draft draft_rows(MergeTeams teams, const Matrix& a, const Matrix& b, int room,
                 const UntypedArray& counts) {
  Draft draft{room, allocate(int32, a.rows() * room, a.device()),
              allocate(a.data.dtype, a.rows() * room, a.device())};
  run<true>(a.device(), teams,
            {.rows = a.rows(),
             .a = ShortRows(a),
             .b = ShortRows(b),
             .counts = values_out<int64_t>(counts),
             .indices = values_out<uint32_t>(draft.indices),
             .values = values_out<double>(draft.values),
             .room = static_cast<uint32_t>(room)});
  return draft;
}

void finish_draft(MergeTeams teams, const Matrix& a, const Matrix& b, const Draft& draft,
                  const Matrix& product) {
  Job job = job_for(a, b, product, true);
  job.longest_done = draft.room;
  for_each_row(
      RowTeams::of(a.device(), a.rows(), product.nnz(), 3),
      CopyDraftedRow{job.indptr, values_in<uint32_t>(draft.indices),
                     values_in<double>(draft.values), job.longest_done, job.indices, job.values});
  run<true>(a.device(), teams, job);
}

}  // namespace cusk::detail::csr
