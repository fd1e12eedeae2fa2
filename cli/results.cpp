#include "results.hpp"

#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "output.hpp"

namespace cli {

using namespace cusk;

std::optional<std::int64_t> whole(std::string_view flag, std::optional<double> given) {
  if (!given) return std::nullopt;
  if (*given != std::trunc(*given) || std::abs(*given) > 1e18) {
    throw ValueError(fmt::format("{} must be a whole number up to 1e18, not {}", flag, *given));
  }
  return static_cast<std::int64_t>(*given);
}

void require_result_savable(const std::string& out, const std::vector<Location>& inputs,
                            bool is_complex) {
  const Location location = Location::of_output(out);
  require_savable(location, inputs);
  if (is_complex && io::format_for(location.file) == io::Format::text) {
    throw ValueError(fmt::format("cannot write {}: text holds no complex numbers", out));
  }
}

void save_result(const Location& out, const Results& arrays, const std::string& comment) {
  const io::SaveOptions options{.name = out.name, .comment = comment};
  const CleanInterrupts interrupts;
  if (out.name.empty() && has_names(io::format_for(out.file))) {
    io::Bundle bundle;
    for (const auto& [name, item] : arrays) bundle.add(name, item);
    io::save_all(out.file, bundle, options);
  } else {
    io::save(out.file, arrays.front().item, options);
  }
}

ExitStatus verdict(bool has_converged, const std::string& reason) {
  if (has_converged) return done;
  std::fflush(stdout);
  print_problem("not converged: " + reason);
  return not_converged;
}

}  // namespace cli
