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

template <int Words>
struct Numbers {
  int64_t words[Words]{};  // NOLINT(modernize-avoid-c-arrays): device code

  friend CUSK_HOST_DEVICE Numbers operator+(Numbers a, const Numbers& b) {
    for (int w = 0; w < Words; ++w) a.words[w] += b.words[w];
    return a;
  }
  CUSK_HOST_DEVICE Numbers operator()(int64_t i) const {
    Numbers own;
    for (int w = 0; w < Words; ++w) own.words[w] = i + w;
    return own;
  }
};

template <int Words>
std::vector<int64_t> add_numbers(const ReductionScratch& scratch, int64_t items) {
  const auto sums = sum_on_host(scratch, items, Numbers<Words>{});
  return {sums.words, sums.words + Words};
}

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

std::vector<int64_t> sums_of_numbers(const ReductionScratch& scratch, int64_t items, int words) {
  if (words == 1) return add_numbers<1>(scratch, items);
  if (words == 2) return add_numbers<2>(scratch, items);
  return words == 3 ? add_numbers<3>(scratch, items) : add_numbers<8>(scratch, items);
}

void count_down(const Buffer& counter) {
  for_each(counter.device(), 1, Add<int>{pointer_to<int>(counter), -1});
}
