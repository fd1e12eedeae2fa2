#include "hdf5/write_job.hpp"

#include <fmt/core.h>

#include "files/journaled_file.hpp"
#include "hdf5/sparse_group.hpp"

namespace cusk::detail::hdf5 {
namespace {

const UntypedArray& dense(const Storable& item, const std::string& subject) {
  if (item.array() != nullptr) return *item.array();
  throw ValueError(
      fmt::format("a sparse matrix cannot be part of {}; write it under its own name", subject));
}

// Converted beforehand where a value might not fit, so that an error leaves the dataset as it was.
UntypedArray fitted(const UntypedArray& values, const Dataset& dataset,
                    const std::string& subject) {
  const DType stored = dtype_named(dataset.entry().dtype);
  const bool may_fail = Conversion{{values.dtype}, {stored}, subject}.may_fail();
  return may_fail ? converted_exactly(values, stored, subject) : values;
}

}  // namespace

std::vector<UntypedArray> arrays_of(const Storable& item) {
  const csr::Matrix* matrix = item.matrix();
  if (matrix == nullptr) return {*item.array()};
  return {matrix->indptr, matrix->indices, matrix->data};
}

std::int64_t bytes_of(const Storable& item) {
  std::int64_t bytes = 0;
  for (const UntypedArray& array : arrays_of(item)) bytes += array.size() * array.dtype.bytes;
  return bytes;
}

WriteJob::WriteJob(Container& container, std::string name)
    : container_(&container),
      name_(std::move(name)),
      change_(container.descriptor().journaled->begin_change()) {}

void WriteJob::add_new(const std::string& name, const UntypedArray& array,
                       const io::WriteOptions& options) {
  transfers_.push_back({create_dataset(*container_, name, array.dtype, array.shape, options, false),
                        Hyperslab::whole(array.shape), array});
}

WriteJob WriteJob::create(Hdf5Source& file, const std::string& name, const Storable& item,
                          const io::WriteOptions& options) {
  WriteJob job(file.container(), name);
  const csr::Matrix* matrix = item.matrix();
  if (matrix == nullptr) {
    job.add_new(name, *item.array(), options);
    job.is_new_ = true;
    return job;
  }
  const Id group = file.container().create_group(name);
  job.is_new_ = true;
  try {
    SparseGroup::label(group, matrix->shape, file.subject(name));
    job.add_new(name + "/indptr", matrix->indptr, options);
    job.add_new(name + "/indices", matrix->indices, options);
    job.add_new(name + "/data", matrix->data, options);
  } catch (...) {
    job.undo();
    throw;
  }
  return job;
}

WriteJob WriteJob::append(Hdf5Source& file, const std::string& name, const Storable& step,
                          const io::WriteOptions& options) {
  const std::string subject = file.subject(name);
  const UntypedArray row = subscript(dense(step, subject), {newaxis});
  if (!file.container().contains(name)) {
    io::WriteOptions growing = options;
    growing.appendable = true;
    return create(file, name, Storable(row), growing);
  }

  Dataset dataset = file.dataset(name);
  Hyperslab slab = Hyperslab::whole(dataset.entry().shape);
  if (slab.rank() > 0) slab.start[0] = std::exchange(slab.count[0], 1);
  if (slab.count != row.shape) {
    throw ShapeError(fmt::format("cannot append a step of shape {} to {}, which has shape {}",
                                 to_string(step.array()->shape), subject,
                                 to_string(dataset.entry().shape)));
  }
  const UntypedArray values = fitted(row, dataset, subject);
  file.container().reserve();
  dataset.set_length(slab.start[0] + 1);
  WriteJob job(file.container(), name);
  job.length_before_ = slab.start[0];
  job.transfers_.push_back({std::move(dataset), slab, values});
  return job;
}

WriteJob WriteJob::overwrite(Hdf5Source& file, const std::string& name, const io::Selection& part,
                             const Storable& values) {
  const std::string subject = file.subject(name);
  Dataset dataset = file.dataset(name);
  dataset.require_changeable();
  const Selected selected = dataset.select(part);
  const UntypedArray spread =
      broadcast_to(fitted(dense(values, subject), dataset, subject), selected.shape());
  WriteJob job(file.container(), name);
  job.transfers_.push_back({std::move(dataset), selected.slab(), selected.in_stored_order(spread)});
  return job;
}

void WriteJob::store() const {
  for (const Transfer& transfer : transfers_) {
    transfer.dataset.write(transfer.slab, transfer.source);
  }
}

void WriteJob::undo() noexcept {
  try {
    const Lock lock;
    if (length_before_) {
      Dataset& dataset = transfers_[0].dataset;
      dataset.set_length(std::min(*length_before_, dataset.length()));
    }
    release();
    if (is_new_) container_->unlink(name_);
  } catch (const std::exception&) {
    // The error that made this necessary is the one to report.
  }
}

}  // namespace cusk::detail::hdf5
