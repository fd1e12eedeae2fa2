#include <cusk/sparse/coo.hpp>

#include "gallery/builders.hpp"
#include "gallery/by_rows.hpp"

namespace cusk::detail {
namespace {

struct DrawEdge {
  int64_t n;
  int32_t* row;
  int32_t* col;
  double* data;
  CUSK_HOST_DEVICE void operator()(int64_t e) const {
    const auto nodes = static_cast<double>(n);
    const auto hub = static_cast<int64_t>(nodes * std::pow(unit_hash(3 * e), 4.0));
    const double u = unit_hash(3 * e + 1);
    row[e] = static_cast<int32_t>(hub * 2654435761 % n);
    col[e] = static_cast<int32_t>(nodes * (u * u));
    data[e] = unit_hash(3 * e + 2);
  }
};

struct WriteHash {
  int64_t first;
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { values[i] = unit_hash(first + i); }
};

}  // namespace

csr::Matrix build_powerlaw(int64_t n, Device device) {
  const int64_t draws = 16 * n;
  const auto row = empty<int32_t>(draws, device);
  const auto col = empty<int32_t>(draws, device);
  const auto data = empty<double>(draws, device);
  for_each(device, draws, DrawEdge{n, pointer(row), pointer(col), pointer(data)});
  return sparse::Coo<double>({n, n}, row, col, data).to_csr().untyped();
}

Array<double> gallery_rhs(int64_t first, int64_t count, Device device) {
  auto values = empty<double>(count, device);
  for_each(device, count, WriteHash{first, pointer(values)});
  return values;
}

}  // namespace cusk::detail
