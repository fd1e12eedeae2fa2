#pragma once

#include <cstddef>

namespace cusk::detail {

/// Tells this thread's recording, if it has one, of a caller's number that the work keeps by value.
/// A Graph refuses a block that changes such a number from one call to the next.
void note_frozen_scalar(const void* value, std::size_t bytes);

}  // namespace cusk::detail
