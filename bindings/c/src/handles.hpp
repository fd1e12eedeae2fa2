#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include <fmt/core.h>

#include "boundary.hpp"

namespace cusk::detail::c {

/// Never the same twice, whatever the kind of handle.
inline std::uintptr_t next_handle_number() {
  static std::atomic<std::uintptr_t> count = 0;
  return ++count;
}

/// The objects of one kind. A handle is a number, not an address: an address could be reused, and
/// a destroyed handle would then reach another object.
template <class Handle, class Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(std::shared_ptr<Object> object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): never dereferenced
    const auto handle = reinterpret_cast<Handle>(next_handle_number());
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<Object> at(Handle handle) {
    const std::lock_guard lock(mutex_);
    return find(handle)->second;
  }

  /// Returns the object, so that it is destroyed outside the lock.
  std::shared_ptr<Object> remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    return std::move(objects_.extract(find(handle)).mapped());
  }

 private:
  auto find(Handle handle) {
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found;
    throw StatusError(CUSK_ERROR_HANDLE,
                      handle == nullptr
                          ? fmt::format("the {} is null", kind_)
                          : fmt::format("the {0} has been destroyed, or never was a {0}", kind_));
  }

  const char* kind_;
  std::mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
};

}  // namespace cusk::detail::c
