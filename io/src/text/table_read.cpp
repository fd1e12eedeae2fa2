// Columns of numbers in plain text or CSV, as an array or as the triplets of a sparse matrix.

#include <algorithm>
#include <complex>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include <cusk/internal/csr_indices.hpp>

#include "files/messages.hpp"
#include "formats/formats.hpp"
#include "formats/sparse_parts.hpp"
#include "text/table_rows.hpp"
#include "text/table_survey.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail {
namespace {

using namespace table;
using std::int64_t;

class TableSource final : public Source {
 public:
  TableSource(const std::filesystem::path& path, const io::LoadOptions& options)
      : Source(path, options.allow_huge),
        options_(options),
        layout_(find_layout(path, options)),
        survey_(survey(path, layout_, options)) {}

  std::vector<io::Entry> list(const std::string& group) const override {
    if (!group.empty()) return {};
    const auto columns = static_cast<int64_t>(layout_.columns());
    const bool has_complex = std::ranges::count(survey_.is_complex, true) > 0;
    if (survey_.sparse_shape) {
      return {{.kind = io::EntryKind::sparse,
               .shape = *survey_.sparse_shape,
               .dtype = has_complex || columns == 4 ? "complex128" : "float64",
               .nnz = survey_.rows,
               .storage = fmt::format("triplets from {}", survey_.index_base)}};
    }
    io::Entry whole =
        entry("", columns == 1 ? Shape(survey_.rows) : Shape(survey_.rows, columns), has_complex);
    if (!layout_.names.empty()) whole.storage = "columns " + listing(layout_.names);
    return {whole};
  }

  io::Entry find(const std::string& name) const override {
    if (name.empty()) return list("")[0];
    return entry(name, survey_.rows, survey_.is_complex[column_named(name)]);
  }

 protected:
  void require_unambiguous(const io::Entry& entry) const override {
    if (!entry.name.empty() || survey_.doubt.empty()) return;
    throw io::FormatError(fmt::format("{} {}", file(), survey_.doubt));
  }

  UntypedArray read_dense(const io::Entry& entry, DType dtype, Device device) const override {
    const std::size_t first = entry.name.empty() ? 0 : column_named(entry.name);
    const std::size_t end = entry.name.empty() ? layout_.columns() : first + 1;
    return read(entry, entry.shape, dtype, device, [&]<class T>(const Rows& rows, T*& next) {
      for (std::size_t c = first; c < end; ++c) *next++ = value<T>(rows, c);
    });
  }

  csr::Matrix read_sparse(const io::Entry& entry, DType dtype, DType index_type,
                          Device device) const override {
    limit().require(static_cast<double>(entry.nnz) * bytes_to_sort_an_entry, file());
    std::vector<int64_t> row_indices;
    std::vector<int64_t> column_indices;
    const UntypedArray values =
        read(entry, entry.nnz, dtype, device, [&]<class T>(const Rows& rows, T*& next) {
          row_indices.push_back(index(rows, 0, entry.shape[0]));
          column_indices.push_back(index(rows, 1, entry.shape[1]));
          *next = value<T>(rows, 2);
          // MATLAB's spconvert takes a fourth column as the imaginary part.
          if constexpr (is_complex<T>) {
            if (layout_.columns() == 4) {
              *next = {number<Real<T>>(rows, rows[2]), number<Real<T>>(rows, rows.filled(3))};
            }
          }
          ++next;
        });
    const auto delivered = [&](const std::vector<int64_t>& indices) {
      return csr::converted(from_host(indices.data(), csr::int64, indices.size(), device),
                            index_type);
    };
    return from_coordinates(
        file(), {entry.shape, delivered(row_indices), delivered(column_indices), values});
  }

 private:
  static io::Entry entry(const std::string& name, const Shape& shape, bool has_complex) {
    return {.name = name,
            .kind = io::EntryKind::array,
            .shape = shape,
            .dtype = has_complex ? "complex128" : "float64"};
  }

  // Letter case matters only where it tells two columns apart.
  std::size_t column_named(const std::string& name) const {
    const bool has_exact = std::ranges::count(layout_.names, name) > 0;
    const auto matches = [&](const std::string& other) {
      return has_exact ? other == name : lower_case(other) == lower_case(name);
    };
    const auto count = std::ranges::count_if(layout_.names, matches);
    if (count == 0) throw_not_found(file(), name, layout_.names);
    if (count > 1) {
      throw io::FormatError(fmt::format("{} has {} columns named {}", file(), count, quote(name)));
    }
    return std::ranges::find_if(layout_.names, matches) - layout_.names.begin();
  }

