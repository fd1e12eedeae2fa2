#include "hdf5/types.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/core.h>

#include "files/messages.hpp"

namespace cusk::detail::hdf5 {
namespace {

using Kind = DType::Kind;

constexpr bool is_little_endian = std::endian::native == std::endian::little;

Id number_type(DType dtype, bool swapped = false) {
  const bool is_real = dtype.kind == Kind::real;
  const hid_t of_integers =
      dtype.kind == Kind::signed_integer ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
  Id type(H5Tcopy(!is_real           ? of_integers
                  : dtype.bytes == 8 ? H5T_NATIVE_DOUBLE
                                     : H5T_NATIVE_FLOAT));
  if (dtype == dtype_of<float16>()) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_ebias(type, 15);
  }
  H5Tset_size(type, dtype.bytes);
  H5Tset_order(type, is_little_endian != swapped ? H5T_ORDER_LE : H5T_ORDER_BE);
  return type;
}

Id complex_type(DType dtype, const std::string& real, const std::string& imaginary, bool swapped) {
  const Id part = number_type({Kind::real, static_cast<std::uint8_t>(dtype.bytes / 2)}, swapped);
  Id type(H5Tcreate(H5T_COMPOUND, dtype.bytes));
  H5Tinsert(type, real.c_str(), 0, part);
  H5Tinsert(type, imaginary.c_str(), dtype.bytes / 2, part);
  return type;
}

std::array<std::string, 2> member_names(hid_t type, const Check& check) {
  std::array<std::string, 2> names;
  if (check(H5Tget_nmembers(type)) != 2) return names;
  for (unsigned member = 0; member < 2; ++member) {
    char* name = H5Tget_member_name(type, member);
    if (name == nullptr) check.fail();
    names.at(member) = name;
    H5free_memory(name);
  }
  return names;
}

ElementType unreadable(std::string description) {
  return {std::nullopt, std::move(description), {}, std::nullopt};
}

ElementType damaged() { return unreadable("of a damaged type, whose parts do not fit in it"); }

// `make(swapped)` gives the type that is `dtype` in either byte order.
template <class Make>
ElementType matched(hid_t type, DType dtype, const Make& make) {
  ElementType result{dtype, name_of(dtype), make(false), std::nullopt};
  for (const bool swapped : {true, false}) {
    if (H5Tequal(type, make(swapped)) > 0) {
      result.in_file = Encoding{dtype, swapped && dtype.bytes > 1};
    }
  }
  return result;
}

ElementType classify_number(hid_t type, Kind kind) {
  const std::size_t bytes = H5Tget_size(type);
  // The library converts by these sizes without checking them, here and below.
  if (H5Tget_precision(type) == 0 || H5Tget_precision(type) + H5Tget_offset(type) > 8 * bytes) {
    return damaged();
  }
  std::optional<DType> dtype = element_type(kind, std::bit_ceil(bytes));
  if (!dtype) {
    return unreadable(fmt::format("a number of {} bytes, which no element type holds", bytes));
  }
  ElementType result =
      matched(type, *dtype, [&](bool swapped) { return number_type(*dtype, swapped); });
  if (result.in_file || kind != Kind::real) return result;

  // Another layout, such as bfloat16, is safe only in a type with room for each of its fields.
  std::array<std::size_t, 3> positions{};
  std::size_t exponent_bits = 0;
  std::size_t fraction_bits = 0;
  H5Tget_fields(type, positions.data(), &positions[1], &exponent_bits, &positions[2],
                &fraction_bits);
  if (exponent_bits > 11 || fraction_bits > 52) return unreadable("a real type wider than float64");
  if (std::max({positions[0] + 1, positions[1] + exponent_bits, positions[2] + fraction_bits}) >
      8 * bytes) {
    return damaged();
  }
  return {dtype_of<double>(), "float64", number_type(dtype_of<double>()), std::nullopt};
}

ElementType classify_enum(hid_t type, const Check& check) {
  const Id integers = check.own(H5Tget_super(type));
  if (H5Tget_size(integers) != H5Tget_size(type)) return damaged();
  ElementType result = classify(integers, check);
  if (!result.in_file) return unreadable("an enumeration of an unusual integer type");
  // The library does not convert between an enumeration and its integers in both directions.
  result.in_memory = check.own(H5Tget_native_type(type, H5T_DIR_ASCEND));
  std::uint8_t truth = 0;
  if (result.dtype->bytes == 1 && H5Tget_nmembers(type) == 2 &&
      H5Tenum_valueof(type, "TRUE", &truth) >= 0 && truth == 1) {
    result.dtype = dtype_of<bool>();
    result.description = "bool";
    result.in_file = Encoding{dtype_of<bool>()};
  }
  return result;
}

ElementType classify_compound(hid_t type, const Check& check) {
  auto names = member_names(type, check);
  if (lower_case(names[0]).starts_with('i')) std::swap(names[0], names[1]);
  const std::string pair = lower_case(names[0] + " " + names[1]);
  if (pair != "r i" && pair != "re im" && pair != "real imag" && pair != "real imaginary") {
    return unreadable("a table of records");
  }
  DType dtype = dtype_of<std::complex<float>>();
  for (unsigned member = 0; member < 2; ++member) {
    const Id member_type = check.own(H5Tget_member_type(type, member));
    if (H5Tget_member_offset(type, member) + H5Tget_size(member_type) > H5Tget_size(type)) {
      return damaged();
    }
    const auto part = classify(member_type, check).dtype;
    const auto holds = [&](DType real) { return !Conversion{{*part}, {real}, ""}.may_fail(); };
    if (!part || !holds(dtype_of<double>())) {
      return unreadable("a complex type wider than complex128");
    }
    if (!holds(dtype_of<float>())) dtype = dtype_of<std::complex<double>>();
  }
  return matched(type, dtype,
                 [&](bool swapped) { return complex_type(dtype, names[0], names[1], swapped); });
}

}  // namespace

Id type_for(DType dtype) {
  if (dtype.kind == Kind::complex) return complex_type(dtype, "r", "i", false);
  if (dtype.kind != Kind::boolean) return number_type(dtype);
  Id type(H5Tenum_create(H5T_NATIVE_INT8));
  for (const std::int8_t value : {std::int8_t{0}, std::int8_t{1}}) {
    H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value);
  }
  return type;
}

Id text_type() {
  Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

ElementType classify(hid_t type, const Check& check) {
  switch (check(H5Tget_class(type))) {
    case H5T_INTEGER:
      return classify_number(
          type, H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer);
    case H5T_FLOAT: return classify_number(type, Kind::real);
    case H5T_ENUM: return classify_enum(type, check);
    case H5T_COMPOUND: return classify_compound(type, check);
    case H5T_BITFIELD:
      if (H5Tget_size(type) != 1) return unreadable("a bit field");
      // PyTables stores bool so.
      return {dtype_of<bool>(), "bool", check.own(H5Tcopy(type)), Encoding{dtype_of<bool>()}};
    case H5T_STRING: return unreadable("text");
    case H5T_REFERENCE: return unreadable("references to other objects");
    default: return unreadable("of a type whose elements are not single numbers");
  }
}

}  // namespace cusk::detail::hdf5
