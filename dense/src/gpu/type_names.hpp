#pragma once

#include <array>
#include <bit>
#include <string>

#include <cusk/dense/detail/promotion.hpp>

namespace cusk::detail::dense {

/// The type's name in generated code, valid in any namespace.
inline std::string cuda_name(DType dtype) {
  constexpr std::array integers{"char", "short", "int", "long"};
  const auto integer = [&] { return integers.at(std::countr_zero(dtype.bytes)); };
  switch (dtype.kind) {
    case Kind::boolean: return "bool";
    case Kind::signed_integer: return std::string("signed ") + integer();
    case Kind::unsigned_integer: return std::string("unsigned ") + integer();
    case Kind::complex: return "cusk::complex<" + cuda_name(real_of(dtype)) + ">";
    default: break;
  }
  if (dtype == half) return "cusk::detail::scalar::Half";
  return dtype == float32 ? "float" : "double";
}

}  // namespace cusk::detail::dense
