#pragma once

#include <string>
#include <vector>

#include <cusk/core/detail/untyped_array.hpp>

namespace cusk::detail {

/// The text of each element of a contiguous array on the CPU, as NumPy prints it: all in one
/// notation and padded to one width, or as a Python scalar if the array has no axes.
std::vector<std::string> format_elements(const UntypedArray& array);

}  // namespace cusk::detail
