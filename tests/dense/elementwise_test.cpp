#include <algorithm>
#include <cmath>

#include "dense/operations.hpp"
#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace untyped = detail::dense;
using std::int64_t;

Dense hard_values(DType dtype) {
  const long double top = std::ldexp(1.0L, 8 * dtype.bytes - 1);
  if (!untyped::is_inexact(dtype)) {
    return converted(line({0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 64, 100, top, top - 1}), dtype);
  }
  if (dtype.kind == DType::Kind::real) {
    return converted(line({0, -0.0, 1, -1, 0.1, 0.5, -0.5, 2.5, -3.5, 2, 7, -7, 1e-4, 30.25, 1000.5,
                           HUGE_VALL, -HUGE_VALL, not_a_number}),
                     dtype);
  }
  return converted(line({{0.5, 0.25},
                         {-0.5, 2},
                         {3, -4},
                         {-2, -0.125},
                         {2, 0},
                         {-2, 0},
                         {-2, -0.0},
                         {0.5, 0},
                         {0.0, 2},
                         {0.0, -0.5},
                         {1e-3, 1e-3},
                         {0.5, 3},
                         {20, 1}}),
                   dtype);
}

Dense column(const Dense& values) { return {{std::ssize(values.values), 1}, values.values}; }

void check_operation(const Operation& operation, DType dtype, DType result) {
  const Dense b = hard_values(dtype);
  const Dense a = operation.arguments == 1 ? b : column(b);
  const UntypedArray first = upload(a, dtype);
  const UntypedArray actual = untyped::evaluate(
      operation.arguments == 1 ? untyped::apply(operation.op, first)
                               : untyped::apply(operation.op, first, upload(b, dtype)));
  ASSERT_EQ(name_of(actual.dtype), name_of(result));
  const bool is_converted = untyped::is_inexact(result) && !untyped::is_inexact(dtype);
  const auto type = element_type(is_converted ? result : dtype);
  const Dense expected = reference::combine(a, b, [&](Number x, Number y) {
    x = reference::convert(x, type);
    y = reference::convert(y, type);
    return operation.arguments == 1 ? reference::unary(operation.name, x, type)
                                    : reference::binary(operation.name, x, y, type);
  });
  // A complex power is the exponential of a product, which multiplies the logarithm's rounding.
  const bool is_loose = dtype.kind == DType::Kind::complex && operation.name == "pow";
  const bool cancels = operation.name == "gammaln" || operation.name == "logaddexp";
  EXPECT_MATCH(actual, expected, is_loose ? 100 : (result.bytes == 2 ? 1 : 6), cancels ? 1 : 0);
}

class OfType : public testing::TestWithParam<char> {};

TEST_P(OfType, EveryFunctionHasNumPysTypeAndTheReferencesValues) {
  const DType dtype = dtype_with(GetParam());
  for (const Operation& operation : all_operations()) {
    SCOPED_TRACE(operation.name);
    const char result = operation.results[type_codes.find(GetParam())];
    EXPECT_EQ(untyped::accepts(operation.op, dtype), result != '-');
    if (result != '-') check_operation(operation, dtype, dtype_with(result));
  }
}

TEST_P(OfType, ConvertsToEveryType) {
  const DType from = dtype_with(GetParam());
  Dense values = hard_values(from);
  std::erase_if(values.values, [](Number x) { return !std::isfinite(x.real()); });
  values = line(values.values);
  for (const char code : type_codes) {
    const UntypedArray source = upload(values, from, Layout::gapped);
    EXPECT_MATCH(untyped::evaluate(untyped::cast(source, dtype_with(code))), values);
  }
}

INSTANTIATE_TEST_SUITE_P(Elementwise, OfType, testing::ValuesIn(type_codes));

TEST(Elementwise, TheTestsKnowEveryOperation) {
  EXPECT_EQ(all_operations().size() + 1, std::size(untyped::operations)) << "sort_key is private";
}

