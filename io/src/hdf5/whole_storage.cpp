#include "hdf5/whole_storage.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <cusk/io/error.hpp>

#include "hdf5/driver.hpp"
#include "transfer/hyperslab.hpp"

namespace cusk::detail::hdf5 {
namespace {

// The library has no fast way to list the chunks, so each place for one is looked up.
bool has_whole_chunks(hid_t dataset, hid_t properties, const Check& check) {
  const Id space = check.own(H5Dget_space(dataset));
  hsize_t missing = 0;
  check(H5Dget_num_chunks(dataset, space, &missing));
  if (missing == 0) return true;
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  const Shape shape = shape_of(extents.data(), rank, check.subject);
  check(H5Pget_chunk(properties, rank, extents.data()));
  const Partition places(Hyperslab::whole(shape), shape_of(extents.data(), rank, check.subject));
  // A dataset that is mostly unwritten could have any number of places.
  const auto most_places = std::min(places.size(), static_cast<std::int64_t>(64 * missing + 4096));
  hsize_t bytes_left = H5Dget_storage_size(dataset);
  std::vector<char> chunk;
  for (std::int64_t place = 0; place < most_places && missing > 0; ++place) {
    const auto corner = extents_of(places[place].corner);
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset, corner.data(), &bytes) < 0 || bytes == 0) continue;
    if (bytes > bytes_left) return false;
    chunk.resize(bytes);
    std::uint32_t skipped_filters = 0;
    const ExpectedChunk expected(bytes);
    check(H5Dread_chunk(dataset, H5P_DEFAULT, corner.data(), &skipped_filters, chunk.data()));
    bytes_left -= bytes;
    --missing;
  }
  return missing == 0 && bytes_left == 0;
}

bool is_whole(hid_t dataset, const Check& check) {
  hsize_t file_bytes = 0;
  check(H5Fget_filesize(check.own(H5Iget_file_id(dataset)), &file_bytes));
  const hsize_t bytes = H5Dget_storage_size(dataset);
  if (bytes > file_bytes) return false;
  const Id properties = check.own(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = H5Pget_layout(properties);
  if (layout == H5D_CHUNKED) return has_whole_chunks(dataset, properties, check);
  return layout != H5D_CONTIGUOUS || bytes == 0 || H5Dget_offset(dataset) <= file_bytes - bytes;
}

}  // namespace

void require_whole_storage(hid_t dataset, const Check& check) {
  if (is_whole(dataset, check)) return;
  throw io::FormatError(check.subject + " has elements that cannot be found");
}

}  // namespace cusk::detail::hdf5
