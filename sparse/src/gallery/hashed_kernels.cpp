#include <cusk/sparse/coo.hpp>

#include "gallery/builders.hpp"
#include "gallery/by_rows.hpp"

namespace cusk::detail {
namespace {

// Any draw may fall in any row, so a process goes through them all and keeps its own, in order.
struct OwnDraws {
  static constexpr int64_t run_length = 256;
  int64_t n;
  int64_t first_row;
  int64_t rows;

  CUSK_HOST_DEVICE int64_t count() const { return 16 * n; }

  template <class Keep>
  CUSK_HOST_DEVICE void in_run(int64_t run, const Keep& keep) const {
    const auto nodes = static_cast<double>(n);
    for (int64_t e = run * run_length; e < lesser(count(), (run + 1) * run_length); ++e) {
      const auto hub = static_cast<int64_t>(nodes * std::pow(unit_hash(3 * e), 4.0));
      const int64_t row = hub * 2654435761 % n - first_row;
      if (row < 0 || row >= rows) continue;
      const double u = unit_hash(3 * e + 1);
      keep(row, static_cast<int64_t>(nodes * (u * u)), unit_hash(3 * e + 2));
    }
  }
};

struct CountDraws {
  OwnDraws draws;
  int64_t* counts;
  CUSK_HOST_DEVICE void operator()(int64_t run) const {
    int64_t count = 0;
    const auto keep = [&](int64_t /*row*/, int64_t /*column*/, double /*value*/) { ++count; };
    draws.in_run(run, keep);
    counts[run] = count;
  }
};

struct WriteDraws {
  OwnDraws draws;
  const int64_t* starts;
  int32_t* rows;
  int32_t* columns;
  double* data;
  CUSK_HOST_DEVICE void operator()(int64_t run) const {
    int64_t position = starts[run];
    const auto keep = [&](int64_t row, int64_t column, double value) {
      rows[position] = static_cast<int32_t>(row);
      columns[position] = static_cast<int32_t>(column);
      data[position++] = value;
    };
    draws.in_run(run, keep);
  }
};

struct WriteHash {
  int64_t first;
  double* values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { values[i] = unit_hash(first + i); }
};

}  // namespace

csr::Matrix build_powerlaw(int64_t n, const GalleryShare& share) {
  const Device device = share.device;
  const auto [first, count] = share.part_of(n);
  const OwnDraws draws{n, first, count};
  const int64_t runs = divide_up(draws.count(), OwnDraws::run_length);
  const auto starts = empty<int64_t>(runs + 1, device);
  for_each(device, runs, CountDraws{draws, pointer(starts)});
  const int64_t kept = counts_to_offsets(starts);
  const auto row = empty<int32_t>(kept, device);
  const auto col = empty<int32_t>(kept, device);
  const auto data = empty<double>(kept, device);
  for_each(device, runs,
           WriteDraws{draws, pointer(starts), pointer(row), pointer(col), pointer(data)});
  return sparse::Coo<double>({count, n}, row, col, data).to_csr().untyped();
}

Array<double> gallery_rhs(int64_t first, int64_t count, Device device) {
  auto values = empty<double>(count, device);
  for_each(device, count, WriteHash{first, pointer(values)});
  return values;
}

}  // namespace cusk::detail
