#pragma once

#include <memory>

#include <cusk/internal/reduction_scratch.hpp>
#include <cusk/internal/space.hpp>

namespace cusk::detail {

/// Work memory for sums over vectors, of which other ranks may hold parts.
class VectorScratch : public ReductionScratch {
 public:
  VectorScratch(Device device, std::int64_t items, Space space = {})
      : ReductionScratch(device, items),
        space_(std::move(space)),
        own_sum_(space_.is_distributed() ? 2 * max_sum_bytes : 0, device) {
    if (space_.is_distributed()) clear(own_sum_);
  }

  const Space& space() const { return space_; }
  const Buffer& own_sum() const { return own_sum_; }

  /// Tells one sum from those before it, which spares clearing own_sum() each time. Never zero.
  std::int64_t next_ticket() const { return ++*tickets_; }

 private:
  Space space_;
  Buffer own_sum_;
  std::shared_ptr<std::int64_t> tickets_ = std::make_shared<std::int64_t>(0);
};

}  // namespace cusk::detail
