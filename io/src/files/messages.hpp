#pragma once

// A file's own text, made fit for one line of a terminal.

#include <string>
#include <string_view>
#include <vector>

namespace cusk::detail {

/// A word of the file in quotes, shortened, with all but ASCII escaped.
std::string excerpt(std::string_view text);

/// A name in quotes, with its control characters escaped.
std::string quote(std::string_view name);

/// The first few names in quotes and the number of others, or "nothing".
std::string listing(const std::vector<std::string>& names);

/// Of ASCII, whatever the locale.
std::string lower_case(std::string_view text);

}  // namespace cusk::detail
