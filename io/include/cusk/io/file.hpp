#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <cusk/core/creation.hpp>
#include <cusk/io/bundle.hpp>
#include <cusk/io/entry.hpp>
#include <cusk/io/file_options.hpp>

namespace cusk::detail {
struct WriteOutcome;
struct OpenFile;

template <class T>
concept AttributeItem = Element<T> || std::same_as<T, std::string>;

template <class T>
concept AttributeValue = AttributeItem<T> ||
    (AttributeItem<typename T::value_type>&& std::same_as<T, std::vector<typename T::value_type>>);
}  // namespace cusk::detail

namespace cusk::io {

/// A write that goes on in the background, as a shared handle. It may be dropped, and may outlive
/// its file.
class PendingWrite {
 public:
  /// One that is done.
  PendingWrite() = default;

  /// Whether wait() would return, or throw, at once.
  bool done() const;

  /// Waits until the file has the data, and throws the write's error. Only the file's flush() or
  /// close() makes it durable.
  void wait() const;

 private:
  friend class File;
  explicit PendingWrite(std::shared_ptr<detail::WriteOutcome> outcome)
      : outcome_(std::move(outcome)) {}
  std::shared_ptr<detail::WriteOutcome> outcome_;
};

/// An HDF5 file, for one thread at a time. Names are paths, such as "fields/u", and writing one
/// creates its groups. docs/hdf5.md states what each mode guarantees.
///
/// Reading converts the byte order and the type, and throws FormatError if that would change a
/// value. Reads and writes work on the current stream, and are done with the file when they return.
class File {
 public:
  /// Waits while another program or thread writes the file, or in Mode::append has it open at all.
  explicit File(const std::filesystem::path& path, Mode mode = Mode::read,
                const OpenOptions& options = {});

  /// Never commits. Without close(), Mode::write warns and keeps its temporary file; during an
  /// exception it removes it. Mode::append closes, and warns if that fails.
  ~File();
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;

  /// Waits for pending writes, syncs, and in Mode::write puts the file in place. If a write has
  /// failed, it throws and commits nothing. A second call does nothing.
  void close();

  /// Waits for pending writes, and syncs.
  void flush();

  bool contains(std::string_view name) const;
  Entry info(std::string_view name) const;

  /// Everything below a group, by name. A sparse matrix is one entry.
  std::vector<Entry> list(std::string_view group = "/") const;

  template <detail::Element T = double>
  Array<T> read(std::string_view name, const Selection& part = {},
                Device device = Device::current()) const {
    return Array<T>(read_array(name, part, detail::dtype_of<T>(), device));
  }
  // The device's type is deduced, so that `{3}` can only be a Selection.
  template <detail::Element T = double>
  Array<T> read(std::string_view name, std::same_as<Device> auto device) const {
    return read<T>(name, {}, device);
  }

  /// Fills an array or a view, which has the shape of the dataset or of the part.
  template <detail::Element T>
  void read_into(std::string_view name, const Array<T>& target) const {
    read_into(name, {}, target);
  }
  template <detail::Element T>
  void read_into(std::string_view name, const Selection& part, const Array<T>& target) const {
    fill_array(name, part, target.untyped());
  }

  /// Calls `visit(block, start)` for blocks that cover the dataset, each a new array whose first
  /// element is at index `start`. Blocks are whole rows where those fit.
  template <detail::Element T = double, std::invocable<Array<T>, Shape> Visit>
  void for_each_block(std::string_view name, Visit&& visit,
                      const BlockOptions& options = {}) const {
    walk(name, detail::dtype_of<T>(), options,
         [&](const detail::UntypedArray& block, const Shape& start) {
           visit(Array<T>(block), start);
         });
  }

  /// A sparse matrix in any layout, made canonical, or the nonzeros of a dense one.
  template <detail::Scalar T = double, sparse::IndexType Index = std::int32_t>
  sparse::Csr<T, Index> read_csr(std::string_view name, Device device = Device::current()) const {
    return sparse::Csr<T, Index>(
        read_matrix(name, detail::dtype_of<T>(), detail::dtype_of<Index>(), device));
  }

  /// The arrays and matrices below a group, each in its own type, named relative to the group.
  Bundle read_all(std::string_view group = "/", Device device = Device::current()) const;

  /// A dataset of text, in row-major order.
  std::vector<std::string> read_strings(std::string_view name) const;

