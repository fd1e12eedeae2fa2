#include "reading.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace cli {
namespace {

// A flag that names the file outranks one that is for all.
int rank_of(const std::vector<std::string>& files, const std::filesystem::path& file) {
  const auto is_this = [&](const std::string& named) {
    std::error_code missing;
    return std::filesystem::equivalent(named, file, missing);
  };
  if (std::ranges::any_of(files, is_this)) return 2;
  return std::ranges::count(files, ReadArguments::all_files) > 0 ? 1 : 0;
}

std::optional<bool> choice(const std::vector<std::string>& yes, const std::vector<std::string>& no,
                           const std::filesystem::path& file, std::string_view flags) {
  const int in_favour = rank_of(yes, file);
  const int against = rank_of(no, file);
  if (in_favour != against) return in_favour > against;
  if (in_favour == 0) return std::nullopt;
  throw cusk::ValueError(fmt::format("{} are both given for {}", flags, file.string()));
}

}  // namespace

cusk::io::LoadOptions ReadArguments::options_for(const Location& location) const {
  return {.name = location.name,
          .header = choice(header, no_header, location.file, "--header and --no-header"),
          .decimal_comma = choice(decimal_comma, decimal_point, location.file,
                                  "--decimal-comma and --decimal-point"),
          .triplets = triplets || dense ? std::optional(triplets) : std::nullopt,
          .index_base = index_base,
          .allow_outside = allow_outside,
          .allow_huge = allow_huge};
}

ReadArguments ReadArguments::for_vectors() const {
  ReadArguments others = *this;
  others.triplets = false;
  return others;
}

}  // namespace cli
