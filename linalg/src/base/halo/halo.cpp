#include <algorithm>

#include <cusk/internal/halo/border.hpp>
#include <cusk/internal/halo/halo.hpp>

namespace cusk::detail {

Halo::Halo(SharedRanks ranks, Numbering numbering)
    : space_{std::move(ranks), {}, numbering.first, numbering.first},
      numbering_(std::move(numbering)) {
  const std::vector<int64_t> ghosts = numbering_.ghosts.to_vector();
  std::vector<int64_t> asked_of;
  auto next = ghosts.begin();
  int64_t end = 0;
  for (const int64_t owned : space_.ranks->allgather(numbering_.own)) {
    const auto last = std::lower_bound(next, ghosts.end(), end += owned);
    asked_of.push_back(last - std::exchange(next, last));
  }
  space_.whole = {end, end};
  const Route requests = space_.ranks->route_for(asked_of);
  wanted_ = numbering_.local(space_.ranks->exchanged(requests, numbering_.ghosts.untyped()));
  route_ = requests.reversed();
}

Halo::Buffers Halo::buffers(DType dtype) const {
  const Device device = numbering_.ghosts.device();
  return {allocate(dtype, wanted_.shape, device), allocate(dtype, route_.items_in(), device)};
}

void Halo::pull(const UntypedArray& own, const Buffers& buffers,
                const std::function<void()>& meanwhile) const {
  take(buffers.wanted, own, wanted_);
  space_.ranks->exchange(route_, buffers.wanted, buffers.ghosts, meanwhile);
}

void Halo::push(const Buffers& buffers, const std::function<void()>& meanwhile) const {
  space_.ranks->exchange(route_.reversed(), buffers.ghosts, buffers.wanted, meanwhile);
}

void Halo::complete(const UntypedArray& v) const {
  pull(v, {allocate(v.dtype, wanted_.shape, v.buffer.device()),
           csr::part(v, numbering_.own, route_.items_in())});
}

csr::Matrix own_block_of(const csr::Matrix& a, const Halo* halo) {
  return halo != nullptr ? own_block(a, find_border(a, 0, a.rows()), a.rows()) : a;
}

}  // namespace cusk::detail