  /// Stores an array, a view, an expression, a number or a CSR matrix under a new name.
  void write(std::string_view name, const detail::Storable& item, const WriteOptions& options = {});
  void write_all(const Bundle& bundle, const WriteOptions& options = {});

  /// A dataset of zeros, to be filled by write_part().
  template <detail::Element T = double>
  void create(std::string_view name, const Shape& shape, const WriteOptions& options = {}) {
    create_zeros(name, detail::dtype_of<T>(), shape, options);
  }
  void create_group(std::string_view name);

  /// Overwrites part of a dataset. `values` is broadcast to the part's shape. If it fails half
  /// done, the file stays as it was at the last flush, and takes no more changes.
  void write_part(std::string_view name, const Selection& part, const detail::Storable& values);

  /// Adds one step along the first axis. The first call creates the dataset, with `options`.
  void append(std::string_view name, const detail::Storable& step,
              const WriteOptions& options = {});

  // These take a snapshot and return, and the caller may change the data at once.
  PendingWrite write_async(std::string_view name, const detail::Storable& item,
                           const WriteOptions& options = {});
  PendingWrite append_async(std::string_view name, const detail::Storable& step,
                            const WriteOptions& options = {});

  /// Sets the length of the first axis, dropping steps or adding zeros, and flushes.
  void resize(std::string_view name, std::int64_t length);

  /// Removes a dataset, or a group with all that is in it, and flushes.
  void remove(std::string_view name);

  /// The names of the attributes of a dataset or a group; "/" is the file itself.
  std::vector<std::string> attributes(std::string_view object) const;

  /// T is an element type, std::string, or a std::vector of either.
  template <detail::AttributeValue T>
  T attribute(std::string_view object, std::string_view name) const {
    if constexpr (detail::AttributeItem<T>) {
      auto items = attribute<std::vector<T>>(object, name);
      require_one(object, name, items.size());
      return items[0];
    } else if constexpr (detail::Element<typename T::value_type>) {
      using Item = typename T::value_type;
      return Array<Item>(numbers_of(object, name, detail::dtype_of<Item>())).to_vector();
    } else {
      return strings_of(object, name);
    }
  }

  // Each replaces an attribute of that name.
  void set_attribute(std::string_view object, std::string_view name, std::string_view text);
  void set_attribute(std::string_view object, std::string_view name,
                     const std::vector<std::string>& texts);
  template <detail::Element T>
  void set_attribute(std::string_view object, std::string_view name, T number) {
    set_numbers(object, name, detail::csr::scalar_on(Device::cpu(), number));
  }
  template <detail::Element T>
  void set_attribute(std::string_view object, std::string_view name,
                     const std::vector<T>& numbers) {
    set_numbers(object, name, asarray(numbers, Device::cpu()).untyped());
  }

  // For cusk's own modules: some rows of a sparse matrix, with 64-bit indices. Of one that is
  // stored by columns, they are its transpose's.
  detail::csr::Matrix read_lines(std::string_view name, std::int64_t first, std::int64_t count,
                                 detail::DType dtype, Device device) const;

  // For cusk's own modules: frees a name for an array that will replace what it holds. The file is
  // then left as it was unless close() is called.
  void start_replacing(std::string_view name);

 private:
  using Untyped = detail::UntypedArray;

  detail::OpenFile& opened() const;
  Untyped read_array(std::string_view name, const Selection& part, detail::DType dtype,
                     Device device) const;
  void fill_array(std::string_view name, const Selection& part, const Untyped& target) const;
  void walk(std::string_view name, detail::DType dtype, const BlockOptions& options,
            const std::function<void(const Untyped&, const Shape&)>& visit) const;
  detail::csr::Matrix read_matrix(std::string_view name, detail::DType dtype,
                                  detail::DType index_type, Device device) const;
  void create_zeros(std::string_view name, detail::DType dtype, const Shape& shape,
                    const WriteOptions& options);
  Untyped numbers_of(std::string_view object, std::string_view name, detail::DType dtype) const;
  std::vector<std::string> strings_of(std::string_view object, std::string_view name) const;
  void require_one(std::string_view object, std::string_view name, std::size_t count) const;
  void set_numbers(std::string_view object, std::string_view name, const Untyped& numbers);

  std::unique_ptr<detail::OpenFile> open_;
};

}  // namespace cusk::io
