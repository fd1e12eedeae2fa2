#include "operator/unpack.hpp"

#include <cusk/internal/for_each.hpp>
#include <cusk/internal/sliced_entries.hpp>

namespace cusk::detail {
namespace {

// Without `columns`, it writes each row's length in place of its offset.
struct UnpackRow {
  SlicedEntries entries;
  int64_t* offsets;
  csr::Indices columns{}, places{};

  CUSK_HOST_DEVICE void operator()(int64_t row) const {
    const bool counts = columns.data == nullptr;
    int64_t k = counts ? 0 : offsets[row];
    entries.for_each_slot(row, [&](int64_t column, int64_t place) {
      if (column < 0) return;
      if (!counts) {
        columns.set(k, column);
        places.set(k, place);
      }
      ++k;
    });
    if (counts) offsets[row] = k;
  }
};

}  // namespace

csr::Traced unpack_pattern(const SlicedPattern& pattern, int block, const Shape& shape) {
  const Device device = pattern.headers.device();
  const UntypedArray offsets = csr::new_counts(shape[0], device);
  UnpackRow work{{pattern.view(), block}, csr::values_out<int64_t>(offsets)};
  for_each(device, shape[0], work);
  const int64_t nnz = csr::scan(offsets);
  const DType index_type = csr::index_type_for(greater(nnz, greater(shape[0], shape[1])));
  csr::Traced unpacked{
      csr::Pattern{shape, csr::converted(offsets, index_type), allocate(index_type, nnz, device)},
      allocate(csr::int64, nnz, device)};
  work.columns = csr::to_write(unpacked.pattern.indices);
  work.places = csr::to_write(unpacked.source);
  if (nnz > 0) for_each(device, shape[0], work);
  return unpacked;
}

}  // namespace cusk::detail
