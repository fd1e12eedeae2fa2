#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/dense.hpp>

namespace support {

/// An element-wise function, and NumPy 2's result for each of `type_codes`; '-' is an error.
struct Operation {
  std::string name;
  cusk::detail::dense::Op op;
  int arguments;
  std::string_view results;
};

inline std::vector<Operation> all_operations() {
  using namespace cusk::detail::dense;
  std::vector<Operation> all;
  const auto add = [&](int arguments, std::string_view results, const char* names) {
    std::istringstream words(names);
    for (std::string name; words >> name;) {
      const auto* row =
          std::ranges::find_if(operations, [&](const auto& one) { return one.name == name; });
      all.push_back({name, static_cast<Op>(row - operations), arguments, results});
    }
  };
  add(1, "-bhilBHILefdFD", "negative sign");
  add(1, "?bhilBHILefdfd", "abs real imag");
  add(1, "bbhilBHILefdFD", "square reciprocal conj");
  add(1, "eefddefddefdFD", "sqrt exp exp2 expm1 log log2 log10 log1p rint");
  add(1, "eefddefddefdFD",
      "sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh");
  add(1, "eefddefddefd--", "cbrt");
  add(1, "defddefddefdfd", "angle");
  add(1, "?bhilBHILefd--", "floor ceil trunc");
  add(1, "dddddddddefd--", "erf erfc gamma gammaln");
  add(1, "??????????????", "isnan isinf isfinite logical_not");
  add(1, R"(????????????--)", "signbit");
  add(1, "?bhilBHIL-----", "invert");
  add(2, "?bhilBHILefdFD", "add multiply minimum maximum");
  add(2, "-bhilBHILefdFD", "subtract");
  add(2, "dddddddddefdFD", "divide");
  add(2, "bbhilBHILefd--", "floor_divide remainder fmod");
  add(2, "bbhilBHILefdFD", "pow");
  add(2, "eefddefddefd--", "arctan2 hypot copysign logaddexp");
  add(2, "??????????????", "equal not_equal less less_equal greater greater_equal");
  add(2, "??????????????", "logical_and logical_or logical_xor");
  add(2, "?bhilBHIL-----", "bitwise_and bitwise_or bitwise_xor");
  add(2, "bbhilBHIL-----", "left_shift right_shift");
  return all;
}

}  // namespace support
