#include "precond/jacobi_kernels.hpp"

#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

struct FirstFaults {
  Earliest not_invertible;
  Earliest not_positive;
  friend CUSK_HOST_DEVICE FirstFaults operator+(FirstFaults a, FirstFaults b) {
    return {a.not_invertible + b.not_invertible, a.not_positive + b.not_positive};
  }
};

template <class K>
CUSK_HOST_DEVICE K reciprocal(K value) {
  if constexpr (is_complex<K>) {
    // Scaled first, because the squared modulus may be out of range.
    const double size = std::fabs(real_part(value)) + std::fabs(imaginary_part(value));
    const Complex<double> unit{real_part(value) / size, -imaginary_part(value) / size};
    return convert<K>((1 / (real_dot(unit, unit) * size)) * unit);
  } else {
    return 1 / value;
  }
}

template <class K>
struct InvertEntry {
  K* diagonal;
  CUSK_HOST_DEVICE FirstFaults operator()(int64_t i) const {
    const K entry = diagonal[i];
    const K inverse = reciprocal(entry);
    diagonal[i] = inverse;
    // An entry that is itself not finite is left for the solve to report.
    return {Earliest::where(is_finite(entry) && !is_finite(inverse), i),
            Earliest::where(real_part(entry) <= 0, i)};
  }
};

}  // namespace

template <class T>
DiagonalFaults invert_diagonal(const Array<T>& diagonal) {
  const FirstFaults first =
      sum_on_host(diagonal.device(), diagonal.size(), InvertEntry<Kernel<T>>{pointer(diagonal)});
  return {first.not_invertible.found(), first.not_positive.found()};
}

#define CUSK_INSTANTIATE(T) template DiagonalFaults invert_diagonal(const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
