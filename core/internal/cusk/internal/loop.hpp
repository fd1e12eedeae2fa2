#pragma once

#include <functional>
#include <memory>

#include <cusk/core/buffer.hpp>

namespace cusk::detail {

struct Recorded;

/// `do body while (flag)`, recorded once and then run with no help from the host: a CUDA graph on
/// a GPU, a list of launches on the CPU.
///
/// Addresses and arguments are frozen when recorded. The loop keeps every buffer that the body
/// touches or allocates. A body that waits, or copies between devices, throws ValueError.
class Loop {
 public:
  /// `flag` starts with an int, which the body's kernels set to zero to end the loop.
  Loop(const Buffer& flag, const std::function<void()>& body);

  /// Submits the loop to the current stream.
  void run() const;

 private:
  std::shared_ptr<const Recorded> recorded_;
};

}  // namespace cusk::detail
