#pragma once

#include <memory>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// Work that has been put off, and must still see the values that its arrays had then.
class PendingRead {
 public:
  virtual ~PendingRead() = default;

  /// Does the work now if it reads `target`, or in any case for null.
  virtual void before_write(const UntypedArray* target) = 0;
  virtual bool is_done() const = 0;
};

/// Tells `read` of this thread's writes, until it is done or gone.
void watch_writes(const std::shared_ptr<PendingRead>& read);

/// Null stands for any array.
void announce_write(const UntypedArray* target);

}  // namespace cusk::detail