TEST(Elementwise, TypesPromoteAsInNumPy2) {
  constexpr std::array<std::string_view, 14> with_arrays{
      "?bhilBHILefdFD", "bbhilhildefdFD", "hhhilhildffdFD", "iiiiliilddddDD", "llllllllddddDD",
      "BhhilBHILefdFD", "HiiilHHILffdFD", "IllllIIILdddDD", "LddddLLLLdddDD", "eefddefddefdFD",
      "fffddffddffdFD", "ddddddddddddDD", "FFFDDFFDDFFDFD", "DDDDDDDDDDDDDD"};
  const std::array<std::pair<untyped::Term, std::string_view>, 4> with_scalars{
      {{true, "?bhilBHILefdFD"},
       {1, "lbhilBHILefdFD"},
       {1.5, "dddddddddefdFD"},
       {std::complex(0.0, 1.0), "DDDDDDDDDFFDFD"}}};
  const auto product_type = [](const untyped::Term& a, const untyped::Term& b) {
    return apply(untyped::Op::multiply, a, b).dtype();
  };
  const auto array = [](char code) { return detail::allocate(dtype_with(code), 1, Device::cpu()); };
  for (std::size_t i = 0; i < type_codes.size(); ++i) {
    for (std::size_t j = 0; j < type_codes.size(); ++j) {
      EXPECT_EQ(product_type(array(type_codes[i]), array(type_codes[j])),
                dtype_with(with_arrays.at(i)[j]));
    }
    for (const auto& [number, results] : with_scalars) {
      EXPECT_EQ(product_type(number, array(type_codes[i])), dtype_with(results[i]));
    }
  }
  const auto field = ones<float>(1);
  static_assert(std::is_same_v<decltype(eval(0.1 * field)), Array<float>>);
  static_assert(std::is_same_v<decltype(eval(arange(1) * field)), Array<double>>);
  static_assert(std::is_same_v<decltype(eval(arange(1) / 2)), Array<double>>);
}

TEST(Elementwise, OperatorsMeanWhatTheyDoInPython) {
  const auto a = asarray({-7, 7, -7, 7});
  const auto b = asarray({3, -3, -3, 3});
  EXPECT_MATCH(floor_divide(a, b), line({-3, -3, 2, 2}));
  EXPECT_MATCH(a % b, line({2, -2, -1, 1}));
  EXPECT_EQ(floor_divide(asarray({1.0}), 0.1).item(), 9);
  EXPECT_MATCH(-a + (+b) * 2 - 1, line({12, -14, 0, -2}));
  EXPECT_MATCH(a / 2, line({-3.5, 3.5, -3.5, 3.5}));
  EXPECT_MATCH(((a & 6) | 8) ^ ~b, line({-12, 12, 10, -14}));
  EXPECT_MATCH((a << 2) + (a >> 1), line({-32, 31, -32, 31}));
  EXPECT_MATCH((a < b) + 2 * (a <= -7) + 4 * (a > b) + 8 * (b >= 3), line({11, 4, 3, 12}));
  EXPECT_MATCH((a == 7 && b != 3) || !(b < 3), line({1, 1, 0, 1}));

  const auto c = a.copy();
  c += b, c *= 3, c -= 1, c %= 16, c <<= 2, c >>= 1, c |= 1, c &= 27, c ^= 2;
  EXPECT_MATCH(c, line({1, 17, 1, 25}));
  const auto x = asarray<float>({1, 3});
  x /= asarray<double>({2, 4});
  EXPECT_MATCH(x, line({0.5, 0.75}));
}

TEST(Elementwise, IntegersCompareExactlyAndScalarsMustFit) {
  const auto large = asarray<std::uint64_t>({UINT64_MAX, (1ULL << 63) - 1});
  EXPECT_MATCH(large == asarray<int64_t>({-1, INT64_MAX}), line({0, 1}));
  EXPECT_MATCH(large > asarray<int64_t>({-1, INT64_MAX - 1}), line({1, 1}));
  const auto bytes = asarray<std::uint8_t>({44, 255});
  EXPECT_MATCH(bytes == 300 || bytes < -1, line({0, 0}));
  EXPECT_ERROR(OverflowError, "300 is out of range for uint8", eval(bytes + 300));
  EXPECT_ERROR(OverflowError, "300", bytes(bytes > 1) = 300);
  EXPECT_ERROR(OverflowError, "-1", put(bytes, {0}, -1));
  EXPECT_MATCH(clip(bytes, -1, 256), line({44, 255}));
  EXPECT_ERROR(ValueError, "negative power", eval(pow(arange(3), -1)));
}

