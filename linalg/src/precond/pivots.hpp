#pragma once

#include <optional>

#include <cusk/internal/launch.hpp>

#include "base/validation.hpp"

namespace cusk::detail {

/// The least row whose pivot kernels report as unusable.
class FirstRow {
 public:
  explicit FirstRow(Device device) : word_(sizeof(int64_t), device) { clear(word_); }

  /// Kernels raise it to INT64_MAX less their row.
  int64_t* word() const { return pointer_to<int64_t>(word_); }

  /// Waits.
  std::optional<int64_t> found() const {
    const auto raised = download<int64_t>(word_);
    return raised == 0 ? std::nullopt : std::optional(INT64_MAX - raised);
  }

 private:
  Buffer word_;
};

}  // namespace cusk::detail
