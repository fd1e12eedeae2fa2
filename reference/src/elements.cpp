#include <cmath>
#include <map>
#include <optional>

#include <reference/dense.hpp>

namespace reference {
namespace {

using Real = long double;
__extension__ using Wide = __int128;

template <class... Arguments>
using Table = std::map<std::string_view, Number (*)(Arguments...)>;

Number number(bool truth) { return truth ? 1 : 0; }

Number wrapped(Wide x, ElementType type) {
  const Wide modulus = Wide{1} << (8 * type.bytes);
  const Wide low = x & (modulus - 1);
  return static_cast<Real>(type.kind == 'i' && low >= modulus / 2 ? low - modulus : low);
}

Real rounded(Real x, int bytes) {
  if (bytes == 8) return static_cast<double>(x);
  if (bytes == 4) return static_cast<float>(x);
  if (!std::isfinite(x) || x == 0) return x;
  if (std::abs(x) >= 65520) return x * INFINITY;
  const Real spacing = std::ldexp(1.0L, std::max(std::ilogb(x), -14) - 10);
  return std::rint(x / spacing) * spacing;
}

Wide floor_quotient(Wide a, Wide b) {
  if (b == 0) return 0;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Wide integer_power(Wide base, Wide exponent) {
  if (exponent < 0) return base == 1 || base == -1 ? integer_power(base, -exponent) : 0;
  std::uint64_t result = 1;
  for (auto square = static_cast<std::uint64_t>(base); exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result *= square;
    square *= square;
  }
  return result;
}

std::optional<Wide> integer_result(std::string_view name, Wide a, Wide b, int bits) {
  const bool shifts_out = b < 0 || b >= bits;
  if (name == "multiply") return static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b);
  if (name == "add") return a + b;
  if (name == "subtract") return a - b;
  if (name == "floor_divide") return floor_quotient(a, b);
  if (name == "remainder") return b == 0 ? 0 : a - b * floor_quotient(a, b);
  if (name == "fmod") return b == 0 ? 0 : a % b;
  if (name == "pow") return integer_power(a, b);
  if (name == "bitwise_and") return a & b;
  if (name == "bitwise_or") return a | b;
  if (name == "bitwise_xor") return a ^ b;
  if (name == "left_shift") return shifts_out ? 0 : a * (Wide{1} << b);
  if (name == "right_shift") return a >> (shifts_out ? 64 : b);
  return std::nullopt;
}

// Python's: the remainder has the divisor's sign.
Real float_remainder(Real a, Real b) {
  const Real rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

Real float_quotient(Real a, Real b) {
  if (b == 0) return a / b;
  const Real rest = std::fmod(a, b);
  return std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
}

bool is_less(Number a, Number b) {
  if (is_nan(a) || is_nan(b)) return false;
  return a.real() < b.real() || (a.real() == b.real() && a.imag() < b.imag());
}

#define ROW(name, ...)                                  \
  {                                                     \
#name, [](auto x) -> Number { return __VA_ARGS__; } \
  }
#define PAIR_ROW(name, ...)                                     \
  {                                                             \
#name, [](auto a, auto b) -> Number { return __VA_ARGS__; } \
  }

// clang-format off
template <class X>
Table<X> analytic_functions() {
  return {
      ROW(sqrt, std::sqrt(x)),      ROW(exp, std::exp(x)),        ROW(log, std::log(x)),
      ROW(sin, std::sin(x)),        ROW(cos, std::cos(x)),        ROW(tan, std::tan(x)),
      ROW(arcsin, std::asin(x)),    ROW(arccos, std::acos(x)),    ROW(arctan, std::atan(x)),
      ROW(sinh, std::sinh(x)),      ROW(cosh, std::cosh(x)),      ROW(tanh, std::tanh(x)),
      ROW(arcsinh, std::asinh(x)),  ROW(arccosh, std::acosh(x)),  ROW(arctanh, std::atanh(x)),
      ROW(negative, -x),            ROW(square, x * x),           ROW(reciprocal, 1.0L / x),
      ROW(abs, std::abs(x)),        ROW(conj, std::conj(x)),      ROW(angle, std::arg(x)),
      ROW(real, std::real(x)),      ROW(imag, std::imag(x)),      ROW(isnan, number(is_nan(x))),
      ROW(exp2, std::exp(x * std::log(2.0L))),   ROW(log2, std::log(x) / std::log(2.0L)),
      ROW(log10, std::log(x) / std::log(10.0L)), ROW(logical_not, number(x == 0.0L)),
      ROW(expm1, std::exp(x) - 1.0L),            ROW(log1p, std::log(x + 1.0L)),
      ROW(sign, x == 0.0L ? x : x / std::abs(x)),
      ROW(rint, Number(std::rint(std::real(x)), std::rint(std::imag(x)))),
      ROW(isinf, number(std::isinf(std::real(x)) || std::isinf(std::imag(x)))),
      ROW(isfinite, number(std::isfinite(std::real(x)) && std::isfinite(std::imag(x))))};
}

Table<Real> real_functions() {
  Table<Real> table{
      ROW(cbrt, std::cbrt(x)),    ROW(expm1, std::expm1(x)),   ROW(log1p, std::log1p(x)),
      ROW(floor, std::floor(x)),  ROW(ceil, std::ceil(x)),     ROW(trunc, std::trunc(x)),
      ROW(erf, std::erf(x)),      ROW(erfc, std::erfc(x)),     ROW(gamma, std::tgamma(x)),
      ROW(gammaln, std::isinf(x) ? x : std::lgamma(x)),  ROW(signbit, number(std::signbit(x))),
      ROW(angle, std::atan2(0.0L, x)),          ROW(invert, -1 - x),
      ROW(sign, x == 0 || x != x ? x : std::copysign(1.0L, x))};
  table.merge(analytic_functions<Real>());
  return table;
}

template <class X>
Table<X, X> common_pair_functions() {
  return {
      PAIR_ROW(add, a + b),       PAIR_ROW(subtract, a - b),  PAIR_ROW(multiply, a * b),
      PAIR_ROW(divide, a / b),    PAIR_ROW(pow, b == 0.0L ? 1 : std::pow(a, b)),
      PAIR_ROW(minimum, is_nan(a) || is_less(a, b) ? a : b),
      PAIR_ROW(maximum, is_nan(a) || is_less(b, a) ? a : b),
      PAIR_ROW(equal, number(a == b)),          PAIR_ROW(not_equal, number(a != b)),
      PAIR_ROW(less, number(is_less(a, b))),    PAIR_ROW(greater, number(is_less(b, a))),
      PAIR_ROW(less_equal, number(a == b || is_less(a, b))),
      PAIR_ROW(greater_equal, number(a == b || is_less(b, a))),
      PAIR_ROW(logical_and, number(a != 0.0L && b != 0.0L)),
      PAIR_ROW(logical_or, number(a != 0.0L || b != 0.0L)),
      PAIR_ROW(logical_xor, number((a != 0.0L) != (b != 0.0L)))};
}

Table<Real, Real> real_pair_functions() {
  Table<Real, Real> table{
      PAIR_ROW(floor_divide, float_quotient(a, b)),  PAIR_ROW(remainder, float_remainder(a, b)),
      PAIR_ROW(fmod, std::fmod(a, b)),               PAIR_ROW(arctan2, std::atan2(a, b)),
      PAIR_ROW(hypot, std::hypot(a, b)),             PAIR_ROW(copysign, std::copysign(a, b)),
      PAIR_ROW(logaddexp, statistic("logsumexp", {a, b}))};
  table.merge(common_pair_functions<Real>());
  return table;
}
// clang-format on

bool is_integer(ElementType type) { return type.kind == 'i' || type.kind == 'u'; }

}  // namespace

bool is_nan(Number x) { return std::isnan(x.real()) || std::isnan(x.imag()); }

Number convert(Number x, ElementType type) {
  switch (type.kind) {
    case 'b': return number(x != 0.0L);
    case 'f': return rounded(x.real(), type.bytes);
    case 'c': return {rounded(x.real(), type.bytes / 2), rounded(x.imag(), type.bytes / 2)};
    default: return wrapped(static_cast<Wide>(x.real()), type);
  }
}

Number unary(std::string_view name, Number x, ElementType type) {
  static const auto of_complex = analytic_functions<Number>();
  static const auto of_real = real_functions();
  if (type.kind == 'c') return of_complex.at(name)(x);
  if (type.kind == 'b' && name == "invert") return number(x == 0.0L);
  if (is_integer(type) && name == "square") return binary("multiply", x, x, type);
  if (is_integer(type) && name == "reciprocal") return binary("pow", x, -1, type);
  return of_real.at(name)(x.real());
}

Number binary(std::string_view name, Number a, Number b, ElementType type) {
  static const auto of_complex = common_pair_functions<Number>();
  static const auto of_real = real_pair_functions();
  if (type.kind == 'c') return of_complex.at(name)(a, b);
  if (type.kind != 'f') {
    const auto exact = integer_result(name, static_cast<Wide>(a.real()),
                                      static_cast<Wide>(b.real()), 8 * type.bytes);
    if (exact) return wrapped(*exact, type);
  }
  return of_real.at(name)(a.real(), b.real());
}

}  // namespace reference
