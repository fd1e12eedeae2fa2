#pragma once

#include <functional>

#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail {

template <class V>
CUSK_HOST_DEVICE V divided(V a, V b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<V, float>) return __fdividef(a, b);
#endif
  return quotient(a, b);
}

/// A complex cycle's weights are pairs of doubles.
template <class V>
CUSK_HOST_DEVICE V weight_at(const double* place) {
  return convert<V>(*reinterpret_cast<const Wide<V>*>(place));
}

/// Gives a multigrid cycle its input b, and makes its first relaxation, x = weight b / M.
template <class V>
struct CycleEntrance {
  const double* weight;
  const V* m;
  V *b, *x;

  CUSK_HOST_DEVICE void operator()(int64_t i, Wide<V> input) const {
    const auto value = convert<V>(input);
    x[i] = weight_at<V>(weight) * divided(value, m[i]);
    b[i] = value;
  }
};

/// A cycle in single precision, opened up so that a method's own kernels can feed it and read its
/// result where that lies. M r is factor z.
struct FloatCycle {
  Array<double> weight, factor;  ///< Their first elements.
  Array<float> m, b, x, z;
  Array<double> dots;  ///< Terms of b^T z. Empty unless the cycle finds them on its way.

  /// From the entrance to z. It keeps b.
  std::function<void()> run;
};

}  // namespace cusk::detail
