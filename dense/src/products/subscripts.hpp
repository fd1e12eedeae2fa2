#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cusk::detail::dense {

/// einsum's notation, with one character for each axis. Digits stand for the axes under an
/// ellipsis, counted so that '0' is the last.
struct Subscripts {
  std::vector<std::string> inputs;
  std::string output;
};

/// `ndims` has each operand's number of axes. Throws ValueError.
Subscripts parse_subscripts(std::string_view text, const std::vector<int>& ndims);

}  // namespace cusk::detail::dense
