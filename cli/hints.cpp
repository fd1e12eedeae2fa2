#include "hints.hpp"

#include <fmt/core.h>

#include <cusk/internal/option_settings.hpp>

namespace cli {

using cusk::detail::form_of_hint;
using cusk::detail::HintForm;

HintFiles hint_files(const std::vector<std::string>& arguments, const ReadArguments& reading) {
  HintFiles files;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) {
      throw cusk::ValueError(fmt::format("--hint takes NAME=FILE, not '{}'", argument));
    }
    const std::string name = argument.substr(0, equals);
    const ReadArguments own =
        form_of_hint(name) == HintForm::matrix ? reading : reading.for_vectors();
    if (!files.emplace(name, Operand(argument.substr(equals + 1), own)).second) {
      throw cusk::ValueError(fmt::format("{} is given twice", title_of_hint(name)));
    }
  }
  return files;
}

std::int64_t rows_of_points(const std::string& name, const Operand& file) {
  const cusk::Shape& shape = file.shape();
  if (shape.size() == 2 && (shape[1] == 2 || shape[1] == 3)) return shape[0];
  throw cusk::ShapeError(fmt::format("{} has shape {}, but {} needs a row of 2 or 3 for each node",
                                     file.text(), to_string(shape), title_of_hint(name)));
}

cusk::linalg::Hints load_hints(const HintFiles& files, std::int64_t unknowns) {
  cusk::linalg::Hints hints;
  for (const auto& hint : files) {
    const std::string& name = hint.first;
    const Operand& file = hint.second;
    const HintForm form = form_of_hint(name);
    if (form == HintForm::matrix) {
      file.require_room_for(1, sizeof(double));
      with_types(file.is_complex(), file,
                 [&]<class T, class Index>() { hints.emplace(name, file.matrix<T, Index>()); });
    } else {
      const std::int64_t rows = form == HintForm::points ? rows_of_points(name, file) : unknowns;
      hints.emplace(name, file.vectors<double>(title_of_hint(name), rows));
    }
  }
  return hints;
}

}  // namespace cli
