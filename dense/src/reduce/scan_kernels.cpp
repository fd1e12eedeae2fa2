// Running totals in a fixed order: each chunk's total, a scan of the totals, and then each chunk
// from its carry. CUB's single pass adds in an order that changes from run to run.

#include <cusk/dense/calculus.hpp>
#include <cusk/internal/dispatch.hpp>
#include <cusk/internal/for_each.hpp>
#include <cusk/internal/step.hpp>

#include "reduce/reduce.hpp"

namespace cusk::detail::dense {
namespace {

constexpr int warp = 32;

template <class K>
using Total = std::conditional_t<std::is_integral_v<K>, K, Wide<K>>;

// A contiguous array of three axes, scanned along the middle one.
struct Layout {
  int64_t outer, length, inner;
  int64_t chunk_length = 0;
  int64_t chunks = 0;
  bool by_warps = false;
};

template <class K>
struct ScanChunk {
  using T = Total<K>;
  Layout layout;
  bool multiplies;
  const K* in;
  K* out;     // Null in the first pass, which writes `totals`.
  T* totals;  // Of shape (outer, chunks, inner).

  CUSK_HOST_DEVICE T merge(T a, T b) const { return multiplies ? a * b : a + b; }

  // No identity starts a chunk: a complex infinity times one is NaN.
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t line = item / layout.inner;
    const int64_t first = line % layout.chunks * layout.chunk_length;
    const int64_t count = lesser(layout.chunk_length, layout.length - first);
    int64_t at =
        (line / layout.chunks * layout.length + first) * layout.inner + item % layout.inner;
    T total = convert<T>(in[at]);
    if (out != nullptr && first > 0) total = merge(totals[item - layout.inner], total);
    for (int64_t i = 1;; ++i) {
      if (out != nullptr) out[at] = convert<K>(total);
      if (i == count) break;
      at += layout.inner;
      total = merge(total, convert<T>(in[at]));
    }
    if (out == nullptr) totals[item] = total;
  }
};

#ifdef __CUDACC__

constexpr int per_lane = 4;

template <class T>
__device__ __forceinline__ T from_lane(T value, int lane) {
  if constexpr (is_complex<T>) {
    return {from_lane(value.re, lane), from_lane(value.im, lane)};
  } else {
    return __shfl_sync(~0U, value, lane);
  }
}

// A warp for each chunk, where the scanned axis is the fastest. Lanes past the end spoil only the
// total of a line's last chunk, which is nobody's carry.
template <class K>
__global__ void scan_by_warps(ScanChunk<K> scan) {
  using T = Total<K>;
  await_previous_kernel();
  const Layout& layout = scan.layout;
  const int64_t item = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / warp;
  if (item >= layout.outer * layout.chunks) return;
  const int lane = static_cast<int>(threadIdx.x) % warp;
  const int64_t first = item % layout.chunks * layout.chunk_length;
  const int64_t start = item / layout.chunks * layout.length + first;
  const int64_t end = start + lesser(layout.chunk_length, layout.length - first);
  bool carries = scan.out != nullptr && first > 0;
  T carry = carries ? scan.totals[item - 1] : T{};
  for (int64_t base = start; base < end; base += warp * per_lane) {
    const int64_t at = base + lane * per_lane;
    T own[per_lane];
    for (int i = 0; i < per_lane; ++i) own[i] = at + i < end ? convert<T>(scan.in[at + i]) : T{};
    if (lane == 0 && carries) own[0] = scan.merge(carry, own[0]);
    for (int i = 1; i < per_lane; ++i) own[i] = scan.merge(own[i - 1], own[i]);
    T running = own[per_lane - 1];
    for (int step = 1; step < warp; step *= 2) {
      const T earlier = from_lane(running, lane - step);
      if (lane >= step) running = scan.merge(earlier, running);
    }
    const T before = from_lane(running, lane - 1);
    for (int i = 0; i < per_lane; ++i) {
      if (scan.out == nullptr || at + i >= end) continue;
      scan.out[at + i] = convert<K>(lane == 0 ? own[i] : scan.merge(before, own[i]));
    }
    carry = from_lane(running, warp - 1);
    carries = true;
  }
  if (scan.out == nullptr && lane == 0) scan.totals[item] = carry;
}

#endif

template <class K>
void run_chunks(Device device, const ScanChunk<K>& scan) {
  const int64_t items = scan.layout.outer * scan.layout.chunks * scan.layout.inner;
#ifdef __CUDACC__
  if (scan.layout.by_warps) {
    constexpr int threads = 256;
    return launch(device, scan_by_warps<K>, {divide_up(items * warp, threads), threads}, scan);
  }
#endif
  if (device.is_cuda()) return for_each(device, items, scan, {.items_per_thread = 1});
  const int64_t per_task = divide_up(16384, scan.layout.chunk_length);
  launch_on_cpu(divide_up(items, per_task), [=](int64_t task) {
    for (int64_t i = task * per_task; i < lesser(items, (task + 1) * per_task); ++i) scan(i);
  });
}

Layout chunked(Layout layout, Device device) {
  layout.by_warps = device.is_cuda() && layout.inner == 1 && layout.length >= warp;
  const int64_t enough_lines = device.is_cpu() ? 16 : 1 << (layout.by_warps ? 13 : 17);
  const int64_t least_chunk = device.is_cpu() ? 65536 : 64 << (layout.by_warps ? 4 : 0);
  layout.chunk_length = layout.outer * layout.inner >= enough_lines
                            ? layout.length
                            : lesser(layout.length, least_chunk);
  layout.chunks = divide_up(layout.length, layout.chunk_length);
  return layout;
}

template <class K>
void scan(Device device, Layout layout, bool multiplies, const K* in, K* out) {
  using T = Total<K>;
  layout = chunked(layout, device);
  if (layout.chunks == 1) return run_chunks<K>(device, {layout, multiplies, in, out, nullptr});
  const Buffer buffer(sizeof(T) * layout.outer * layout.chunks * layout.inner, device);
  T* totals = pointer_to<T>(buffer);
  run_chunks<K>(device, {layout, multiplies, in, nullptr, totals});
  scan<T>(device, {layout.outer, layout.chunks, layout.inner}, multiplies, totals, totals);
  run_chunks<K>(device, {layout, multiplies, in, out, totals});
}

}  // namespace

UntypedArray cumulate(Op op, const Term& x, const AxisSelection& axis) {
  const Shape& shape = x.shape();
  const std::optional<int> given = one_axis(axis, shape.size());
  const Device device = x.device();
  const Step step(device, op == Op::add ? "cumsum" : "cumprod");
  const DType dtype = computed_in(total_type(x.dtype()));
  const Term source = cast(x, dtype);
  const bool is_ready = source.node().op == Op::array && source.node().array.is_contiguous();
  const UntypedArray out = is_ready ? allocate(dtype, shape, device) : evaluate(source);
  const UntypedArray& in = is_ready ? source.node().array : out;

  const Layout layout = given ? Layout{product_of(part(shape, 0, *given)), shape[*given],
                                       product_of(part(shape, *given + 1, shape.size()))}
                              : Layout{1, x.size(), 1};
  const auto run = [&](auto element) {
    using K = decltype(element);
    if (out.size() == 0) return;
    scan(device, layout, op == Op::multiply, reinterpret_cast<const K*>(in.data_to_read()),
         reinterpret_cast<K*>(out.data()));
  };
  if (is_integer(dtype)) {
    run(uint64_t{});
  } else {
    with_kernel_type(dtype, run);
  }
  return materialize(cast(given ? out : reshape(out, out.size()), total_type(x.dtype())));
}

}  // namespace cusk::detail::dense
