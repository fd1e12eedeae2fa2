#pragma once

// Lets host code produce or consume an array's elements with no pageable copy in between. Several
// threads may work on parts of one array at once, which keeps the bus busy.

#include <cstddef>
#include <functional>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// The size of a pinned block. A larger array takes a detour through pageable memory.
inline constexpr std::size_t pinned_block_bytes = std::size_t{4} << 20;

using Producer = std::function<void(std::byte*)>;
using Consumer = std::function<void(const std::byte*)>;

/// `produce` writes all elements, in row-major order. They reach `target` on the current stream.
void produce_on_host(const UntypedArray& target, const Producer& produce);

/// `consume` sees all elements, in row-major order. Waits.
void consume_on_host(const UntypedArray& source, const Consumer& consume);

}  // namespace cusk::detail
