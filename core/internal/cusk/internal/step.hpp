#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <cusk/core/device.hpp>

namespace cusk::detail {

class StepLog;

/// Names the launches made while it lives as one step of a Graph, if one is being recorded.
/// The outermost name counts.
class Step {
 public:
  Step(Device device, std::string_view name) : Step(device, [name] { return std::string(name); }) {}

  /// Calls `name` only while recording.
  template <std::invocable Name>
  Step(Device device, const Name& name) : log_(log_awaiting_step(device)) {
    if (log_ != nullptr) open(device, name());
  }

  ~Step();
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;

 private:
  static StepLog* log_awaiting_step(Device device);
  void open(Device device, std::string name) const;

  StepLog* log_;
};

}  // namespace cusk::detail
