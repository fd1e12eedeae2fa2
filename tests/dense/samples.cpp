#include "dense/samples.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace support {
namespace {

using namespace cusk::detail;

template <class Work>
void for_each_type(const Work& work) {
  [&]<class... T>(T... types) { (work(types), ...); }(
      false, std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{},
      std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, cusk::float16{}, 0.0F, 0.0,
      std::complex<float>{}, std::complex<double>{});
}

template <class T>
T element_of(Number x) {
  if constexpr (is_complex<T>) {
    return T(x);
  } else if constexpr (std::is_same_v<T, cusk::float16>) {
    return T(static_cast<double>(x.real()));
  } else {
    return static_cast<T>(x.real());
  }
}

template <class T>
Number number_of(T x) {
  if constexpr (std::is_same_v<T, cusk::float16>) {
    return static_cast<float>(x);
  } else {
    return Number(x);
  }
}

UntypedArray space_for(const cusk::Shape& shape, DType dtype, Layout layout) {
  const std::int64_t size = checked_size(shape, dtype);
  UntypedArray space = allocate(dtype, 2 * size + 2, cusk::Device::current());
  space.shape = shape;
  space.strides = row_major_strides(shape);
  if (size == 0 || layout == Layout::contiguous) return space;
  space.offset = layout == Layout::reversed ? size : 1;
  std::int64_t column_major = 1;
  for (int axis = 0; axis < shape.size(); column_major *= shape[axis++]) {
    if (layout == Layout::reversed) space.strides[axis] *= -1;
    if (layout == Layout::gapped) space.strides[axis] *= 2;
    if (layout == Layout::transposed) space.strides[axis] = column_major;
  }
  return space;
}

bool is_near(Number actual, Number expected, long double tolerance) {
  if (reference::is_nan(expected) || reference::is_nan(actual)) {
    return reference::is_nan(expected) && reference::is_nan(actual);
  }
  return actual == expected ||
         (std::isfinite(std::abs(expected)) && std::abs(actual - expected) <= tolerance);
}

}  // namespace

DType dtype_with(char code) {
  std::vector<DType> all;
  for_each_type([&]<class T>(T /*zero*/) { all.push_back(dtype_of<T>()); });
  return all.at(type_codes.find(code));
}

reference::ElementType element_type(DType dtype) {
  return {"biufc"[static_cast<int>(dtype.kind)], dtype.bytes};
}

Dense converted(Dense values, DType dtype) {
  for (Number& x : values.values) x = reference::convert(x, element_type(dtype));
  return values;
}

UntypedArray upload(const Dense& values, DType dtype, Layout layout) {
  UntypedArray array = space_for(values.shape, dtype, layout);
  for_each_type([&]<class T>(T /*zero*/) {
    if (dtype_of<T>() != dtype) return;
    const auto host = std::make_unique<T[]>(values.values.size());
    std::ranges::transform(converted(values, dtype).values, host.get(), element_of<T>);
    assign(array, from_host(host.get(), dtype, array.shape, cusk::Device::current()));
  });
  return array;
}

Dense download(const UntypedArray& array) {
  Dense values{{array.shape.begin(), array.shape.end()}, Numbers(array.size())};
  for_each_type([&]<class T>(T /*zero*/) {
    if (dtype_of<T>() != array.dtype) return;
    const auto host = std::make_unique<T[]>(array.size());
    to_host(array, host.get());
    std::transform(host.get(), host.get() + array.size(), values.values.begin(), number_of<T>);
  });
  return values;
}

Dense random_values(const Integers& shape, DType dtype) {
  // Each test starts anew, so that it has the same values when it runs alone.
  static std::mt19937 engine;
  static const testing::TestInfo* test = nullptr;
  const testing::TestInfo* current = testing::UnitTest::GetInstance()->current_test_info();
  if (std::exchange(test, current) != current) {
    engine.seed(20240229);
  }
  const char kind = element_type(dtype).kind;
  const auto draw = [&]() -> long double {
    const auto steps = static_cast<long double>(engine() % 25);
    if (kind == 'b') return steps > 8 ? 1 : 0;
    return kind == 'u' ? steps : (steps - 12) / (kind == 'i' ? 1 : 8);
  };
  Dense values{shape, Numbers(checked_size(shape, dtype))};
  for (Number& x : values.values) x = {draw(), kind == 'c' ? draw() : 0};
  return values;
}

testing::AssertionResult matches(const UntypedArray& actual, const Dense& expected, double ulps,
                                 double scale) {
  if (actual.shape != cusk::Shape(expected.shape)) {
    return testing::AssertionFailure()
           << "shape " << actual.shape << " is not " << cusk::Shape(expected.shape);
  }
  const DType real = dense::real_of(actual.dtype);
  const int digits = real.bytes == 2 ? 10 : (real.bytes == 4 ? 23 : 52);
  const int least_exponent = real.bytes == 2 ? -14 : (real.bytes == 4 ? -126 : -1022);
  const long double unit = dense::is_inexact(real) ? std::ldexp(ulps, -digits) : 0;
  const long double floor = std::max<long double>(scale, std::ldexp(1.0, least_exponent));
  const Numbers found = download(actual).values;
  const Numbers wanted = converted(expected, actual.dtype).values;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (is_near(found[i], wanted.at(i), unit * std::max(std::abs(wanted[i]), floor))) continue;
    std::ostringstream text;
    text.precision(20);
    text << name_of(actual.dtype) << actual.shape << " element " << i << " is " << found[i]
         << ", not " << wanted[i];
    return testing::AssertionFailure() << text.str();
  }
  return testing::AssertionSuccess();
}

}  // namespace support