TEST(Elementwise, SelectsRoundsAndCompares) {
  const auto x = asarray<double>({-2.5, 0.5, 1.25, not_a_number, infinity});
  EXPECT_MATCH(where(x > 0, x, 7), line({7, 0.5, 1.25, 7, infinity}));
  EXPECT_MATCH(clip(x, -1, 1), line({-1, 0.5, 1, not_a_number, 1}));
  EXPECT_MATCH(clip(x, none, 0) + x.clip(0, none), download(x.untyped()));
  EXPECT_MATCH(round(x), line({-2, 0, 1, not_a_number, infinity}));
  EXPECT_MATCH(x.round(1), line({-2.5, 0.5, 1.2, not_a_number, infinity}));
  EXPECT_MATCH(round(asarray({15, 25, -149}), -1), line({20, 20, -150}));
  EXPECT_MATCH(pow(x, 2) - pow(abs(x), 0.5) * 0, line({6.25, 0.25, 1.5625, NAN, NAN}));
  EXPECT_MATCH(isclose(x, x * (1 + 1e-6)), line({1, 1, 1, 0, 1}));
  EXPECT_MATCH(isclose(x, 1.0, {.rtol = 0, .atol = 0.25}), line({0, 0, 1, 0, 0}));
  EXPECT_FALSE(allclose(x, x));
  EXPECT_TRUE(allclose(x, x, {.equal_nan = true}));
  EXPECT_TRUE(array_equal(arange(3), asarray<float>({0, 1, 2})));
  EXPECT_FALSE(array_equal(ones<int>(3), ones<int>(1)));
  EXPECT_MATCH(astype<int64_t>(x), line({-2, 0, 1, 0, INT64_MAX}));
}

TEST(Elementwise, PartsOfAComplexArrayAreViews) {
  using C = std::complex<double>;
  const auto z = asarray<C>({{1, 2}, {3, 4}, {5, 6}});
  imag(z(slice(1, none))) *= -1;
  z(slice(none, none, -2)).real() += asarray<double>({10, 20});
  EXPECT_MATCH(z, line({{21, 2}, {3, -4}, {15, -6}}));
  EXPECT_MATCH(real(z * C(0, 1)), line({-2, 4, 6}));
  EXPECT_MATCH(imag(arange(2)), line({0, 0}));
}

TEST(Elementwise, SecondNamesAreTheSameFunctions) {
  const auto x = asarray<double>({-0.5, 0.25});
  EXPECT_TRUE(array_equal(absolute(x), abs(x)));
  EXPECT_TRUE(array_equal(asin(x), arcsin(x)));
  EXPECT_TRUE(array_equal(acos(x), arccos(x)));
  EXPECT_TRUE(array_equal(atan(x), arctan(x)));
  EXPECT_TRUE(array_equal(asinh(x), arcsinh(x)));
  EXPECT_TRUE(array_equal(acosh(x + 2), arccosh(x + 2)));
  EXPECT_TRUE(array_equal(atanh(x), arctanh(x)));
  EXPECT_TRUE(array_equal(atan2(x, 2), arctan2(x, 2)));
  EXPECT_TRUE(array_equal(power(x, 3), pow(x, 3)));
  EXPECT_TRUE(array_equal(mod(x, 2), remainder(x, 2)));
  EXPECT_MATCH(bitwise_not(arange(2)), line({-1, -2}));
  EXPECT_MATCH(conjugate(asarray(std::complex(1.0, 2.0))), scalar({1, -2}));
}

TEST(Elementwise, ComplexFunctionsDoNotOverflowOnTheWay) {
  const Dense z = line({{1e300, 1e300}, {-1e-300, 3e-300}, {1.5e308, -1e308}, {1e-310, 0}});
  const Array<std::complex<double>> a(upload(z, dtype_with('D')));
  const auto expected = [&](const char* name) {
    return reference::combine(download(a.untyped()), z, [&](Number x, Number /*same*/) {
      return reference::unary(name, x, {'c', 16});
    });
  };
  EXPECT_MATCH(abs(a), expected("abs"), 2);
  EXPECT_MATCH(sqrt(a), expected("sqrt"), 4);
  EXPECT_MATCH(log(a), expected("log"), 4);
  EXPECT_MATCH(arcsinh(a), expected("arcsinh"), 4);
  EXPECT_MATCH(sign(a), expected("sign"), 4);
  const Number large(710, 0.75);
  const auto b = asarray({std::complex<double>(large)});
  EXPECT_MATCH(exp(b), line({std::exp(large)}), 6);
  EXPECT_MATCH(cosh(b + 0.625), line({std::cosh(large + 0.625L)}), 6);
  EXPECT_MATCH(sinh(-b - 0.625), line({std::sinh(-large - 0.625L)}), 6);
  EXPECT_MATCH(prod(full(2, std::complex(1e200, 0.0))), scalar(HUGE_VALL));
  EXPECT_MATCH(a(slice(2)) / a(slice(2)), line({1, 1}), 2);
}

}  // namespace
