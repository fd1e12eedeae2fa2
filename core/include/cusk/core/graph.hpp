#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>

#include <cusk/core/device.hpp>

namespace cusk {

namespace detail {
struct Recorded;
}

/// A block of work that is recorded once and replayed at the cost of one launch, as a shared
/// handle. It keeps every array that the work touches.
///
/// Addresses, shapes and C++ scalars are frozen when recorded: a scalar that varies is a 0-d array.
class Graph {
 public:
  /// Records the work of `block` on `device` without running it. Work under a StreamScope becomes
  /// a branch, which runs beside the rest where no array orders them. `block` is called twice, to
  /// check that it keeps to the same arrays and scalars, unless it hands out a new array.
  ///
  /// Whatever would replay wrongly throws: reading on the host, a copy from the host or another
  /// device, waiting, rebinding an array from outside the block, and swapping containers of arrays.
  static Graph record(const std::function<void()>& block, Device device = Device::current());

  // Moving copies the handle, so the source stays usable.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  /// Submits the work to the current stream. Neither waits nor allocates.
  void replay(std::int64_t times = 1) const;

  Device device() const;

  /// The number of steps: statements, copies and library routines.
  std::size_t size() const;

  /// The steps and their order, in Graphviz's language.
  std::string to_dot() const;

  /// A line for each step, with the steps that it waits for.
  friend std::string to_string(const Graph& graph);
  friend std::ostream& operator<<(std::ostream& out, const Graph& graph);

 private:
  explicit Graph(std::shared_ptr<const detail::Recorded> recorded)
      : recorded_(std::move(recorded)) {}
  std::shared_ptr<const detail::Recorded> recorded_;
};

}  // namespace cusk
