// Stores each element of an expression. A thread takes `depth` packs of `width` elements, and loads
// them all before it computes. With several axes they lie in successive rows, so that a stencil's
// neighbours are in the cache.

namespace cusk::detail::scalar {

extern "C" __global__ void __launch_bounds__(threads) pass(const __grid_constant__ Arguments a) {
  constexpr int last = kept_ndim - 1;
  constexpr int axis = last > 0 ? last - 1 : 0;
  constexpr int jump = last > 0 ? 1 : threads * width;
  Offsets at{};
  Int64 first = (Int64{blockIdx.x} * depth * threads + threadIdx.x) * width;
  if constexpr (last > 0) {
    const Uint64 item = Uint64{blockIdx.x} * threads + threadIdx.x;
    const Uint64 packs = a.extents[last] / width;
    Uint64 stack = item / packs;
    at = advance(at, a, last, (item - stack * packs) * width);
    if constexpr (last > 1) {
      const Uint64 stacks = (a.extents[axis] + depth - 1) / depth;
      const Uint64 plane = stack / stacks;
      if (plane >= a.outputs) return;
      at = locate<0, last - 1>(at, a, plane);
      stack -= plane * stacks;
    }
    first = stack * depth;
  }
  at = advance(at, a, axis, first);
  const Int64 left = a.extents[axis] - first;

  await_previous_kernel();
  Inputs inputs[depth];
#pragma unroll
  for (int k = 0; k < depth; ++k) {
    if (k * jump < left) inputs[k] = load(a, advance(at, a, axis, k * jump));
  }
#pragma unroll
  for (int k = 0; k < depth; ++k) {
    if (k * jump >= left) return;
    Pack<Result> results;
#pragma unroll
    for (int lane = 0; lane < width; ++lane) results.lane[lane] = element(a, inputs[k], lane);
    *reinterpret_cast<Pack<Result>*>(address<Result>(a, advance(at, a, axis, k * jump), 0)) =
        results;
  }
}

}  // namespace cusk::detail::scalar
