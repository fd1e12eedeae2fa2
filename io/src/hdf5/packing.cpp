#include "hdf5/packing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;
using std::uint64_t;
using Kind = DType::Kind;

constexpr std::array<const char*, 5> packing_attributes{"scale_factor", "add_offset", "_FillValue",
                                                        "missing_value", "_Unsigned"};

bool is_integer(DType dtype) {
  return dtype.kind == Kind::signed_integer || dtype.kind == Kind::unsigned_integer;
}

// A double holds every value of any other type.
bool is_long_integer(DType dtype) { return is_integer(dtype) && dtype.bytes == 8; }

template <class T>
std::vector<T> values_of(const UntypedArray& array) {
  const auto* first = reinterpret_cast<const T*>(array.data_to_read());
  return {first, first + array.size()};
}

std::optional<double> factor(const Attributes& attributes, const char* name) {
  if (!attributes.has(name)) return std::nullopt;
  const auto values = values_of<double>(attributes.numbers(name, dtype_of<double>()));
  if (values.size() == 1) return values[0];
  throw io::FormatError(fmt::format("{} has {} values, but netCDF's packing takes one",
                                    attributes.subject(name), values.size()));
}

}  // namespace

bool Packing::uses(std::string_view attribute) {
  return std::ranges::count(packing_attributes, attribute) > 0;
}

bool Packing::needs_netcdf(const Attributes& attributes, DType stored) {
  const auto has = [&](const char* name) { return attributes.has(name); };
  return stored.kind == Kind::real && has(packing_attributes[0]) &&
         std::ranges::count_if(packing_attributes, has) == 1;
}

std::optional<Packing> Packing::of(const Attributes& attributes, DType stored) {
  if ((!is_integer(stored) && stored.kind != Kind::real) ||
      std::ranges::none_of(packing_attributes,
                           [&](const char* name) { return attributes.has(name); })) {
    return std::nullopt;
  }
  Packing packing;
  packing.stored_ = stored;
  packing.take_signedness(attributes);
  packing.take_fills(attributes);
  packing.take_scaling(attributes);
  return packing;
}

void Packing::take_signedness(const Attributes& attributes) {
  signed_as_ = stored_;
  if (!is_integer(stored_)) return;
  const std::string is_unsigned = lower_case(attributes.word("_Unsigned"));
  if (is_unsigned == "true") signed_as_.kind = Kind::unsigned_integer;
  if (is_unsigned == "false") signed_as_.kind = Kind::signed_integer;
}

void Packing::take_fills(const Attributes& attributes) {
  for (const char* name : {"_FillValue", "missing_value"}) {
    if (!attributes.number_type(name)) continue;
    if (is_long_integer(stored_)) {
      std::ranges::copy(values_of<uint64_t>(attributes.numbers(name, stored_)),
                        std::back_inserter(fills_));
      continue;
    }
    for (double fill : values_of<double>(attributes.numbers(name, dtype_of<double>()))) {
      if (stored_ == dtype_of<float>()) fill = static_cast<float>(fill);
      // The attribute has the stored signedness, like the values.
      const double range = std::ldexp(1, 8 * stored_.bytes);
      if (signed_as_ != stored_ && stored_.kind == Kind::signed_integer && fill < 0) fill += range;
      if (signed_as_ != stored_ && stored_.kind != Kind::signed_integer && fill >= range / 2) {
        fill -= range;
      }
      if (!std::isnan(fill)) fills_.push_back(std::bit_cast<uint64_t>(fill));
    }
  }
}

void Packing::take_scaling(const Attributes& attributes) {
  const std::optional<double> scale = factor(attributes, "scale_factor");
  const std::optional<double> offset = factor(attributes, "add_offset");
  is_scaled_ = scale || offset;
  scale_ = scale.value_or(1);
  offset_ = offset.value_or(0);
  // Single precision must hold the stored values, and be what the writer chose for its factors.
  const auto is_single = [&](const char* name) {
    return attributes.number_type(name) == dtype_of<float>();
  };
  const bool fits_single =
      !Conversion{{stored_}, {dtype_of<float>()}, ""}.may_fail() &&
      (!is_scaled_ || (is_single("scale_factor") && (!offset || is_single("add_offset"))));
  dtype_ = !is_scaled_ && fills_.empty() ? signed_as_
           : fits_single                 ? dtype_of<float>()
                                         : dtype_of<double>();
}

DType Packing::type_for(DType target) const {
  if (!is_scaled_) return is_integer(target) && is_integer(stored_) ? signed_as_ : dtype_;
  const bool is_single = target == dtype_of<float>() || target == dtype_of<std::complex<float>>();
  return is_single ? dtype_of<float>() : dtype_;
}

void Packing::unpack(const Conversion& conversion, const std::byte* stored, std::byte* unpacked,
                     int64_t count) const {
  Conversion resigned = conversion;
  resigned.from.dtype = signed_as_;
  if (!is_long_integer(stored_)) return unpack_as<double>(resigned, stored, unpacked, count);
  if (signed_as_ == dtype_of<int64_t>()) {
    return unpack_as<int64_t>(resigned, stored, unpacked, count);
  }
  unpack_as<uint64_t>(resigned, stored, unpacked, count);
}

template <class Wide>
void Packing::unpack_as(const Conversion& conversion, const std::byte* stored, std::byte* unpacked,
                        int64_t count) const {
  std::vector<Wide> wide(count);
  Conversion{conversion.from, {dtype_of<Wide>()}, conversion.subject}(
      stored, reinterpret_cast<std::byte*>(wide.data()), count);
  const auto is_missing = [&](Wide value) {
    return std::ranges::any_of(fills_,
                               [=](uint64_t fill) { return std::bit_cast<Wide>(fill) == value; });
  };
  const auto compute = [&]<class Work, class Result>(Work /*precision*/, Result* results) {
    for (int64_t i = 0; i < count; ++i) {
      auto value = static_cast<Work>(wide[i]);
      if (is_scaled_) value = value * static_cast<Work>(scale_) + static_cast<Work>(offset_);
      results[i] = is_missing(wide[i]) ? std::numeric_limits<Result>::quiet_NaN()
                                       : static_cast<Result>(value);
    }
  };
  const DType type = conversion.to.dtype;
  if (type == dtype_of<double>()) return compute(0.0, reinterpret_cast<double*>(unpacked));
  if (type == dtype_of<float>()) {
    auto* results = reinterpret_cast<float*>(unpacked);
    return dtype_ == type ? compute(0.0F, results) : compute(0.0, results);
  }
  if (std::ranges::any_of(wide, is_missing)) {
    throw io::FormatError(fmt::format(
        "{} has missing values, which no integer holds; read it as a real type, or set unpack to "
        "false",
        conversion.subject));
  }
  conversion(stored, unpacked, count);
}

}  // namespace cusk::detail::hdf5
