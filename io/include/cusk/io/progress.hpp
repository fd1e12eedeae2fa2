#pragma once

#include <functional>

namespace cusk::io {

/// While it lives, this thread's reads and writes call `report` on this thread with the fraction
/// done, from 0 to 1 for each array or text file. An exception from `report` ends the transfer.
class ProgressScope {
 public:
  explicit ProgressScope(std::function<void(double)> report);
  ~ProgressScope();
  ProgressScope(const ProgressScope&) = delete;
  ProgressScope& operator=(const ProgressScope&) = delete;

 private:
  std::function<void(double)> report_;
  const std::function<void(double)>* outer_;
};

}  // namespace cusk::io
