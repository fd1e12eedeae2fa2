#include "solver/hints.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/option_settings.hpp>
#include <cusk/internal/preconditioner.hpp>

#include "solver/hint_values.hpp"

namespace cusk::detail {
namespace {

using linalg::Hint;
using linalg::Hints;

struct HintRow {
  std::string_view name;
  HintForm form;
  int64_t largest_label = 0;

  // For a matrix.
  bool has_row_for_each_unknown = true;
  bool is_square = false;
};

constexpr std::array hint_rows = std::to_array<HintRow>({
    {"coordinates", HintForm::points},
    {"nodes", HintForm::labels, INT32_MAX},
    {"fields", HintForm::labels, most_fields - 1},
    {"prolongator", HintForm::matrix},
    {"gradient", HintForm::matrix},
    {"pressure_mass", HintForm::matrix, 0, false, true},
    {"mass", HintForm::matrix, 0, true, true},
});

const HintRow& hint_row(std::string_view name) {
  const auto* row = std::ranges::find(hint_rows, name, &HintRow::name);
  if (row != hint_rows.end()) return *row;
  throw ValueError(fmt::format("unknown hint '{}'; the known ones are {}", name, hint_names()));
}

[[noreturn]] void refuse_shape(std::string_view name, const Shape& shape,
                               const std::string& needs) {
  throw ShapeError(
      fmt::format("the hint {} has shape {}, but needs {}", name, to_string(shape), needs));
}

const UntypedArray& numbers_in(const Hint& hint, std::string_view name) {
  const auto& array = hint.array();
  if (!array) {
    throw ValueError(
        fmt::format("the hint {} must be an array, not a sparse matrix or an operator", name));
  }
  const DType dtype = array->dtype;
  if (dtype.kind == DType::Kind::complex || dtype == dtype_of<float16>()) {
    throw ValueError(fmt::format("the hint {} must hold integers, floats or doubles, not {}", name,
                                 name_of(dtype)));
  }
  return *array;
}

SharedOperator matrix_in(const Hint& hint, std::string_view name) {
  const auto& array = hint.array();
  if (array && array->shape.size() != 2) refuse_shape(name, array->shape, "to be a matrix");
  const bool holds_scalars =
      !array || (array->dtype.kind >= DType::Kind::real && array->dtype.bytes >= 4);
  if (!holds_scalars) {
    throw ValueError(fmt::format("the hint {} must hold floating-point numbers", name));
  }
  SharedOperator matrix =
      array ? sparse_operator(csr::from_dense(*array, csr::index_type_for(array->size())))
            : hint.matrix();
  const SharedMatrix entries = matrix ? matrix->matrix() : nullptr;
  if (!entries) {
    throw ValueError(fmt::format("the hint {} needs a matrix's entries, and is a function", name));
  }
  if (const auto entry = entries->find_non_finite()) {
    throw ValueError(fmt::format("entry [{}, {}] of the hint {} is NaN or infinite", entry->row,
                                 entry->column, name));
  }
  return matrix;
}

void require_matrix_fits(const HintRow& row, const Operator& matrix, const Operator& a) {
  require_same_device(fmt::format("the hint {}", row.name), matrix.device(), "the matrix",
                      a.device());
  if (matrix.space().ranks != a.space().ranks) {
    throw ValueError(
        fmt::format("the hint {} must be distributed over the same ranks as the matrix", row.name));
  }
  if (row.has_row_for_each_unknown && matrix.shape()[0] != a.shape()[1]) {
    refuse_shape(row.name, matrix.shape(),
                 fmt::format("a row for each of the {} unknowns", a.shape()[1]));
  }
  const Shape& whole = matrix.whole_shape();
  if (row.is_square && !matrix.is_square()) refuse_shape(row.name, whole, "to be square");
  if (row.is_square && whole[0] > a.whole_shape()[1]) {
    refuse_shape(row.name, whole,
                 fmt::format("at most a row for each of the {} unknowns", a.whole_shape()[1]));
  }
}

// The coordinates belong to the gradient's columns, to the numbered nodes, or else to nodes that
// share the unknowns evenly.
void require_coordinates_fit(const Hints& hints, const Shape& shape, const Operator& a) {
  if (const auto gradient = hints.find("gradient"); gradient != hints.end()) {
    const int64_t columns = gradient->second.matrix()->shape()[1];
    if (shape[0] == columns) return;
    refuse_shape("coordinates", shape,
                 fmt::format("a row for each of the {} columns of gradient", columns));
  }
  if (hints.contains("nodes")) return;
  const int64_t nodes = a.space().allreduce(shape[0]);
  const int64_t unknowns = a.whole_shape()[1];
  if (nodes > 0 ? unknowns >= nodes && unknowns % nodes == 0 : unknowns == 0) return;
  refuse_shape("coordinates", shape,
               fmt::format("a row for each node; the {} unknowns make no such nodes of one size, "
                           "so give the hint nodes too",
                           unknowns));
}

Hint checked(const HintRow& row, const Hint& given, const Operator& a) {
  if (row.form == HintForm::matrix) return Hint(matrix_in(given, row.name));
  const UntypedArray& array = numbers_in(given, row.name);
  const Shape& shape = array.shape;
  if (row.form == HintForm::points && (shape.size() != 2 || (shape[1] != 2 && shape[1] != 3))) {
    refuse_shape(row.name, shape, "a row of 2 or 3 for each node");
  }
  if (row.form == HintForm::labels &&
      (shape.empty() || shape.size() > 2 || array.size() != shape[0])) {
    refuse_shape(row.name, shape, "to be a vector");
  }
  const UntypedArray on_device = copy(array, a.device());
  const ConvertedHint converted =
      row.form == HintForm::points ? as_points(on_device) : as_labels(on_device, row.largest_label);
  if (const auto place = converted.first_unusable) {
    throw ValueError(row.form == HintForm::points
                         ? fmt::format("row {} of the hint {} holds a NaN or an infinity",
                                       *place / shape[1], row.name)
                         : fmt::format("element {} of the hint {} is no whole number from 0 to {}",
                                       *place, row.name, row.largest_label));
  }
  return Hint(converted.values);
}

// Checks that need the values of one hint and the size of another.
void require_consistent(const Hints& hints, const Space& space) {
  const auto labels = [&](const char* name) { return hints.at(name).array().value(); };
  if (hints.contains("nodes") && hints.contains("coordinates") && !hints.contains("gradient")) {
    const int64_t count = space.allreduce(hints.at("coordinates").array().value().shape[0]);
    if (const auto place = as_labels(labels("nodes"), count - 1).first_unusable) {
      throw ShapeError(
          fmt::format("element {} of the hint nodes is beyond the {} rows of the hint coordinates",
                      *place, count));
    }
  }
  if (hints.contains("fields") && hints.contains("pressure_mass")) {
    const Shape& shape = hints.at("pressure_mass").matrix()->whole_shape();
    bool fits = false;
    for (const int64_t own : count_labels(labels("fields"), most_fields)) {
      fits = space.allreduce(own) == shape[0] || fits;
    }
    if (!fits) refuse_shape("pressure_mass", shape, "a row for each unknown of one of the fields");
  }
}

}  // namespace

HintForm form_of_hint(std::string_view name) { return hint_row(name).form; }

std::string hint_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(hint_rows, std::back_inserter(names), &HintRow::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

Hints checked_hints(const Hints& hints, const Operator& a) {
  Hints all;
  for (const auto& [name, hint] : hints) all.emplace(name, checked(hint_row(name), hint, a));
  require_hints_fit(all, a);
  require_consistent(all, a.space());
  return all;
}

void require_hints_fit(const Hints& hints, const Operator& a) {
  for (const auto& [name, hint] : hints) {
    const HintRow& row = hint_row(name);
    if (row.form == HintForm::matrix) {
      require_matrix_fits(row, *hint.matrix(), a);
      continue;
    }
    const UntypedArray& array = hint.array().value();
    require_same_device("the hint " + name, array.buffer.device(), "the matrix", a.device());
    if (row.form == HintForm::points) {
      require_coordinates_fit(hints, array.shape, a);
    } else if (array.size() != a.shape()[1]) {
      refuse_shape(name, array.shape,
                   fmt::format("an element for each of the {} unknowns", a.shape()[1]));
    }
  }
}

}  // namespace cusk::detail
