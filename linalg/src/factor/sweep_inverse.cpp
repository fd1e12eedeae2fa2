#include "factor/sweep_inverse.hpp"

#include <utility>

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>

namespace cusk::detail {
namespace {

struct Pivot {
  double merit = 0;
  int64_t row = -1;
  friend CUSK_HOST_DEVICE Pivot operator+(Pivot a, Pivot b) {
    return b.merit > a.merit || (b.merit == a.merit && b.row < a.row) ? b : a;
  }
};

// Sweeps on the pivot that the launch before chose, if any, and finds the next.
struct Sweep {
  uint32_t n;
  const double *from, *sizes;
  double* to;
  double tolerance;
  const Pivot* chosen;
  int32_t* is_swept;
  int64_t k = -1;
  double inverse = 0;

  CUSK_HOST_DEVICE bool begin() {
    if (chosen != nullptr) k = chosen->row;
    if (k >= 0) inverse = 1 / from[k * n + k];
    return true;
  }

  CUSK_HOST_DEVICE double swept(int64_t i, int64_t j) const {
    if (i == k) return j == k ? inverse : inverse * from[k * n + j];
    const double factor = inverse * from[i * n + k];
    return j == k ? -factor : from[i * n + j] - factor * from[k * n + j];
  }

  CUSK_HOST_DEVICE Pivot operator()(int64_t item) const {
    const int64_t i = static_cast<uint32_t>(item) / n;
    const int64_t j = item - i * n;
    const double value = k >= 0 ? swept(i, j) : from[item];
    to[item] = value;
    if (i != j) return {};
    if (i == k) is_swept[i] = 1;
    const double merit = std::fabs(value) / sizes[i];
    return is_swept[i] == 0 && merit > tolerance ? Pivot{merit, i} : Pivot{};
  }
};

struct KeepSwept {
  uint32_t n;
  const double* from;
  const int32_t* is_swept;
  double* to;
  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    to[item] = is_swept[item / n] != 0 && is_swept[item % n] != 0 ? from[item] : 0;
  }
};

}  // namespace

void sweep_inverse(const Array<double>& a, const Array<const double>& sizes, double tolerance) {
  const Device device = a.device();
  const auto n = static_cast<uint32_t>(a.shape(0));
  const auto other = empty<double>(a.shape(), device);
  const auto is_swept = zeros<int32_t>(n, device);
  const Buffer pivots(2 * sizeof(Pivot), device);
  const ReductionScratch scratch(device, a.size());
  double* from = pointer(a);
  double* to = pointer(other);
  for (uint32_t step = 0; step <= n; ++step) {
    const Pivot* chosen = step > 0 ? pointer_to<Pivot>(pivots) + (step - 1) % 2 : nullptr;
    transform_reduce(scratch, a.size(),
                     Sweep{n, from, pointer(sizes), to, tolerance, chosen, pointer(is_swept)},
                     StoreSum<Pivot>{pointer_to<Pivot>(pivots) + step % 2});
    std::swap(from, to);
  }
  for_each(device, a.size(), KeepSwept{n, from, pointer(is_swept), pointer(a)});
}

}  // namespace cusk::detail
