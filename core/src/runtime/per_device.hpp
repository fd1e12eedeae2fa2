#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include <cusk/core/device.hpp>

namespace cusk::detail {

inline constexpr int max_gpus = 64;

/// A value per device that is made on first use and never destroyed.
template <class Value>
class PerDevice {
 public:
  template <class Make>
  Value& get(Device device, const Make& make) {
    Slot& slot = slots_->at(device.index() + 1);
    Value* value = slot.value.load(std::memory_order_acquire);
    if (value != nullptr) return *value;
    const std::lock_guard lock(slot.mutex);
    if (slot.value.load() == nullptr) slot.value = make();
    return *slot.value.load();
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::atomic<Value*> value = nullptr;
  };
  using Slots = std::array<Slot, max_gpus + 1>;
  Slots* slots_ = new Slots;
};

}  // namespace cusk::detail
