// What the generated code of a pass builds on. Before it come the pass's constants: kept_ndim,
// reduced_ndim, operand_count, word_count, threads, width and depth.

namespace cusk::detail::scalar {

struct Operand {
  Int64 origin;  // An address, or the first value of a position.
  Int64 strides[kept_ndim + reduced_ndim];
};

// All in 8-byte words, as the host writes them.
struct Arguments {
  Int64 extents[kept_ndim + reduced_ndim];
  Operand operands[operand_count];  // The target is the first.
  Int64 words[word_count];          // Scalars and tables, and a spare so that there is always one.

  // For reductions.
  Int64 along;    // Threads that share an output.
  Int64 outputs;  // A map has its number of planes here.
  Int64 steps, splits, steps_per_split;
  Int64 partials, merging;
  double divisor;
};

// Where a thread stands in each operand, in elements.
struct Offsets {
  Int64 of[operand_count];
};

inline Offsets advance(Offsets at, const Arguments& a, int axis, Int64 distance) {
#pragma unroll
  for (int i = 0; i < operand_count; ++i) at.of[i] += distance * a.operands[i].strides[axis];
  return at;
}

// Advances by a row-major position among `Count` axes from `First` on.
template <int First, int Count>
Offsets locate(Offsets at, const Arguments& a, Uint64 position) {
#pragma unroll
  for (int axis = First + Count - 1; axis > First; --axis) {
    const Uint64 rest = position / static_cast<Uint64>(a.extents[axis]);
    at = advance(at, a, axis, position - rest * a.extents[axis]);
    position = rest;
  }
  return advance(at, a, First, position);
}

// Neighbouring elements, moved by one instruction.
template <class T>
struct alignas(width > 1 ? sizeof(T) * width : alignof(T)) Pack {
  T lane[width];
};

template <class T>
T* address(const Arguments& a, const Offsets& at, int operand) {
  T* element = reinterpret_cast<T*>(a.operands[operand].origin) + at.of[operand];
  __builtin_assume(__isGlobal(element));
  return element;
}

template <class T>
T constant(const Arguments& a, int word) {
  if constexpr (sizeof(T) > 8) {
    return {from_bytes<double>(a.words[word]), from_bytes<double>(a.words[word + 1])};
  } else {
    return from_bytes<T>(a.words[word]);
  }
}

template <class T>
const T* table(const Arguments& a, int word) {
  return reinterpret_cast<const T*>(a.words[word]);
}

// A launch may overlap the kernel before it, so this comes before any access to memory.
inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

}  // namespace cusk::detail::scalar
