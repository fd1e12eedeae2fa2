#pragma once

// Items that need the results of earlier items, in one launch: each waits for just those (W. Liu
// and others, "A Synchronization-Free Algorithm for Parallel Sparse Triangular Solves", 2016). The
// CPU takes them in order, on one thread. For files listed as KERNELS. A `Job` has
//
//     start(item)        which returns its state
//     advance(state)     which goes as far as it can, and returns whether it has finished
//     is_blocked(state)  whether the result that stopped it is still missing

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/for_each.hpp>

namespace cusk::detail {

/// Values that are their own sign of arrival: a missing one has all its bits set, which is a NaN.
template <class K>
struct Arriving {
  using Word = std::conditional_t<sizeof(Real<K>) == 4, uint32_t, uint64_t>;
  static constexpr int words = is_complex<K> ? 2 : 1;
  static constexpr Word missing = ~Word{0};
  Real<K>* data;

  CUSK_HOST_DEVICE static Arriving over(K* values) { return {reinterpret_cast<Real<K>*>(values)}; }

  CUSK_HOST_DEVICE bool fetch(int64_t i, K& value) const {
    Real<K> parts[words];
    for (int part = 0; part < words; ++part) parts[part] = load_relaxed(data[i * words + part]);
    Word bits[words];
    memcpy(bits, parts, sizeof bits);
    memcpy(&value, parts, sizeof value);
    return bits[0] != missing && bits[words - 1] != missing;
  }
  CUSK_HOST_DEVICE bool has(int64_t i) const {
    K value;
    return fetch(i, value);
  }
  CUSK_HOST_DEVICE void publish(int64_t i, K value) const {
    Word bits[words];
    memcpy(bits, &value, sizeof value);
    for (int part = 0; part < words; ++part) store(i, part, lesser<Word>(bits[part], missing - 1));
  }
  CUSK_HOST_DEVICE void withdraw(int64_t i) const {
    for (int part = 0; part < words; ++part) store(i, part, missing);
  }
  CUSK_HOST_DEVICE void store(int64_t i, int part, Word bits) const {
    Real<K> number;
    memcpy(&number, &bits, sizeof number);
    store_relaxed(data[i * words + part], number);
  }

  /// For for_each.
  CUSK_HOST_DEVICE void operator()(int64_t i) const { withdraw(i); }
};

/// Orders a thread's other reads and writes with the arrival of a value.
CUSK_HOST_DEVICE void fence() {
#ifdef __CUDA_ARCH__
  __threadfence();
#endif
}

#ifdef __CUDACC__

template <class Job>
static __global__ void __launch_bounds__(256)
    wavefront_kernel(int64_t items, unsigned* tickets, Job job) {
  __shared__ unsigned ticket;
  await_previous_kernel();
  // Blocks take their items in the order in which they start, so whatever one waits for is running.
  // The counter wraps to zero after the last.
  if (threadIdx.x == 0) ticket = atomicInc(tickets, gridDim.x - 1);
  __syncthreads();
  const int64_t item = int64_t{ticket} * blockDim.x + threadIdx.x;
  bool is_done = item >= items;
  decltype(job.start(item)) state{};
  if (!is_done) state = job.start(item);
  for (int most_polls = 2;;) {
    if (!is_done) is_done = job.advance(state);
    const unsigned waiting = __ballot_sync(~0U, !is_done);
    if (waiting == 0) return;
    // Mostly only the first polls, which keeps the cache free. The others must get their turn, or a
    // warp would tie together items that do not depend on each other.
    int polls = 0;
    if (static_cast<int>(threadIdx.x % 32) == __ffs(waiting) - 1) {
      while (polls < most_polls && job.is_blocked(state)) ++polls;
    }
    if (__any_sync(~0U, polls == most_polls)) most_polls = lesser(2 * most_polls, 32);
  }
}

#endif

class Wavefront {
 public:
  explicit Wavefront(Device device) : tickets_(sizeof(unsigned), device) { clear(tickets_); }

  /// Job must be local to the file.
  template <class Job>
  void run(int64_t items, const Job& job) const {
    if (items == 0) return;
#ifdef __CUDACC__
    if (tickets_.device().is_cuda()) {
      return launch(tickets_.device(), wavefront_kernel<Job>, {divide_up(items, 256), 256}, items,
                    pointer_to<unsigned>(tickets_), job);
    }
#endif
    launch_on_cpu(1, [=](int64_t /*block*/) {
      for (int64_t item = 0; item < items; ++item) {
        auto state = job.start(item);
        job.advance(state);
      }
    });
  }

 private:
  Buffer tickets_;
};

}  // namespace cusk::detail
