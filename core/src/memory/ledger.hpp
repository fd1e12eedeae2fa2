#pragma once

#include <cstddef>
#include <memory>

#include <cusk/core/memory.hpp>

namespace cusk::detail {

/// Memory that is counted against its device's limit.
struct Allocation {
  void* pointer = nullptr;
  std::size_t bytes = 0;
  std::shared_ptr<Allocator> allocator;
};

Allocation acquire(std::size_t bytes, const Stream& stream);
void release(const Allocation& allocation, const Stream& stream) noexcept;

}  // namespace cusk::detail
