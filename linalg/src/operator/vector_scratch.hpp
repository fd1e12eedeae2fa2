#pragma once

#include <cusk/internal/reduction_scratch.hpp>
#include <cusk/internal/space.hpp>

namespace cusk::detail {

/// Work memory for sums over vectors, of which other ranks may hold parts.
class VectorScratch : public ReductionScratch {
 public:
  VectorScratch(Device device, std::int64_t items, Space space = {})
      : ReductionScratch(device, items),
        space_(std::move(space)),
        own_sum_(space_.is_spread() ? 2 * max_sum_bytes : 0, device) {}

  const Space& space() const { return space_; }
  const Buffer& own_sum() const { return own_sum_; }

 private:
  Space space_;
  Buffer own_sum_;
};

}  // namespace cusk::detail
