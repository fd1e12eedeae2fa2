#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hdf5/attributes.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail::hdf5 {

/// netCDF's conventions for stored values, applied as xarray does: one that equals `_FillValue` or
/// `missing_value` is NaN, and any other is multiplied by `scale_factor` and added to `add_offset`.
class Packing {
 public:
  /// Nothing if a dataset's attributes describe none. The caller holds the lock.
  static std::optional<Packing> of(const Attributes& attributes, DType stored);

  /// Whether the attribute is one that unpacking applies.
  static bool uses(std::string_view attribute);

  /// Whether these attributes are packing only in a netCDF file. Elsewhere a lone `scale_factor` on
  /// real numbers is as likely a physical quantity, such as cosmology's.
  static bool needs_netcdf(const Attributes& attributes, DType stored);

  /// Of the unpacked values.
  DType dtype() const { return dtype_; }
  bool changes_values() const { return is_scaled_ || !fills_.empty() || signed_as_ != stored_; }

  /// The type to unpack to on the way to `target`. A computed value is rounded once, as text is.
  DType type_for(DType target) const;

  /// `conversion` goes from the stored encoding to a type_for(). For an integer type, a missing
  /// value throws FormatError.
  void unpack(const Conversion& conversion, const std::byte* stored, std::byte* unpacked,
              std::int64_t count) const;

 private:
  void take_signedness(const Attributes& attributes);
  void take_fills(const Attributes& attributes);
  void take_scaling(const Attributes& attributes);

  template <class Wide>
  void unpack_as(const Conversion& conversion, const std::byte* stored, std::byte* unpacked,
                 std::int64_t count) const;

  DType stored_{};
  DType signed_as_{};  // The stored type as `_Unsigned` has it.
  DType dtype_{};
  bool is_scaled_ = false;
  double scale_ = 1;
  double offset_ = 0;

  // Each as a double, or for integers of 64 bits as those bits.
  std::vector<std::uint64_t> fills_;
};

}  // namespace cusk::detail::hdf5
