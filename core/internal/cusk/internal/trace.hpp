#pragma once

// What cusk tells a profiler, and the reader of $CUSK_LOG.

#include <concepts>
#include <string_view>

namespace cusk::detail {

/// An NVTX range in the domain "cusk", on this thread. Without a profiler it costs nanoseconds.
class Phase {
 public:
  explicit Phase(const char* name);
  ~Phase();  // NOLINT(performance-trivially-destructible): so it is without CUDA
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
};

bool is_logging();

/// Writes "cusk: topic: " before each line of the text, to standard error and in one piece.
void write_message(std::string_view topic, std::string_view text);

/// Calls `text` only if $CUSK_LOG is set.
template <std::invocable Text>
void log_event(std::string_view topic, const Text& text) {
  if (is_logging()) write_message(topic, text());
}

}  // namespace cusk::detail
