#include <algorithm>
#include <cmath>
#include <limits>

#include <cusk/core/float16.hpp>

namespace cusk {
namespace {

constexpr int fraction_bits = 10;
constexpr int min_exponent = -14;
constexpr int sign_bit = 0x8000;
constexpr int infinity_bits = 0x7C00;
constexpr int quiet_nan_bits = 0x7E00;
constexpr double rounds_to_infinity = 65520;

int magnitude_bits(double magnitude) {
  if (std::isnan(magnitude)) return quiet_nan_bits;
  if (magnitude >= rounds_to_infinity) return infinity_bits;
  const int exponent =
      magnitude == 0 ? min_exponent : std::max(std::ilogb(magnitude), min_exponent);
  const auto steps =
      static_cast<int>(std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent)));
  // The leading one, and any carry from rounding, add themselves to the exponent field.
  return ((exponent - min_exponent) << fraction_bits) + steps;
}

}  // namespace

float16::float16(double value)
    : bits_(static_cast<std::uint16_t>((std::signbit(value) ? sign_bit : 0) |
                                       magnitude_bits(std::abs(value)))) {}

float16::operator float() const {
  const int unsigned_bits = bits_ & ~sign_bit;
  float magnitude = std::numeric_limits<float>::quiet_NaN();
  if (unsigned_bits == infinity_bits) {
    magnitude = std::numeric_limits<float>::infinity();
  } else if (unsigned_bits < infinity_bits) {
    const int binade = std::max((unsigned_bits >> fraction_bits) - 1, 0);
    const int steps = unsigned_bits - (binade << fraction_bits);
    magnitude = std::ldexp(static_cast<float>(steps), binade + min_exponent - fraction_bits);
  }
  return (bits_ & sign_bit) != 0 ? -magnitude : magnitude;
}

}  // namespace cusk
