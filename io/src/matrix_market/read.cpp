#include "matrix_market/read.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/host_access.hpp>

namespace cusk {
namespace detail {
namespace {

using io::MmSymmetry;

constexpr auto ignore = [](const auto&... /*batch*/) {};

template <class T>
void require_loadable(MmReader& reader) {
  if (reader.info().field == io::MmField::complex && !is_complex<T>) {
    reader.refuse("the file is complex, and a real type was asked for");
  }
  const io::MmInfo& info = reader.info();
  const double bytes = static_cast<double>(info.entries) *
                       (info.symmetry == MmSymmetry::general ? 1 : 2) *
                       (info.format == io::MmFormat::array ? sizeof(T) : bytes_to_sort_an_entry);
  if (reader.plausible() && reader.size_limit().allows(bytes)) return;
  // A file too short for its header fails here, at the right line, before memory is asked for.
  reader.read<T>(Device::cpu(), ignore, ignore);
  reader.size_limit().require(bytes, reader.name());
}

// Puts a file's entries, in the file's order, into a row-major array of zeros.
template <class T>
class DenseFiller {
 public:
  DenseFiller(const MmReader& reader, T* elements)
      : reader_(reader),
        elements_(elements),
        columns_(reader.columns()),
        row_(first_stored_row(reader.info().symmetry, 0)) {}

  void operator()(const Batch<T>& batch) {
    if (reader_.info().format == io::MmFormat::array) return place_in_turn(batch.values);
    for (std::size_t k = 0; k < batch.values.size(); ++k) {
      add_repeat(elements_[batch.rows[k] * columns_ + batch.columns[k]], batch.values[k]);
    }
  }

 private:
  void place_in_turn(const std::vector<T>& values) {
    const MmSymmetry symmetry = reader_.info().symmetry;
    const int64_t rows = reader_.rows();
    for (const T value : values) {
      if (row_ == rows) row_ = first_stored_row(symmetry, ++column_);
      if (symmetry == MmSymmetry::hermitian && row_ == column_ && !is_real_up_to_rounding(value)) {
        throw io::FormatError(fmt::format("{}: {}", reader_.name(), complex_diagonal(row_)));
      }
      if (symmetry != MmSymmetry::general) {
        elements_[column_ * columns_ + row_] = mirrored(symmetry, value);
      }
      elements_[row_++ * columns_ + column_] = value;
    }
  }

  void add_repeat(T& sum, T value) const {
    if constexpr (std::is_integral_v<T>) {
      if (__builtin_add_overflow(sum, value, &sum)) {
        reader_.refuse("the sum of repeated entries overflows");
      }
    } else {
      // Adding to zero would lose the sign of -0.
      sum = sum == T(0) ? value : sum + value;
    }
  }

  const MmReader& reader_;
  T* elements_;
  int64_t columns_;
  int64_t row_;
  int64_t column_ = 0;
};

template <class T>
Array<T> read_on_host(MmReader& reader) {
  Array<T> host = zeros<T>(reader.info().shape, Device::cpu());
  DenseFiller<T> fill(reader, host.data());
  reader.read<T>(Device::cpu(), std::ref(fill), ignore);
  return host;
}

template <class Target, class Value>
void deliver(const std::vector<Value>& values, const UntypedArray& array, int64_t first) {
  if (values.empty()) return;
  produce_on_host(csr::part(array, first, std::ssize(values)), [&](std::byte* elements) {
    std::ranges::transform(values, reinterpret_cast<Target*>(elements),
                           [](Value value) { return static_cast<Target>(value); });
  });
}

}  // namespace

template <class T>
csr::Triplets read_triplets(MmReader& reader, DType index_type, Device device) {
  const Shape shape(reader.rows(), reader.columns());
  if (index_type == csr::int32 && std::ranges::max(shape) > INT32_MAX) {
    reader.refuse(fmt::format("shape {} does not fit 32-bit indices; use int64_t",
                              to_string(reader.info().shape)));
  }
  require_loadable<T>(reader);
  if (reader.info().format == io::MmFormat::array) {
    const Array<T> dense = read_on_host<T>(reader).reshape(shape).to(device);
    return csr::to_triplets(csr::from_dense(dense.untyped(), index_type));
  }

  const int64_t most =
      reader.info().entries * (reader.info().symmetry == MmSymmetry::general ? 1 : 2);
  const UntypedArray rows = allocate(index_type, most, device);
  const UntypedArray columns = allocate(index_type, most, device);
  const UntypedArray values = allocate(dtype_of<T>(), most, device);
  const auto deliver_indices =
      index_type == csr::int32 ? deliver<int32_t, int64_t> : deliver<int64_t, int64_t>;
  const int64_t count = reader.read<T>(device, ignore, [&](const Batch<T>& batch, int64_t first) {
    deliver_indices(batch.rows, rows, first);
    deliver_indices(batch.columns, columns, first);
    deliver<T>(batch.values, values, first);
  });
  return {shape, csr::part(rows, 0, count), csr::part(columns, 0, count),
          csr::part(values, 0, count)};
}

template <class T>
Array<T> read_array(MmReader& reader, Device device) {
  require_loadable<T>(reader);
  if (const io::MmInfo& info = reader.info(); info.format == io::MmFormat::coordinate) {
    reader.size_limit().require_dense(info.shape, info.entries, sizeof(T), reader.name());
  }
  Array<T> host = read_on_host<T>(reader);
  if (device.is_cuda()) return host.to(device);
  return host;
}

template <class T>
Array<T> read_dense(const std::filesystem::path& path, Device device) {
  MmReader reader(path, false);
  return read_array<T>(reader, device);
}

#define CUSK_INSTANTIATE_TRIPLETS(T) \
  template csr::Triplets read_triplets<T>(MmReader&, DType, Device);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_TRIPLETS)

#define CUSK_INSTANTIATE_DENSE(T)                  \
  template Array<T> read_array(MmReader&, Device); \
  template Array<T> read_dense(const std::filesystem::path&, Device);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_DENSE)
CUSK_INSTANTIATE_DENSE(std::int32_t)
CUSK_INSTANTIATE_DENSE(std::int64_t)

}  // namespace detail

namespace io {

MmInfo mminfo(const std::filesystem::path& path) { return detail::MmReader(path, false).info(); }

template <class T, class Index>
sparse::Coo<T, Index> mmread(const std::filesystem::path& path, Device device) {
  detail::MmReader reader(path, false);
  return sparse::Coo<T, Index>(detail::read_triplets<T>(reader, detail::dtype_of<Index>(), device));
}

#define CUSK_INSTANTIATE_SPARSE(T, Index) \
  template sparse::Coo<T, Index> mmread(const std::filesystem::path&, Device);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE_SPARSE)

}  // namespace io
}  // namespace cusk
