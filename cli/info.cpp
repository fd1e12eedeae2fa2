#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/internal/write_file.hpp>
#include <cusk/sparse.hpp>

#include "commands.hpp"
#include "operand.hpp"
#include "output.hpp"
#include "spy.hpp"

namespace cli {
namespace {

using namespace cusk;
using nlohmann::ordered_json;
using std::int64_t;

constexpr std::size_t bytes_per_line = 64;

// Past this, a dense array's header is all that is read unless a picture is asked for.
constexpr double most_dense_elements = 1 << 24;

struct RowLengths {
  int64_t least = 0;
  int64_t most = 0;
  double mean = 0;
  int64_t empty = 0;
};

struct MatrixFacts {
  int64_t nnz;
  std::string symmetry;
  RowLengths rows;
  int64_t zero_diagonals;
};

struct Description {
  std::string format = "gallery";
  std::vector<io::Entry> entries{};
  std::optional<io::Entry> operand{};
  std::optional<MatrixFacts> matrix{};
};

template <class T, class Index>
std::string symmetry_of(const sparse::Csr<T, Index>& a) {
  if (a.shape(0) != a.shape(1)) return "not square";
  const sparse::SymmetryOptions rounded{.up_to_rounding = true};
  constexpr bool is_complex = !std::is_floating_point_v<T>;
  if (is_symmetric(a)) return "symmetric";
  if (is_complex && is_hermitian(a)) return "hermitian";
  if (is_symmetric(a, rounded)) return "symmetric up to rounding";
  if (is_complex && is_hermitian(a, rounded)) return "hermitian up to rounding";
  if (norm(a + a.transpose(), 1).item() == 0) return "skew-symmetric";
  const auto pattern =
      sparse::Csr<T, Index>::borrow(a.shape(), a.indptr(), a.indices(), ones<T>(a.nnz()));
  return is_symmetric(pattern) ? "symmetric pattern" : "general";
}

template <class Index>
RowLengths row_lengths(const std::vector<Index>& indptr) {
  if (indptr.size() < 2) return {};
  RowLengths lengths{.least = INT64_MAX};
  for (std::size_t row = 0; row + 1 < indptr.size(); ++row) {
    const int64_t length = indptr[row + 1] - indptr[row];
    lengths.least = std::min(lengths.least, length);
    lengths.most = std::max(lengths.most, length);
    lengths.empty += length == 0 ? 1 : 0;
  }
  lengths.mean = static_cast<double>(indptr.back()) / static_cast<double>(indptr.size() - 1);
  return lengths;
}

template <class Index>
Spy spy_on(const Shape& shape, const std::vector<Index>& indptr,
           const Array<const Index>& indices) {
  constexpr int64_t block = 1 << 24;
  Spy spy(shape);
  int64_t row = 0;
  for (int64_t entry = 0; entry < indices.size();) {
    for (const Index column : indices(slice(entry, entry + block)).to_vector()) {
      while (indptr[row + 1] <= entry) ++row;
      spy.add(row, column);
      ++entry;
    }
  }
  return spy;
}

template <class T, class Index>
MatrixFacts examine(const Operand& operand, const InfoArguments& arguments,
                    ProgressLine& progress) {
  progress.show("reading");
  const auto a = operand.matrix<T, Index>();
  progress.show("examining");
  const std::vector<Index> indptr = a.indptr().to_vector();
  if (arguments.spy) {
    detail::write_file(*arguments.spy, spy_on(a.shape(), indptr, a.indices()).draw(operand.text()));
  }
  return {a.nnz(), symmetry_of(a), row_lengths(indptr),
          std::ranges::count(a.diagonal().to_vector(), T(0))};
}

std::optional<MatrixFacts> facts_of(const Operand& operand, const InfoArguments& arguments) {
  const io::Entry& entry = operand.entry();
  const Shape& shape = entry.shape;
  const bool fits = shape.size() == 2 && operand.has_room_for(bytes_per_line);
  if (arguments.spy) {
    require_drawable(*arguments.spy, {operand.location()});
    if (!fits) {
      throw ShapeError(fmt::format(
          "{} has shape {}, but --spy needs a matrix{}", operand.text(), to_string(shape),
          shape.size() == 2 ? " whose rows and columns fit in memory" : ""));
    }
    operand.require_not_hollow();
  } else if (!fits || operand.is_hollow() ||
             (entry.kind == io::EntryKind::array &&
              // Double precision cannot hold every 64-bit integer.
              (entry.dtype.ends_with("int64") ||
               static_cast<double>(shape[0]) * static_cast<double>(shape[1]) >
                   most_dense_elements))) {
    return std::nullopt;
  }
  ProgressLine progress;
  return with_types(operand.is_complex(), operand, [&]<class T, class Index>() {
    return examine<T, Index>(operand, arguments, progress);
  });
}

Description describe(const InfoArguments& arguments) {
  Description description;
  std::string text = arguments.operand;
  if (!Operand::names_gallery(text)) {
    const Location location = Location::of_input(text);
    description.format = to_string(io::format_of(location.file));
    description.entries = io::list(location.file, arguments.reading.options_for(location));
    const auto count = std::ranges::count_if(description.entries, &io::Entry::holds_numbers);
    if (count != 1 && !arguments.spy) return description;
    const auto only = std::ranges::find_if(description.entries, &io::Entry::holds_numbers);
    if (count == 1 && !only->name.empty()) text = location.file.string() + ":" + only->name;
  }
  const Operand operand(text, arguments.reading);
  description.operand = operand.entry();
  description.matrix = facts_of(operand, arguments);
  if (description.matrix) description.operand->nnz = description.matrix->nnz;
  // Only reading shows whether text is what its start promises.
  const bool is_text = description.format == "text" || description.format == "matrix_market";
  if (is_text && !description.matrix && operand.has_room_for(bytes_per_line)) {
    io::LoadOptions options = operand.options();
    options.device = Device::cpu();
    io::load_all(operand.location().file, options);
  }
  return description;
}

ordered_json json_of(const io::Entry& entry) {
  ordered_json object{{"name", entry.name}, {"kind", to_string(entry.kind)}};
  if (entry.kind == io::EntryKind::group) return object;
  object["shape"] = std::vector<int64_t>(entry.shape.begin(), entry.shape.end());
  object["dtype"] = entry.dtype;
  if (entry.kind == io::EntryKind::sparse) object["nnz"] = entry.nnz;
  object["storage"] = entry.storage;
  return object;
}

void print_as_json(const Description& description) {
  ordered_json object{{"format", description.format}};
  if (description.operand) object.update(json_of(*description.operand));
  if (const auto& matrix = description.matrix) {
    object["symmetry"] = matrix->symmetry;
    object["row_lengths"] = {
        {"min", matrix->rows.least}, {"mean", matrix->rows.mean}, {"max", matrix->rows.most}};
    object["empty_rows"] = matrix->rows.empty;
    object["zero_diagonals"] = matrix->zero_diagonals;
  }
  object["entries"] = ordered_json::array();
  for (const io::Entry& entry : description.entries) object["entries"].push_back(json_of(entry));
  print_json(object);
}

std::string summary_of(const io::Entry& entry) {
  if (entry.kind == io::EntryKind::group) return "group";
  if (entry.kind == io::EntryKind::other) {
    return entry.dtype + (entry.storage.empty() ? "" : ": ") + entry.storage;
  }
  std::string summary = fmt::format("{} {}", entry.dtype, to_string(entry.shape));
  if (entry.kind == io::EntryKind::sparse) summary += fmt::format(", sparse, {} stored", entry.nnz);
  return entry.storage.empty() ? summary : summary + ", " + entry.storage;
}

void print_listing(const std::vector<io::Entry>& entries) {
  constexpr std::size_t widest = 48;
  std::size_t width = 0;
  for (const io::Entry& entry : entries) {
    width = std::max(width, std::min(entry.name.size(), widest));
  }
  for (const io::Entry& entry : entries) {
    fmt::print("{:<{}}  {}\n", printable(entry.name), width, printable(summary_of(entry)));
  }
  if (entries.empty()) fmt::print("it holds nothing\n");
}

void print_as_text(const Description& description) {
  if (!description.operand) return print_listing(description.entries);
  if (description.entries.size() > 1) {
    print_listing(description.entries);
    fmt::print("\n");
  }
  const auto line = [](std::string_view label, const std::string& value) {
    if (!value.empty()) fmt::print("{:<16}{}\n", label, printable(value));
  };
  const io::Entry& entry = *description.operand;
  line("name", entry.name);
  line("format", description.format + (entry.storage.empty() ? "" : ", ") + entry.storage);
  line("shape", to_string(entry.shape));
  line("type", entry.dtype);
  if (entry.kind == io::EntryKind::sparse) line("entries", std::to_string(entry.nnz));
  if (const auto& matrix = description.matrix) {
    const RowLengths& rows = matrix->rows;
    line("symmetry", matrix->symmetry);
    line("row lengths", fmt::format("{} to {}, mean {:.2f}; {} empty", rows.least, rows.most,
                                    rows.mean, rows.empty));
    line("zero diagonals", std::to_string(matrix->zero_diagonals));
  }
}

}  // namespace

ExitStatus info(const InfoArguments& arguments, bool json) {
  (json ? print_as_json : print_as_text)(describe(arguments));
  return done;
}

}  // namespace cli
