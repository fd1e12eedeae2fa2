// What a dataset is. dataset_transfer.cpp moves its elements.

#include "hdf5/dataset.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include <cusk/io/error.hpp>

#include "files/messages.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/outside_storage.hpp"

namespace cusk::detail::hdf5 {
namespace {

using std::int64_t;

// MATLAB's numeric classes have NumPy's names, but for these three.
std::optional<DType> dtype_of_matlab(const std::string& type) {
  if (type == "double") return dtype_of<double>();
  if (type == "single") return dtype_of<float>();
  if (type == "logical") return dtype_of<bool>();
  constexpr std::array<std::string_view, 8> integers{"int8",  "int16",  "int32",  "int64",
                                                     "uint8", "uint16", "uint32", "uint64"};
  if (std::ranges::count(integers, type) == 0) return std::nullopt;
  return dtype_named(type);
}

// The scale-offset filter keeps its own note of a chunk's size, and the library trusts both.
void require_scale_offset(hid_t properties, double elements, double element_bytes,
                          const Check& check) {
  std::array<unsigned, 5> values{};
  std::size_t count = values.size();
  if (H5Pget_filter_by_id2(properties, H5Z_FILTER_SCALEOFFSET, nullptr, &count, values.data(), 0,
                           nullptr, nullptr) < 0 ||
      count < values.size()) {
    return;
  }
  if (values[2] == elements && values[4] == element_bytes) return;
  throw io::FormatError(check.subject + " is damaged: its scale-offset filter is for other chunks");
}

}  // namespace

void require_compact_storage(hid_t dataset, hid_t properties, double bytes, const Check& check) {
  if (H5Pget_layout(properties) != H5D_COMPACT) return;
  const hsize_t stored = H5Dget_storage_size(dataset);
  if (static_cast<double>(stored) >= bytes) return;
  throw io::FormatError(fmt::format("{} is damaged: it needs {} bytes, and its header holds {}",
                                    check.subject, bytes, stored));
}

Dataset::Dataset(Container& container, const std::string& name, Id id)
    : container_(container),
      id_(std::move(id)),
      reading_(container.reading(name)),
      writing_(container.writing(name)),
      entry_{.name = name} {
  const Lock lock;
  if (H5Iget_type(id_) != H5I_DATASET) {
    throw io::FormatError(
        fmt::format("{} is a group or a sparse matrix, not an array", reading_.subject));
  }
  describe();
  if (entry_.kind == io::EntryKind::array) apply_matlab_conventions();
  if (entry_.kind == io::EntryKind::array && container.unpacks()) apply_netcdf_conventions();
}

void Dataset::describe() {
  // The extent of a virtual dataset can depend on its sources.
  const Confinement confinement(container_.allowed_files());
  const Id space = reading_.own(H5Dget_space(id_));
  confinement.require_none_refused(reading_.subject);
  const int rank = reading_(H5Sget_simple_extent_ndims(space));
  if (rank > max_ndim || H5Sget_simple_extent_type(space) == H5S_NULL) {
    entry_.dtype = rank > max_ndim
                       ? fmt::format("of {} axes, where the limit is {}", rank, max_ndim)
                       : "without a shape";
    return;
  }
  std::array<hsize_t, max_ndim> extents{};
  reading_(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  entry_.shape = shape_of(extents.data(), rank, reading_.subject);
  type_ = classify(reading_.own(H5Dget_type(id_)), reading_);
  entry_.dtype = type_.description;
  if (!type_.dtype) return;

  entry_.kind = io::EntryKind::array;
  properties_ = reading_.own(H5Dget_create_plist(id_));
  if (H5Pget_layout(properties_) == H5D_CHUNKED) {
    const int chunk_rank = reading_(H5Pget_chunk(properties_, max_ndim, extents.data()));
    chunks_ = shape_of(extents.data(), std::min(chunk_rank, max_ndim), reading_.subject);
    if (chunk_rank != rank || std::ranges::count(*chunks_, 0) > 0) {
      throw io::FormatError(fmt::format("{} is damaged: it has shape {} and chunks of shape {}",
                                        reading_.subject, to_string(entry_.shape),
                                        to_string(*chunks_)));
    }
    pipeline_ = Pipeline(properties_, reading_);
    entry_.storage = "chunks " + to_string(*chunks_) + pipeline_.description();
  }
  stored_ = {reading_.subject, type_.in_file.value_or(Encoding{*type_.dtype}), entry_.shape,
             chunks_.value_or(filled(rank, 1))};
}

void Dataset::apply_matlab_conventions() {
  const Attributes attributes(id_, reading_.subject);
  const std::string type = attributes.word("MATLAB_class");
  if (type.empty()) return;
  const std::optional<DType> dtype = dtype_of_matlab(type);
  if (attributes.integer("MATLAB_empty") != 0 && entry_.shape.size() == 1 &&
      entry_.shape[0] <= max_ndim) {
    // Such a dataset holds the array's extents.
    require_readable();
    std::array<hsize_t, max_ndim> extents{};
    reading_(H5Dread(id_, H5T_NATIVE_HSIZE, H5S_ALL, H5S_ALL, H5P_DEFAULT, extents.data()));
    stored_.shape =
        reversed(shape_of(extents.data(), static_cast<int>(entry_.shape[0]), reading_.subject));
    if (std::ranges::count(stored_.shape, 0) == 0) {
      throw io::FormatError(fmt::format("{} is damaged: it is marked as empty, and has shape {}",
                                        reading_.subject, to_string(reversed(stored_.shape))));
    }
    type_.dtype = dtype;
  }
  transposed_ = true;
  entry_.shape = reversed(stored_.shape);
  if (!dtype) {
    entry_.kind = io::EntryKind::other;
    entry_.dtype = "of MATLAB class " + excerpt(type);
  } else {
    entry_.dtype = name_of(type == "logical" ? *dtype : *type_.dtype);
  }
}

void Dataset::apply_netcdf_conventions() {
  const Attributes attributes(id_, reading_.subject);
  const DType stored = stored_.encoding.dtype;
  if (transposed_ || (Packing::needs_netcdf(attributes, stored) && !container_.is_netcdf())) return;
  packing_ = Packing::of(attributes, stored);
  if (!packing_ || !packing_->changes_values()) return;
  entry_.storage += (entry_.storage.empty() ? "packed as " : ", packed as ") + entry_.dtype;
  entry_.dtype = name_of(packing_->dtype());
}

double Dataset::unpacked_bytes(const Hyperslab& slab) const {
  // Looking up a chunk, even one that was never written, takes as long as moving this much.
  constexpr double bytes_for_a_chunk = 4096;
  if (slab.size() == 0) return 0;
  const double bytes = static_cast<double>(slab.size()) * stored_.encoding.dtype.bytes;
  const double chunks = chunks_ ? static_cast<double>(Partition(slab, *chunks_).size()) : 0;
  return std::max(
      0.0, std::max(bytes, chunks * bytes_for_a_chunk) - greatest_ratio * bytes_in_other_files_);
}

void Dataset::require_modest(const Hyperslab& slab, DType dtype) const {
  container_.size_limit().require(
      unpacked_bytes(slab),
      fmt::format("{}, of shape {}{}{},", reading_.subject, to_string(entry_.shape),
                  chunks_ ? " in chunks of " : "", chunks_ ? to_string(*chunks_) : ""),
      static_cast<double>(dtype.bytes) / stored_.encoding.dtype.bytes);
}

void Dataset::require_readable() const {
  constexpr int64_t largest_chunk = int64_t{1} << 31;
  if (entry_.kind != io::EntryKind::array) {
    throw io::FormatError(
        fmt::format("{} cannot be read as an array: it is {}", reading_.subject, entry_.dtype));
  }
  if (std::ranges::count(stored_.shape, 0) > 0) return;
  pipeline_.require_available();
  if (chunks_ && chunk_bytes() > largest_chunk) {
    throw io::FormatError(fmt::format("{} has chunks of {} bytes, and the limit is 2 GiB",
                                      reading_.subject, chunk_bytes()));
  }
  if (const auto contiguous = as_contiguous()) contiguous->require_complete();
  const Lock lock;
  const auto element_bytes = static_cast<double>(H5Tget_size(reading_.own(H5Dget_type(id_))));
  require_compact_storage(id_, properties_, elements_of(stored_.shape) * element_bytes, reading_);
  if (chunks_ && !pipeline_.runs_here()) {
    require_scale_offset(properties_, elements_of(*chunks_), element_bytes, reading_);
  }
  bytes_in_other_files_ = bytes_in_other_files(id_, properties_, container_, reading_);
}

void Dataset::require_changeable() const {
  const Lock lock;
  require_readable();
  container_.require_own(id_, entry_.name);
  if (type_.in_file && !is_stored_outside(properties_)) return;
  throw ValueError(fmt::format(
      "cannot write {}: {}", writing_.subject,
      type_.in_file ? "its elements are in another file" : "its numbers have an unusual format"));
}

int64_t Dataset::chunk_bytes() const {
  return checked_size(*chunks_, stored_.encoding.dtype) * stored_.encoding.dtype.bytes;
}

int64_t Dataset::length() const {
  const Lock lock;
  std::array<hsize_t, max_ndim> extents{};
  reading_(H5Sget_simple_extent_dims(reading_.own(H5Dget_space(id_)), extents.data(), nullptr));
  return static_cast<int64_t>(extents[0]);
}

void Dataset::set_length(int64_t length) {
  const Lock lock;
  require_changeable();
  std::array<hsize_t, max_ndim> limits{};
  reading_(H5Sget_simple_extent_dims(reading_.own(H5Dget_space(id_)), nullptr, limits.data()));
  if (length < 0 || !chunks_ || transposed_ || static_cast<hsize_t>(length) > limits[0]) {
    throw ValueError(
        fmt::format("{} has shape {}, and its first axis cannot become {} long{}", writing_.subject,
                    to_string(entry_.shape), length,
                    length < 0 ? "" : "; create it by append(), or with the option appendable"));
  }
  Shape shape = stored_.shape;
  shape[0] = length;
  checked_size(shape, dtype_of<std::complex<double>>());
  writing_(H5Dset_extent(id_, extents_of(shape).data()));
  stored_.shape = shape;
  entry_.shape = shape;
}

}  // namespace cusk::detail::hdf5
