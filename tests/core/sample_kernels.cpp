#include "core/sample_kernels.hpp"

#include <cusk/internal/reduce.hpp>

using namespace cusk;
using namespace cusk::detail;

namespace {

template <class Number>
struct Add {
  Number* values;
  Number amount;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { values[i] += amount; }
};

struct Read {
  const double* values;
  CUSK_HOST_DEVICE double operator()(int64_t i) const { return values[i]; }
};

}  // namespace

void increment(const Array<int64_t>& values, Tiling tiling) {
  for_each(values.device(), values.size(), Add<int64_t>{pointer(values), 1}, tiling);
}

double sum_of(const Array<double>& values, Tiling tiling) {
  const auto sum = full({}, -1.0, values.device());
  transform_reduce(ReductionScratch(values.device(), values.size()), values.size(),
                   Read{pointer(values)}, StoreSum<double>{pointer(sum)}, tiling);
  return sum.item();
}

std::optional<int64_t> first_non_finite(const Array<double>& values) {
  return find_first(values.device(), values.size(), IsNonFinite<double>{pointer(values)});
}

void count_down(const Buffer& counter) {
  for_each(counter.device(), 1, Add<int>{pointer_to<int>(counter), -1});
}
