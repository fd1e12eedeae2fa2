#include <algorithm>
#include <numeric>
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

std::int64_t Ranks::items_before(std::int64_t own) const {
  const std::vector<std::int64_t> all = allgather(own);
  return std::accumulate(all.begin(), all.begin() + rank(), std::int64_t{0});
}

UntypedArray Ranks::exchanged(const Route& route, const UntypedArray& out) const {
  Shape shape = out.shape;
  shape[0] = route.items_in();
  UntypedArray in = allocate(out.dtype, shape, out.buffer.device());
  exchange(route, out, in, nullptr);
  return in;
}

double Space::largest(double own) const { return -allreduce(Least<double>{-own}).value; }

std::optional<std::int64_t> Space::earliest(std::optional<std::int64_t> own,
                                            std::int64_t first) const {
  const std::int64_t least = allreduce(Least<std::int64_t>{own ? first + *own : INT64_MAX}).value;
  return least == INT64_MAX ? std::nullopt : std::optional(least);
}

void Space::add_up(const Array<double>& own) const {
  if (!is_distributed()) return;
  std::vector<double> sums = own.to_vector();
  ranks->add_up(sums);
  own.assign(Array<double>::borrow(sums.data(), own.shape(), Device::cpu()));
}

}  // namespace cusk::detail
