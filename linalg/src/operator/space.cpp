#include <algorithm>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/internal/space.hpp>

namespace cusk::detail {
namespace {

template <class Number>
struct Least {
  Number value;
  friend Least operator+(Least a, Least b) { return {std::min(a.value, b.value)}; }
};

}  // namespace

double Space::largest(double own) const { return -allreduce(Least<double>{-own}).value; }

std::optional<std::int64_t> Space::earliest(std::optional<std::int64_t> own,
                                            std::int64_t first) const {
  const std::int64_t least = allreduce(Least<std::int64_t>{own ? first + *own : INT64_MAX}).value;
  return least == INT64_MAX ? std::nullopt : std::optional(least);
}

void Space::add_up(const Array<double>& own) const {
  if (!is_spread()) return;
  std::vector<double> sums = own.to_vector();
  ranks->add_up(sums);
  own.assign(Array<double>::borrow(sums.data(), own.shape(), Device::cpu()));
}

}  // namespace cusk::detail
