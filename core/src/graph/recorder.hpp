#pragma once

#include <cstddef>
#include <functional>

#include <cusk/core/stream.hpp>

namespace cusk::detail {

/// A back end's part of a Recording: it collects the work. Lanes count from 0, as they are added.
class Recorder {
 public:
  virtual ~Recorder() = default;

  virtual void add_lane(NativeStream /*stream*/) {}

  /// Makes later work on `waiter` follow all that `lane` holds so far.
  virtual void wait(std::size_t /*waiter*/, std::size_t /*lane*/) {}

  /// From now on, also collects work that bypasses the launch layer and goes straight to a lane's
  /// stream, as a user's or a vendor's kernel does.
  virtual void capture_streams() {}

  /// Returns a function that submits the work. Lane 0 must have waited for all others.
  virtual std::function<void()> finish() = 0;
};

}  // namespace cusk::detail
