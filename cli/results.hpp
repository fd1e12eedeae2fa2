#pragma once

// What the commands that compute share.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/io.hpp>

#include "commands.hpp"
#include "location.hpp"

namespace cli {

/// Throws for a flag's value that is not an integer.
std::optional<std::int64_t> whole(std::string_view flag, std::optional<double> given);

/// Throws before the work, if its result could not be saved.
void require_result_savable(const std::string& out, const std::vector<Location>& inputs,
                            bool is_complex);

using Results = std::vector<cusk::detail::NamedStorable>;

/// A file with names takes all the arrays. One without them, or FILE:NAME, takes the first.
void save_result(const Location& out, const Results& arrays, const std::string& comment);

/// After a failure, prints the reason.
ExitStatus verdict(bool has_converged, const std::string& reason);

}  // namespace cli