  // Calls `take(rows, next)` for each row, to store its values in the type that rounds them once.
  template <class Take>
  UntypedArray read(const io::Entry& entry, const Shape& shape, DType dtype, Device device,
                    const Take& take) const {
    const auto read_as = [&]<class T>(T /*type*/) {
      UntypedArray host = allocate(dtype_of<T>(), shape, Device::cpu());
      auto* next = reinterpret_cast<T*>(host.data());
      Rows rows(file(), layout_, options_.allow_huge);
      while (rows.next() && rows.count() <= survey_.rows) take(rows, next);
      if (rows.count() != survey_.rows) rows.scanner().fail("the file has changed while read");
      return host;
    };
    const bool is_real = dtype.kind == DType::Kind::real || dtype.kind == DType::Kind::complex;
    const bool is_single = is_real && dtype.alignment() == 4;
    const UntypedArray parsed =
        entry.dtype == "complex128"
            ? (is_single ? read_as(std::complex<float>()) : read_as(std::complex<double>()))
        : !is_real  ? read_as(int64_t{})
        : is_single ? read_as(float{})
                    : read_as(double{});
    const UntypedArray host = converted_exactly(parsed, dtype, subject(entry.name));
    return device.is_cpu() ? host : copy(host, device);
  }

  int64_t index(const Rows& rows, std::size_t column, int64_t count) const {
    const int64_t base = survey_.index_base;
    const auto found = number<int64_t>(rows, rows.filled(column));
    if (found >= base && found - base < count) return found - base;
    rows.scanner().fail(fmt::format("the {} is {}, but must be from {} to {}",
                                    column == 0 ? "row" : "column", found, base, count - 1 + base));
  }

  template <class T>
  T value(const Rows& rows, std::size_t column) const {
    const std::string_view cell = rows.filled(column);
    if constexpr (is_complex<T>) {
      if (const auto parts = complex_parts(cell)) {
        return {number<Real<T>>(rows, parts->first), number<Real<T>>(rows, parts->second)};
      }
    }
    try {
      return number<Real<T>>(rows, cell);
    } catch (const LineError& error) {
      if (rows.count() == 1 && !layout_.names.empty() && cell == "-") {
        rows.scanner().fail(error.problem + "; if the line holds units, remove it");
      }
      if (layout_.names.size() < 2 || is_numeric(cell)) throw;
      rows.scanner().fail(
          fmt::format("{}, in the column {}; another column can be read by its name", error.problem,
                      quote(layout_.names[column])));
    }
  }

  template <class R>
  R number(const Rows& rows, std::string_view text) const {
    const auto parse = [&](std::string_view plain) {
      if constexpr (std::is_integral_v<R>) {
        return rows.scanner().parse_integer(plain, "the value");
      } else {
        return rows.scanner().parse_real<R>(plain, "the value");
      }
    };
    if (!options_.decimal_comma.value_or(survey_.first_comma_line > 0)) return parse(text);
    if (contains(text, ".") && is_number(text)) {
      rows.scanner().fail(fmt::format(
          "{} has a point, which could mark thousands, since {}; write all numbers alike, without "
          "thousands",
          excerpt(text),
          options_.decimal_comma
              ? "the comma is the decimal mark"
              : fmt::format("line {} has a decimal comma", survey_.first_comma_line)));
    }
    if (!contains(text, ",") || !is_numeric(text)) return parse(text);
    if (!options_.decimal_comma && !survey_.has_decimal_commas) {
      rows.scanner().fail(fmt::format(
          "{} is ambiguous: its comma could be a decimal comma, or {}; {}", excerpt(text),
          could_have_thousands(text) ? "mark thousands" : "separate two numbers", comma_advice));
    }
    return parse(with_decimal_point(text));
  }

  io::LoadOptions options_;
  Layout layout_;
  Survey survey_;
};

}  // namespace

std::unique_ptr<Source> open_table(const std::filesystem::path& path,
                                   const io::LoadOptions& options) {
  if (options.index_base != 0 && options.index_base != 1) {
    throw ValueError(fmt::format("index_base must be 0 or 1, not {}", options.index_base));
  }
  return std::make_unique<TableSource>(path, options);
}

}  // namespace cusk::detail
