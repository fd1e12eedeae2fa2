// The life of an io::File, and all that only looks at it.

#include <fmt/core.h>

#include <cusk/internal/operands.hpp>
#include <cusk/io/file.hpp>

#include "hdf5/attributes.hpp"
#include "hdf5/open_file.hpp"
#include "hdf5/sparse_group.hpp"

namespace cusk::io {

using detail::DType;
using detail::normal_name;
using detail::UntypedArray;
namespace hdf5 = detail::hdf5;

namespace {

const hdf5::Hdf5Source& settled(detail::OpenFile& file) {
  file.settle();
  return file.source;
}

template <class Use>
auto with_attributes(const detail::OpenFile& file, std::string_view object, const Use& use) {
  const std::string name = normal_name(object);
  const hdf5::Id id = file.container().open(name);
  return use(hdf5::Attributes(id, file.source.subject(name)));
}

// A program that sees netCDF's attributes would apply them a second time.
bool is_hidden(const detail::OpenFile& file, std::string_view object, std::string_view attribute) {
  if (!hdf5::Packing::uses(attribute) || !file.container().unpacks()) return false;
  const hdf5::Lock lock;
  const std::string name = normal_name(object);
  hdf5::Id id = file.container().open(name);
  return H5Iget_type(id) == H5I_DATASET &&
         hdf5::Dataset(file.container(), name, std::move(id)).is_packed();
}

template <class Read>
auto read_attribute(const detail::OpenFile& file, std::string_view object, std::string_view name,
                    const Read& read) {
  return with_attributes(file, object, [&](const hdf5::Attributes& all) {
    const std::string attribute(name);
    if (all.has(attribute) && is_hidden(file, object, name)) {
      throw NotFoundError(fmt::format(
          "{} is hidden, because reading applies it; for it and the stored values, open the file "
          "with unpack set to false",
          all.subject(attribute)));
    }
    return read(all, attribute);
  });
}

}  // namespace

File::File(const std::filesystem::path& path, Mode mode, const OpenOptions& options)
    : open_(std::make_unique<detail::OpenFile>(path, mode, options)) {}

File::~File() {
  if (open_) open_->abandon();
}

File::File(File&& other) noexcept = default;

File& File::operator=(File&& other) noexcept {
  File old(std::move(other));
  std::swap(open_, old.open_);
  return *this;
}

void File::close() {
  if (const auto closing = std::move(open_)) closing->close();
}

detail::OpenFile& File::opened() const {
  if (!open_) throw ValueError("the file is closed");
  open_->require_open();
  return *open_;
}

bool File::contains(std::string_view name) const {
  return opened().container().contains(normal_name(name));
}

Entry File::info(std::string_view name) const { return opened().source.find(normal_name(name)); }

std::vector<Entry> File::list(std::string_view group) const {
  return opened().source.list(normal_name(group));
}

UntypedArray File::read_array(std::string_view name, const Selection& part, DType dtype,
                              Device device) const {
  const auto& source = settled(opened());
  const Entry entry = info(name);
  if (part.untyped().empty()) return source.array(entry, dtype, device);
  return source.dataset(entry.name).read(part, dtype, device);
}

void File::fill_array(std::string_view name, const Selection& part,
                      const UntypedArray& target) const {
  const auto& source = settled(opened());
  const hdf5::Dataset dataset = source.dataset(normal_name(name));
  const detail::Selected selected = dataset.select(part);
  if (selected.shape() != target.shape) {
    throw ShapeError(fmt::format("cannot read shape {} of {} into an array of shape {}",
                                 to_string(selected.shape()), source.subject(dataset.entry().name),
                                 to_string(target.shape)));
  }
  detail::prepare_to_write(target);
  const detail::Conversion conversion{
      {detail::dtype_named(dataset.entry().dtype)}, {target.dtype}, ""};
  // A value that does not fit must not leave the array half overwritten.
  if (conversion.may_fail() || dataset.is_packed()) {
    return assign(target, dataset.read(part, target.dtype, target.buffer.device()));
  }
  dataset.read(selected.slab(), selected.in_stored_order(target));
}

void File::walk(std::string_view name, DType dtype, const BlockOptions& options,
                const std::function<void(const UntypedArray&, const Shape&)>& visit) const {
  const std::string path = normal_name(name);
  const auto most =
      static_cast<std::int64_t>(std::min<std::size_t>(options.max_bytes / dtype.bytes, INT64_MAX));
  if (most == 0) {
    throw ValueError(
        fmt::format("max_bytes is {}, which holds no {}", options.max_bytes, name_of(dtype)));
  }
  const detail::Partition blocks = [&] {
    const hdf5::Dataset dataset = settled(opened()).dataset(path);
    const Shape& shape = dataset.stored_shape();
    dataset.require_modest(detail::Hyperslab::whole(shape), dtype);
    // Blocks of whole chunks inflate each chunk once.
    const bool chunk_fits = dataset.chunks() && checked_size(*dataset.chunks(), dtype) <= most;
    const Shape cell = chunk_fits ? *dataset.chunks() : detail::filled(shape.size(), 1);
    return detail::Partition(detail::Hyperslab::whole(shape), detail::grown(cell, shape, most));
  }();
  for (std::int64_t number = 0; number < blocks.size(); ++number) {
    const detail::Hyperslab slab = blocks[number].slab;
    UntypedArray block = allocate(dtype, slab.count, options.device);
    bool is_transposed = false;
    {
      // Not held across `visit`, which may change or close the file.
      const hdf5::Dataset dataset = settled(opened()).dataset(path);
      is_transposed = dataset.is_transposed();
      dataset.read(slab, block);
    }
    visit(is_transposed ? transpose(block) : block,
          is_transposed ? detail::reversed(slab.start) : slab.start);
  }
}

detail::csr::Matrix File::read_matrix(std::string_view name, DType dtype, DType index_type,
                                      Device device) const {
  const auto& source = settled(opened());
  return source.matrix(info(name), dtype, index_type, device);
}

detail::csr::Matrix File::read_lines(std::string_view name, std::int64_t first, std::int64_t count,
                                     DType dtype, Device device) const {
  settled(opened());
  const std::string path = normal_name(name);
  hdf5::Container& container = opened().container();
  return hdf5::SparseGroup::recognize(container, path, container.open(path))
      .value()
      .read_lines(first, count, dtype, device);
}

Bundle File::read_all(std::string_view group, Device device) const {
  return settled(opened()).read_all(group, device);
}

std::vector<std::string> File::read_strings(std::string_view name) const {
  return opened().source.strings(normal_name(name));
}

std::vector<std::string> File::attributes(std::string_view object) const {
  auto names = with_attributes(opened(), object, [](const auto& all) { return all.names(); });
  std::erase_if(names, [&](const std::string& name) { return is_hidden(opened(), object, name); });
  return names;
}

UntypedArray File::numbers_of(std::string_view object, std::string_view name, DType dtype) const {
  return read_attribute(opened(), object, name, [&](const auto& all, const std::string& attribute) {
    return all.numbers(attribute, dtype);
  });
}

std::vector<std::string> File::strings_of(std::string_view object, std::string_view name) const {
  return read_attribute(opened(), object, name, std::mem_fn(&hdf5::Attributes::strings));
}

void File::require_one(std::string_view object, std::string_view name, std::size_t count) const {
  if (count == 1) return;
  const std::string subject = with_attributes(
      opened(), object, [&](const auto& all) { return all.subject(std::string(name)); });
  throw FormatError(fmt::format("{} has {} values; read it as a std::vector", subject, count));
}

}  // namespace cusk::io
