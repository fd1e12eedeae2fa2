#include "array/number_format.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

namespace cusk::detail {
namespace {

using Texts = std::vector<std::string>;

constexpr int array_digits = 8;
constexpr int all_digits = 24;

template <class Number>
Number load(const std::byte* address) {
  Number number{};
  std::memcpy(&number, address, sizeof number);
  return number;
}

double load_real(const std::byte* address, int bytes) {
  if (bytes == 2) return float16::from_bits(load<std::uint16_t>(address));
  return bytes == 4 ? load<float>(address) : load<double>(address);
}

double narrow(double value, int bytes) {
  if (bytes == 2) return float16(value);
  return bytes == 4 ? static_cast<float>(value) : value;
}

std::string integer_text(const std::byte* address, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address, dtype.bytes);
  if (dtype.kind == DType::Kind::boolean) return bits != 0 ? "True" : "False";
  if (dtype.kind == DType::Kind::unsigned_integer) return std::to_string(bits);
  const int unused = 64 - 8 * dtype.bytes;
  return std::to_string(static_cast<std::int64_t>(bits << unused) >> unused);
}

struct Digits {
  std::string whole;
  std::string fraction;
  std::string exponent;  // With its sign; empty in positional notation.
};

// The fewest digits that identify a finite value of `bytes` bytes, up to `limit` after the point.
Digits shortest_digits(double value, int bytes, bool scientific, int limit, bool plus) {
  std::string text;
  for (int digits = 0; digits <= limit; ++digits) {
    text =
        scientific ? fmt::format("{:.{}e}", value, digits) : fmt::format("{:.{}f}", value, digits);
    double read_back = 0;
    std::from_chars(text.data(), text.data() + text.size(), read_back);
    if (narrow(read_back, bytes) == value) break;
  }
  const std::size_t mark = std::min(text.find('e'), text.size());
  const std::size_t point = std::min(text.find('.'), mark);
  Digits digits{(plus && text[0] != '-' ? "+" : "") + text.substr(0, point),
                point < mark ? text.substr(point + 1, mark - point - 1) : "",
                scientific ? text.substr(mark + 1) : ""};
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

std::string non_finite_text(double value, bool plus) {
  if (value < 0) return "-inf";
  return std::string(plus ? "+" : "") + (std::isnan(value) ? "nan" : "inf");
}

bool needs_exponents(const std::vector<double>& values, int bytes) {
  double least = INFINITY;
  double most = 0;
  for (const double value : values) {
    if (value == 0 || !std::isfinite(value)) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  const double large = bytes == 2 ? 1e3 : (bytes == 4 ? 1e6 : 1e8);
  return most >= large || least < narrow(1e-4, bytes) || most / least > 1e3;
}

void pad_left(Texts& texts, std::size_t width = 0) {
  for (const std::string& text : texts) width = std::max(width, text.size());
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
}

Texts aligned_reals(const std::vector<double>& values, int bytes, bool plus) {
  const bool scientific = needs_exponents(values, bytes);
  std::vector<Digits> all;
  std::size_t fraction = 0;
  std::size_t exponent = 0;
  for (const double value : values) {
    all.push_back(std::isfinite(value)
                      ? shortest_digits(value, bytes, scientific, array_digits, plus)
                      : Digits{});
    fraction = std::max(fraction, all.back().fraction.size());
    exponent = std::max(exponent, all.back().exponent.size());
  }
  Texts texts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Digits& d = all[i];
    if (!std::isfinite(values[i])) {
      texts.push_back(non_finite_text(values[i], plus));
    } else if (scientific) {
      // NumPy fills up with further digits, not with zeros.
      const std::string all_places = fmt::format("{:#.{}e}", std::abs(values[i]), fraction);
      texts.push_back(fmt::format("{}{}e{}{:0>{}}", d.whole.substr(0, d.whole.size() - 1),
                                  all_places.substr(0, fraction + 2), d.exponent[0],
                                  d.exponent.substr(1), exponent - 1));
    } else {
      texts.push_back(fmt::format("{}.{:<{}}", d.whole, d.fraction, fraction));
    }
  }
  pad_left(texts);
  return texts;
}

// Python writes 2.0 for a float, but (2+3j) for a complex.
std::string scalar_text(double value, int bytes, bool plus, bool keep_point) {
  if (!std::isfinite(value)) return non_finite_text(value, plus);
  const bool scientific = value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16);
  const Digits d = shortest_digits(value, bytes, scientific, all_digits, plus);
  std::string text = d.whole;
  if (!d.fraction.empty()) {
    text += "." + d.fraction;
  } else if (keep_point && !scientific) {
    text += ".0";
  }
  return scientific ? text + "e" + d.exponent : text;
}

// The real parts, or the imaginary ones.
std::vector<double> parts_of(const UntypedArray& array, int part) {
  const int bytes = array.dtype.alignment();
  const std::byte* first = array.data() + static_cast<std::ptrdiff_t>(part) * bytes;
  std::vector<double> parts;
  parts.reserve(array.size());
  for (std::int64_t i = 0; i < array.size(); ++i) {
    parts.push_back(load_real(first + i * array.dtype.bytes, bytes));
  }
  return parts;
}

Texts complex_texts(const UntypedArray& array) {
  const int bytes = array.dtype.alignment();
  const std::vector<double> real = parts_of(array, 0);
  const std::vector<double> imaginary = parts_of(array, 1);
  if (array.shape.empty()) {
    if (real[0] == 0) return {scalar_text(imaginary[0], bytes, false, false) + "j"};
    return {fmt::format("({}{}j)", scalar_text(real[0], bytes, false, false),
                        scalar_text(imaginary[0], bytes, true, false))};
  }
  Texts texts = aligned_reals(real, bytes, false);
  const Texts second = aligned_reals(imaginary, bytes, true);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i] += second[i];
    texts[i].insert(texts[i].find_last_not_of(' ') + 1, "j");
  }
  return texts;
}

}  // namespace

Texts format_elements(const UntypedArray& array) {
  const DType dtype = array.dtype;
  if (dtype.kind == DType::Kind::complex) return complex_texts(array);
  if (dtype.kind == DType::Kind::real) {
    const std::vector<double> values = parts_of(array, 0);
    if (array.shape.empty()) return {scalar_text(values[0], dtype.bytes, false, true)};
    return aligned_reals(values, dtype.bytes, false);
  }
  Texts texts;
  for (std::int64_t i = 0; i < array.size(); ++i) {
    texts.push_back(integer_text(array.data() + i * dtype.bytes, dtype));
  }
  const bool as_wide_as_false = dtype.kind == DType::Kind::boolean && !array.shape.empty();
  pad_left(texts, as_wide_as_false ? std::strlen("False") : 0);
  return texts;
}

}  // namespace cusk::detail
