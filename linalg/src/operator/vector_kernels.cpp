#include "operator/vector_kernels.hpp"

#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

template <class K>
struct SubtractFrom {
  const K* b;
  K* r;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { r[i] = b[i] - r[i]; }
};

// Blue's method: very small and very large values are scaled into range and summed apart.
struct SumOfSquares {
  static constexpr double small_limit = 0x1p-500;
  static constexpr double large_limit = 0x1p+480;
  static constexpr double scale = 0x1p+600;

  double small = 0;
  double medium = 0;
  double large = 0;

  CUSK_HOST_DEVICE static SumOfSquares of_real(double value) {
    if (std::fabs(value) < small_limit) return {(value * scale) * (value * scale), 0, 0};
    if (std::fabs(value) > large_limit) return {0, 0, (value / scale) * (value / scale)};
    return {0, value * value, 0};
  }

  template <class K>
  CUSK_HOST_DEVICE static SumOfSquares of(K value) {
    return of_real(real_part(value)) + of_real(imaginary_part(value));
  }

  friend CUSK_HOST_DEVICE SumOfSquares operator+(SumOfSquares a, SumOfSquares b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }

  double root() const {
    return std::hypot(std::hypot(std::sqrt(small) / scale, std::sqrt(medium)),
                      std::sqrt(large) * scale);
  }
};

struct SystemSquares {
  SumOfSquares b;
  SumOfSquares r;
  friend CUSK_HOST_DEVICE SystemSquares operator+(SystemSquares p, SystemSquares q) {
    return {p.b + q.b, p.r + q.r};
  }
};

template <class K>
struct SquareSystem {
  const K* b;
  const K* x;
  const K* r;
  CUSK_HOST_DEVICE SystemSquares operator()(int64_t i) const {
    SystemSquares squares{SumOfSquares::of(b[i]), SumOfSquares::of(r[i])};
    // An empty column of A would keep this from showing in r.
    if (!is_finite(x[i])) squares.r.medium = NAN;
    return squares;
  }
};

}  // namespace

template <class T>
void subtract_from(const Array<const T>& b, const Array<T>& r) {
  for_each(r.device(), r.size(), SubtractFrom<Kernel<T>>{pointer(b), pointer(r)});
}

template <class T>
SystemNorms measure_system(const ReductionScratch& scratch, const Array<const T>& b,
                           const Array<const T>& x, const Array<const T>& r) {
  const SystemSquares squares =
      sum_on_host(scratch, b.size(), SquareSystem<Kernel<T>>{pointer(b), pointer(x), pointer(r)});
  return {squares.b.root(), squares.r.root()};
}

template <class T>
std::optional<int64_t> find_non_finite(const Array<const T>& values) {
  return find_first(values.device(), values.size(), IsNonFinite<Kernel<T>>{pointer(values)});
}

#define CUSK_INSTANTIATE(T)                                                           \
  template void subtract_from(const Array<const T>&, const Array<T>&);                \
  template SystemNorms measure_system(const ReductionScratch&, const Array<const T>&, \
                                      const Array<const T>&, const Array<const T>&);  \
  template std::optional<int64_t> find_non_finite(const Array<const T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
