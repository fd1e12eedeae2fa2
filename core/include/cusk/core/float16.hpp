#pragma once

#include <cstdint>

namespace cusk {

/// IEEE 754 half precision, for storage. Arithmetic on it happens in float.
class float16 {  // NOLINT(readability-identifier-naming): spelled like the built-in types
 public:
  constexpr float16() = default;

  /// Rounds to the nearest value, ties to even.
  float16(double value);
  operator float() const;

  static constexpr float16 from_bits(std::uint16_t bits) {
    float16 result;
    result.bits_ = bits;
    return result;
  }
  constexpr std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_ = 0;
};

}  // namespace cusk
