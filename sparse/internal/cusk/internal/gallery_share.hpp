#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include <cusk/sparse/detail/matrix.hpp>

namespace cusk::detail {

/// The rows of a gallery's system that one process builds.
struct GalleryShare {
  Device device;
  std::int64_t processes = 1;

  /// From the number of all rows to the first and the count of its own. Without it, all.
  std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t)> own_rows = nullptr;

  std::pair<std::int64_t, std::int64_t> part_of(std::int64_t rows) const {
    return own_rows ? own_rows(rows) : std::pair(std::int64_t{0}, rows);
  }
};

/// With all the columns, and 32-bit indices where those reach.
csr::Matrix gallery_rows(std::string_view name, std::int64_t n, const GalleryShare& share);

/// A part of gallery::rhs.
Array<double> gallery_rhs(std::int64_t first, std::int64_t count, Device device);

}  // namespace cusk::detail
