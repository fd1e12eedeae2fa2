#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <new>

#include <cusk/core.hpp>

namespace support {

/// Stands in front of the current device's allocator while it lives, counting and failing on
/// request.
class AllocatorProbe {
 public:
  AllocatorProbe() { set_allocator(cusk::Device::current(), proxy_); }
  ~AllocatorProbe() { set_allocator(cusk::Device::current(), nullptr); }
  AllocatorProbe(const AllocatorProbe&) = delete;
  AllocatorProbe& operator=(const AllocatorProbe&) = delete;

  std::int64_t live_blocks() const { return proxy_->live; }

  /// Lets `count` allocations through and fails the next one.
  void fail_after(std::int64_t count) { proxy_->until_failure = count; }

 private:
  struct Proxy : cusk::Allocator {
    void* allocate(std::size_t bytes, const cusk::Stream& stream) override {
      if (until_failure-- == 0) throw std::bad_alloc();
      ++live;
      return upstream->allocate(bytes, stream);
    }
    void deallocate(void* pointer, std::size_t bytes,
                    const cusk::Stream& stream) noexcept override {
      --live;
      upstream->deallocate(pointer, bytes, stream);
    }

    std::shared_ptr<cusk::Allocator> upstream = get_allocator(cusk::Device::current());
    std::atomic<std::int64_t> live = 0;
    std::atomic<std::int64_t> until_failure = -1;
  };

  std::shared_ptr<Proxy> proxy_ = std::make_shared<Proxy>();
};

}  // namespace support
