#include "transfer/conversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstring>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <cusk/internal/dispatch.hpp>
#include <cusk/io/error.hpp>

namespace cusk::detail {
namespace {

using std::int64_t;
using Kind = DType::Kind;

// Values pass through the widest type of their kind, which needs a quarter of the loops.
template <class T>
using Widest = std::conditional_t<std::is_integral_v<T>,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, std::uint64_t>,
                                  std::conditional_t<is_complex<T>, std::complex<double>, double>>;

constexpr int64_t batch = 1024;

template <class T>
void widen(const std::byte* source, Widest<T>* wide, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (std::is_same_v<T, bool>) {
      wide[i] = source[i] != std::byte{0} ? 1 : 0;
    } else {
      T value;
      std::memcpy(static_cast<void*>(&value), source + i * sizeof(T), sizeof(T));
      wide[i] = static_cast<Widest<T>>(value);  // NOLINT(bugprone-signed-char-misuse): a number
    }
  }
}

// Returns whether `result` has exactly the value.
template <class T, class Wide>
bool narrow(Wide value, T& result) {
  if constexpr (is_complex<T>) {
    Real<T> real{};
    Real<T> imaginary{};
    bool exact = false;
    if constexpr (is_complex<Wide>) {
      exact = narrow(value.real(), real) && narrow(value.imag(), imaginary);
    } else {
      exact = narrow(value, real);
    }
    result = {real, imaginary};
    return exact;
  } else if constexpr (is_complex<Wide>) {
    return value.imag() == 0 && narrow(value.real(), result);
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<Wide>) {
      result = static_cast<T>(value);
      return std::cmp_greater_equal(value, +Limits::min()) &&
             std::cmp_less_equal(value, +Limits::max());
    } else {
      constexpr double past_max = 2 * static_cast<double>(std::uint64_t{1} << (Limits::digits - 1));
      if (!(value >= static_cast<double>(Limits::min()) && value < past_max)) return false;
      result = static_cast<T>(value);
      return static_cast<double>(result) == value;
    }
  } else if constexpr (std::is_integral_v<Wide>) {
    const auto real = static_cast<double>(value);
    Wide back{};
    return narrow(real, back) && back == value && narrow(real, result);
  } else {
    result = static_cast<T>(value);
    return static_cast<double>(result) == value || std::isnan(value);
  }
}

template <class Wide>
[[noreturn]] void refuse(const Conversion& conversion, Wide value) {
  std::string text;
  if constexpr (is_complex<Wide>) {
    text = fmt::format("{}{:+}j", value.real(), value.imag());
  } else {
    text = fmt::format("{}", value);
  }
  throw io::FormatError(fmt::format(
      "{}: {} cannot hold the {} value {} exactly, so it would be lost", conversion.subject,
      name_of(conversion.to.dtype), name_of(conversion.from.dtype), text));
}

template <class Wide>
void narrow_all(const Conversion& conversion, const Wide* wide, std::byte* target, int64_t count) {
  with_element_type(conversion.to.dtype, [&]<class T>(T result) {
    for (int64_t i = 0; i < count; ++i) {
      if (!narrow(wide[i], result)) refuse(conversion, wide[i]);
      std::memcpy(target + i * sizeof(T), &result, sizeof(T));
    }
  });
}

template <std::size_t Bytes>
void reverse_words(std::byte* bytes, int64_t count) {
  for (int64_t i = 0; i < count; i += Bytes) std::reverse(bytes + i, bytes + i + Bytes);
}

void swap_order(DType dtype, std::byte* elements, int64_t count) {
  if (dtype.alignment() == 2) reverse_words<2>(elements, count * dtype.bytes);
  if (dtype.alignment() == 4) reverse_words<4>(elements, count * dtype.bytes);
  if (dtype.alignment() == 8) reverse_words<8>(elements, count * dtype.bytes);
}

// A file may hold any byte as true, and C++ may not.
bool needs_no_arithmetic(DType from, DType to) { return from == to && from.kind != Kind::boolean; }

int significant_bits(DType dtype) {
  if (dtype.kind == Kind::boolean) return 1;
  if (dtype.kind == Kind::signed_integer) return 8 * dtype.bytes - 1;
  if (dtype.kind == Kind::unsigned_integer) return 8 * dtype.bytes;
  return dtype.alignment() == 2 ? 11 : dtype.alignment() == 4 ? 24 : 53;
}

int generality(Kind kind) {
  constexpr std::array by_kind{0, 2, 1, 3, 4};
  return by_kind.at(static_cast<std::size_t>(kind));
}

}  // namespace

bool Conversion::is_identity() const {
  return needs_no_arithmetic(from.dtype, to.dtype) && from.swapped == to.swapped;
}

bool Conversion::may_fail() const {
  return generality(to.dtype.kind) < generality(from.dtype.kind) ||
         significant_bits(to.dtype) < significant_bits(from.dtype);
}

void Conversion::operator()(const std::byte* source, std::byte* target, int64_t count) const {
  std::array<std::byte, batch * sizeof(std::complex<double>)> in_order;
  for (int64_t done = 0; done < count; done += batch) {
    const int64_t length = std::min(batch, count - done);
    const std::byte* in = source + done * from.dtype.bytes;
    std::byte* out = target + done * to.dtype.bytes;
    if (from.swapped) {
      std::memcpy(in_order.data(), in, length * from.dtype.bytes);
      swap_order(from.dtype, in_order.data(), length);
      in = in_order.data();
    }
    if (needs_no_arithmetic(from.dtype, to.dtype)) {
      std::memcpy(out, in, length * to.dtype.bytes);
    } else {
      with_element_type(from.dtype, [&]<class T>(T /*sample*/) {
        std::array<Widest<T>, batch> wide;
        widen<T>(in, wide.data(), length);
        narrow_all(*this, wide.data(), out, length);
      });
    }
    if (to.swapped) swap_order(to.dtype, out, length);
  }
}

UntypedArray converted_exactly(const UntypedArray& array, DType dtype, const std::string& subject) {
  if (array.dtype == dtype) return array;
  const Device device = array.buffer.device();
  const UntypedArray host = device.is_cpu() ? contiguous(array) : copy(array, Device::cpu());
  const UntypedArray result = allocate(dtype, array.shape, Device::cpu());
  Conversion{{array.dtype}, {dtype}, subject}(host.data_to_read(), result.data(), array.size());
  return device.is_cpu() ? result : copy(result, device);
}

std::optional<DType> element_type(Kind kind, std::size_t bytes) {
  const DType wanted{kind, static_cast<std::uint8_t>(bytes)};
  const DType found = with_element_type(wanted, []<class T>(T /*type*/) { return dtype_of<T>(); });
  return found.kind == kind && found.bytes == bytes ? std::optional(found) : std::nullopt;
}

DType dtype_named(std::string_view name) {
  for (const Kind kind :
       {Kind::boolean, Kind::signed_integer, Kind::unsigned_integer, Kind::real, Kind::complex}) {
    for (std::size_t bytes = 1; bytes <= sizeof(std::complex<double>); bytes *= 2) {
      const std::optional<DType> found = element_type(kind, bytes);
      if (found && name_of(*found) == name) return *found;
    }
  }
  throw ValueError(fmt::format("no element type is named {}", name));
}

DType scalar_type_for(DType dtype) {
  const bool is_scalar = dtype.kind == Kind::complex || dtype == dtype_of<float>();
  return is_scalar ? dtype : dtype_of<double>();
}

}  // namespace cusk::detail
