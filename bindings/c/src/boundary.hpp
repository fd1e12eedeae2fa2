#pragma once

// Where C meets C++: exceptions become statuses, and the thread's settings become scopes.

#include <optional>
#include <string_view>

#include <cusk/c.h>
#include <cusk/core.hpp>

#include "masked_traps.hpp"

namespace cusk::detail::c {

/// A failure that no C++ error stands for.
class StatusError : public Error {
 public:
  StatusError(cusk_status code, const std::string& cause) : Error(cause), status(code) {}
  cusk_status status;
};

/// Keeps the message of the exception in flight, and returns its status.
cusk_status note_failure(const char* function) noexcept;

/// Applies cusk_set_device and cusk_set_stream while it lives.
class ThreadSettings {
 public:
  ThreadSettings();

 private:
  std::optional<DeviceScope> device_;
  std::optional<StreamScope> stream_;
};

template <class Work>
cusk_status guarded(const char* function, const Work& work) noexcept {
  try {
    const MaskedTraps masked;
    const ThreadSettings settings;
    work();
    return CUSK_SUCCESS;
  } catch (...) {
    return note_failure(function);
  }
}

/// Throws ValueError for a null pointer.
template <class T>
T* not_null(T* pointer, std::string_view name) {
  if (pointer == nullptr) throw ValueError(std::string(name) + " is null");
  return pointer;
}

}  // namespace cusk::detail::c
