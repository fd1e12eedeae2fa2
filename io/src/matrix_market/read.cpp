#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/io/error.hpp>

#include "matrix_market/header.hpp"

namespace cusk {
namespace detail {
namespace {

using io::MmField;
using io::MmFormat;
using io::MmSymmetry;

template <class R>
R read_exact_integer(Scanner& scanner) {
  const int64_t value = scanner.integer("the value");
  const auto converted = static_cast<R>(value);
  if (static_cast<long double>(converted) != static_cast<long double>(value)) {
    scanner.fail(fmt::format("the integer {} has no exact value in the type asked for", value));
  }
  return converted;
}

template <class T>
T read_value(Scanner& scanner, MmField field) {
  using R = Real<T>;
  if (field == MmField::pattern) return T(1);
  if constexpr (is_complex<T>) {
    if (field == MmField::complex) {
      const R real = scanner.real<R>("the real part");
      return {real, scanner.real<R>("the imaginary part")};
    }
  }
  if constexpr (!std::is_integral_v<T>) {
    if (field == MmField::real) return scanner.real<R>("the value");
  }
  return read_exact_integer<R>(scanner);
}

// Hands each entry of a file, and its mirror image, to `take(row, column, value)`.
template <class T>
class EntryReader {
 public:
  explicit EntryReader(const std::filesystem::path& path)
      : scanner_(path), info_(read_header(scanner_)) {
    if (info_.field == MmField::complex && !is_complex<T>) {
      scanner_.fail("the file is complex, and a real type was asked for");
    }
  }

  const io::MmInfo& info() const { return info_; }
  const Scanner& scanner() const { return scanner_; }
  int64_t rows() const { return info_.shape[0]; }
  int64_t columns() const { return info_.shape.size() == 2 ? info_.shape[1] : 1; }

  /// Whether the rest of the file has room for the entries, so that memory may be set aside.
  bool plausible() const {
    return static_cast<uint64_t>(info_.entries) <= (scanner_.bytes_left() + 1) / 2;
  }

  template <class Take>
  void read(const Take& take) {
    int64_t row = first_stored_row(info_.symmetry, 0);
    int64_t column = 0;
    for (int64_t done = 0; done < info_.entries; ++done, ++row) {
      if (!scanner_.next_data_line()) {
        scanner_.fail(
            fmt::format("the file ends after {} of the {} entries that its header declares", done,
                        info_.entries));
      }
      if (info_.format == MmFormat::coordinate) {
        row = read_index("the row", rows());
        column = info_.shape.size() == 2 ? read_index("the column", columns()) : 0;
      } else if (row == rows()) {
        row = first_stored_row(info_.symmetry, ++column);
      }
      const T value = read_value<T>(scanner_, info_.field);
      scanner_.end_line(entry_description());
      take(row, column, value);
      if (info_.symmetry != MmSymmetry::general) mirror(row, column, value, take);
    }
    require_end();
  }

 private:
  std::string_view entry_description() const {
    if (info_.field == MmField::pattern) return "the indices of a pattern";
    return info_.field == MmField::complex ? "a complex value" : "a value that is not complex";
  }

  int64_t read_index(std::string_view what, int64_t count) {
    const int64_t index = scanner_.integer(what);
    if (index < 1 || index > count) {
      scanner_.fail(fmt::format("{} is {}, but must be from 1 to {}", what, index, count));
    }
    return index - 1;
  }

  // Either triangle will do. With both, it is unclear whether an entry was meant once or twice.
  template <class Take>
  void mirror(int64_t row, int64_t column, T value, const Take& take) {
    if (row == column) {
      if (info_.symmetry == MmSymmetry::skew_symmetric && value != T(0)) {
        scanner_.fail("a skew-symmetric matrix has only zeros on its diagonal");
      }
      return;
    }
    (row < column ? has_upper_ : has_lower_) = true;
    if (has_upper_ && has_lower_) {
      scanner_.fail(
          fmt::format("a {} file holds one triangle, and this one has entries in both; if it "
                      "holds the whole matrix, its banner must say general",
                      keyword(info_.symmetry)));
    }
    // NOLINTNEXTLINE(readability-suspicious-call-argument): the mirror image swaps them
    take(column, row, mirrored(info_.symmetry, value));
  }

  void require_end() {
    if (!scanner_.next_data_line()) return;
    const int64_t first_surplus = scanner_.line_number();
    int64_t found = info_.entries + 1;
    while (scanner_.next_data_line()) ++found;
    scanner_.fail_at(
        first_surplus,
        fmt::format("the file has {} entries, but its header declares {}", found, info_.entries));
  }

  Scanner scanner_;
  io::MmInfo info_;
  bool has_upper_ = false;
  bool has_lower_ = false;
};

template <class T>
void add_repeat(T& sum, T value, const Scanner& scanner) {
  if constexpr (std::is_integral_v<T>) {
    if (__builtin_add_overflow(sum, value, &sum)) {
      scanner.fail("the sum of repeated entries overflows");
    }
  } else {
    // Adding to zero would lose the sign of -0.
    sum = sum == T(0) ? value : sum + value;
  }
}

}  // namespace

template <class T>
Array<T> read_dense(const std::filesystem::path& path, Device device) {
  EntryReader<T> reader(path);
  // A file too short for its header fails here, at the right line, before memory is asked for.
  if (!reader.plausible()) reader.read([](auto... /*entry*/) {});
  Array<T> host = zeros<T>(reader.info().shape, Device::cpu());
  T* elements = host.data();
  const std::int64_t columns = reader.columns();
  reader.read([&](std::int64_t row, std::int64_t column, T value) {
    add_repeat(elements[row * columns + column], value, reader.scanner());
  });
  if (device.is_cuda()) return host.to(device);
  return host;
}

#define CUSK_INSTANTIATE_DENSE(T) \
  template Array<T> read_dense(const std::filesystem::path&, Device);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE_DENSE)
CUSK_INSTANTIATE_DENSE(std::int32_t)
CUSK_INSTANTIATE_DENSE(std::int64_t)

}  // namespace detail

namespace io {

MmInfo mminfo(const std::filesystem::path& path) {
  detail::Scanner scanner(path);
  return detail::read_header(scanner);
}

template <class T, class Index>
sparse::Coo<T, Index> mmread(const std::filesystem::path& path, Device device) {
  detail::EntryReader<T> reader(path);
  const MmInfo& info = reader.info();
  if (std::max(reader.rows(), reader.columns()) > std::numeric_limits<Index>::max()) {
    reader.scanner().fail(
        fmt::format("shape {} does not fit 32-bit indices; use int64_t", to_string(info.shape)));
  }
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;
  if (reader.plausible() && info.format == MmFormat::coordinate) {
    const std::size_t most = info.entries * (info.symmetry == MmSymmetry::general ? 1 : 2);
    rows.reserve(most);
    columns.reserve(most);
    values.reserve(most);
  }
  reader.read([&](std::int64_t row, std::int64_t column, T value) {
    if (info.format == MmFormat::array && value == T(0)) return;
    rows.push_back(static_cast<Index>(row));
    columns.push_back(static_cast<Index>(column));
    values.push_back(value);
  });
  return {{reader.rows(), reader.columns()},
          asarray(rows, device),
          asarray(columns, device),
          asarray(values, device)};
}

#define CUSK_INSTANTIATE_SPARSE(T, Index) \
  template sparse::Coo<T, Index> mmread(const std::filesystem::path&, Device);
CUSK_FOR_EACH_MATRIX_TYPE(CUSK_INSTANTIATE_SPARSE)

}  // namespace io
}  // namespace cusk
