// Reduces an expression in a fixed order. With `by_columns`, neighbouring threads and a pack's
// lanes have neighbouring outputs; otherwise they share one. Where the terms are split among
// blocks, each leaves a partial state, and a second launch merges those.

namespace cusk::detail::scalar {

using State = Reducer::State;
static_assert(sizeof(State) <= 24, "the host allows this much for a partial state");
constexpr int states = by_columns ? width : 1;

inline void fold_terms(const Arguments& a, const Offsets& at, Int64 step, Int64 end,
                       State (&own)[states]) {
  constexpr int terms_per_step = by_columns ? 1 : width;
  for (; step < end; step += depth * a.along) {
    Inputs inputs[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const Int64 position = (step + k * a.along) * terms_per_step;
      if (step + k * a.along < end) {
        inputs[k] = load(a, locate<kept_ndim, reduced_ndim>(at, a, position));
      }
    }
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (step + k * a.along >= end) break;
      const Int64 position = (step + k * a.along) * terms_per_step;
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        State& state = own[by_columns ? lane : 0];
        state = Reducer::merge(
            state, Reducer::of(element(a, inputs[k], lane), position + (by_columns ? 0 : lane)));
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(threads) pass(const __grid_constant__ Arguments a) {
  const unsigned along = a.along;
  const unsigned across = threads / along;
  const unsigned rank = by_columns ? threadIdx.x / across : threadIdx.x % along;
  const unsigned slot = by_columns ? threadIdx.x % across : threadIdx.x / along;
  const unsigned groups = a.merging ? gridDim.x : gridDim.x / static_cast<unsigned>(a.splits);
  const unsigned split = blockIdx.x / groups;
  const Int64 output = (Int64{blockIdx.x - split * groups} * across + slot) * states;
  const bool active = output < a.outputs;
  const Offsets at = locate<0, kept_ndim>({}, a, output);
  State* partials = reinterpret_cast<State*>(a.partials) + output;

  State own[states];
#pragma unroll
  for (int i = 0; i < states; ++i) own[i] = Reducer::identity();
  await_previous_kernel();
  if (active && a.merging) {
#pragma unroll 4
    for (Int64 other = rank; other < a.splits; other += along) {
#pragma unroll
      for (int i = 0; i < states; ++i) {
        own[i] = Reducer::merge(own[i], partials[other * a.outputs + i]);
      }
    }
  } else if (active) {
    const Int64 first = split * a.steps_per_split;
    fold_terms(a, at, first + rank, minimum(first + a.steps_per_split, a.steps), own);
  }

  __shared__ State staged[states][threads];
#pragma unroll 1
  for (unsigned half = along / 2; half > 0; half /= 2) {
    if (rank >= half && rank < 2 * half) {
#pragma unroll
      for (int i = 0; i < states; ++i) staged[i][threadIdx.x] = own[i];
    }
    __syncthreads();
    if (rank < half) {
      const unsigned partner = threadIdx.x + half * (by_columns ? across : 1);
#pragma unroll
      for (int i = 0; i < states; ++i) own[i] = Reducer::merge(own[i], staged[i][partner]);
    }
  }

  if (rank > 0 || !active) return;
#pragma unroll
  for (int i = 0; i < states; ++i) {
    if (a.splits > 1 && !a.merging) {
      partials[split * a.outputs + i] = own[i];
    } else {
      *address<Result>(a, advance(at, a, kept_ndim - 1, i), 0) =
          cast<Result>(Reducer::finish(own[i], a.divisor));
    }
  }
}

}  // namespace cusk::detail::scalar
