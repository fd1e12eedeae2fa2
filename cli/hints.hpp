#pragma once

// The files behind --hint NAME=FILE.

#include <map>
#include <vector>

#include <cusk/linalg/hints.hpp>

#include "operand.hpp"

namespace cli {

using HintFiles = std::map<std::string, Operand>;

/// Reads the files' headers. Throws for an unknown name, or one that is given twice.
HintFiles hint_files(const std::vector<std::string>& arguments, const ReadArguments& reading);

/// For a matrix with so many columns.
cusk::linalg::Hints load_hints(const HintFiles& files, std::int64_t unknowns);

/// What a message calls it.
inline std::string title_of_hint(const std::string& name) { return "the hint " + name; }

/// The rows of a file of coordinates. Throws unless it has 2 or 3 columns.
std::int64_t rows_of_points(const std::string& name, const Operand& file);

}  // namespace cli
