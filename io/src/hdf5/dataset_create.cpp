#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/portable.hpp>

#include "hdf5/dataset.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

constexpr int64_t usual_chunk_bytes = int64_t{1} << 20;
constexpr int64_t least_chunk_bytes = int64_t{16} << 10;
constexpr int64_t largest_chunk_bytes = int64_t{1} << 31;

Shape at_least_one(const Shape& shape) {
  Shape raised;
  for (const int64_t extent : shape) raised.push_back(std::max<int64_t>(extent, 1));
  return raised;
}

// Runs of whole rows, of even size, since the last chunk along an axis is stored in full.
Shape default_chunks(Shape shape, DType dtype, const io::WriteOptions& options) {
  shape = at_least_one(shape);
  if (options.appendable) {
    shape[0] = 1;
    // A compressed chunk that steps shared would be packed and stored anew for each.
    if (options.gzip == 0 && !options.shuffle) {
      shape[0] = std::max<int64_t>(least_chunk_bytes / dtype.bytes / checked_size(shape, dtype), 1);
    }
  }
  Shape chunks = grown(filled(shape.size(), 1), shape, usual_chunk_bytes / dtype.bytes);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int64_t pieces = divide_up(shape[axis], chunks[axis]);
    chunks[axis] = divide_up(shape[axis], pieces);
  }
  return chunks;
}

Shape chosen_chunks(const Shape& shape, DType dtype, const io::WriteOptions& options,
                    const std::string& subject) {
  if (!options.chunks) return default_chunks(shape, dtype, options);
  Shape chunks = *options.chunks;
  if (chunks.size() != shape.size() || std::ranges::min(chunks) < 1) {
    throw ShapeError(fmt::format("{} has shape {}, so its chunks need {} positive extents, not {}",
                                 subject, to_string(shape), shape.size(), to_string(chunks)));
  }
  for (int axis = options.appendable ? 1 : 0; axis < shape.size(); ++axis) {
    chunks[axis] = std::min(chunks[axis], std::max<int64_t>(shape[axis], 1));
  }
  if (checked_size(chunks, dtype) > largest_chunk_bytes / dtype.bytes) {
    throw ValueError(fmt::format("chunks of shape {} for {} are past the limit of 2 GiB",
                                 to_string(chunks), subject));
  }
  return chunks;
}

}  // namespace

Dataset create_dataset(Container& container, const std::string& name, DType dtype,
                       const Shape& shape, const io::WriteOptions& options, bool zeroed) {
  const Lock lock;
  const Check check = container.writing(name);
  if (options.gzip < 0 || options.gzip > 9) {
    throw ValueError(fmt::format("gzip must be from 0 to 9, not {}", options.gzip));
  }
  if (options.appendable && shape.empty()) {
    throw ShapeError(
        fmt::format("{} is a single number, with no axis to append to", check.subject));
  }
  const bool is_empty = checked_size(shape, dtype_of<std::complex<double>>()) == 0;
  container.require_room_for(name);

  const Id properties = untimed(H5P_DATASET_CREATE);
  auto limits = extents_of(shape);
  const bool wants_chunks = options.chunks || options.gzip > 0 || options.shuffle;
  if (options.appendable || (wants_chunks && !is_empty && !shape.empty())) {
    check(H5Pset_chunk(properties, shape.size(),
                       extents_of(chosen_chunks(shape, dtype, options, check.subject)).data()));
    if (options.shuffle) check(H5Pset_shuffle(properties));
    if (options.gzip > 0) check(H5Pset_deflate(properties, options.gzip));
    // A chunk may not exceed a fixed extent, not even one of zero.
    std::ranges::replace(limits, hsize_t{0}, H5S_UNLIMITED);
    if (options.appendable) limits[0] = H5S_UNLIMITED;
  } else {
    check(H5Pset_fill_time(properties, zeroed ? H5D_FILL_TIME_ALLOC : H5D_FILL_TIME_IFSET));
  }
  const Id space =
      check.own(H5Screate_simple(shape.size(), extents_of(shape).data(), limits.data()));
  container.reserve();
  return {container, name,
          check.own(H5Dcreate2(container.id(), name.c_str(), type_for(dtype), space,
                               link_properties(), properties, H5P_DEFAULT))};
}

}  // namespace cusk::detail::hdf5
