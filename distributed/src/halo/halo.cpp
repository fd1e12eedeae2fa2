#include "halo/halo.hpp"

#include <algorithm>

namespace cusk::detail::spread {

Halo::Halo(SharedRanks ranks, Numbering numbering)
    : ranks_(std::move(ranks)), numbering_(std::move(numbering)) {
  const std::vector<int64_t> ghosts = numbering_.ghosts.to_vector();
  std::vector<int64_t> asked_of;
  auto next = ghosts.begin();
  int64_t end = 0;
  for (const int64_t owned : ranks_->allgather(numbering_.own)) {
    const auto last = std::lower_bound(next, ghosts.end(), end += owned);
    asked_of.push_back(last - std::exchange(next, last));
  }
  const Route requests = ranks_->route_for(asked_of);
  wanted_ = numbering_.local(ranks_->exchanged(requests, numbering_.ghosts.untyped()));
  route_ = requests.reversed();
}

Halo::Buffers Halo::buffers(DType dtype) const {
  const Device device = numbering_.ghosts.device();
  return {allocate(dtype, wanted_.shape, device), allocate(dtype, route_.items_in(), device)};
}

void Halo::pull(const UntypedArray& own, const Buffers& buffers,
                const std::function<void()>& meanwhile) const {
  take(buffers.wanted, own, wanted_);
  ranks_->exchange(route_, buffers.wanted, buffers.ghosts, meanwhile);
}

void Halo::push(const Buffers& buffers, const std::function<void()>& meanwhile) const {
  ranks_->exchange(route_.reversed(), buffers.ghosts, buffers.wanted, meanwhile);
}

void Halo::complete(const UntypedArray& v) const {
  pull(v, {allocate(v.dtype, wanted_.shape, v.buffer.device()),
           csr::part(v, numbering_.own, route_.items_in())});
}

}  // namespace cusk::detail::spread
