#pragma once

// What the commands that compute share.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/io.hpp>
#include <cusk/linalg/report.hpp>

#include "commands.hpp"
#include "location.hpp"

namespace cli {

/// Throws for a flag's value that is not an integer.
std::optional<std::int64_t> whole(std::string_view flag, std::optional<double> given);

/// Throws before the work, if its results could not be saved under those names.
void require_result_savable(const std::string& out, const std::vector<Location>& inputs,
                            bool is_complex, const std::vector<std::string>& names = {"x"});

using Results = std::vector<cusk::detail::NamedStorable>;

/// Calls `write(out)`. If another program keeps that file open, calls it for a new file beside it,
/// so that the work is not lost, and then throws FileError.
void write_or_rescue(const Location& out, const std::function<void(const Location&)>& write);

/// A file with names takes all the arrays, and keeps whatever else it holds. One without them, or
/// FILE:NAME, takes the first. Results that are worthless replace nothing, and a line says so.
void save_result(const Location& out, const Results& arrays, const std::string& comment,
                 bool is_worthless);

/// Whether a solve has met a NaN, or has failed with an x that explains no more of b than zeros do.
bool is_worthless(const cusk::linalg::Report& report);

/// After a failure, prints the reason.
ExitStatus verdict(bool has_converged, const std::string& reason);

}  // namespace cli
