#include "results.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include <cusk/internal/turn.hpp>

#include "output.hpp"

namespace cli {
namespace {

using namespace cusk;

bool takes_all(const Location& out) {
  return out.name.empty() && has_names(io::format_for(out.file));
}

Location place_of(const Location& out, const std::string& name) {
  return takes_all(out) ? Location{out.file, name} : out;
}

void write_results(const Location& out, const Results& arrays, const std::string& comment) {
  if (!takes_all(out)) {
    return io::save(out.file, arrays.front().item, {.name = out.name, .comment = comment});
  }
  io::Bundle bundle;
  for (const auto& [name, item] : arrays) bundle.add(name, item);
  io::save_all(out.file, bundle, {.name = "/", .comment = comment});
}

}  // namespace

std::optional<std::int64_t> whole(std::string_view flag, std::optional<double> given) {
  if (!given) return std::nullopt;
  if (*given != std::trunc(*given) || std::abs(*given) > 1e18) {
    throw ValueError(fmt::format("{} must be a whole number up to 1e18, not {}", flag, *given));
  }
  return static_cast<std::int64_t>(*given);
}

void require_result_savable(const std::string& out, const std::vector<Location>& inputs,
                            bool is_complex, const std::vector<std::string>& names) {
  const Location location = Location::of_output(out);
  for (const std::string& name : names) require_savable(place_of(location, name), inputs);
  if (is_complex && io::format_for(location.file) == io::Format::text) {
    throw ValueError(fmt::format("cannot write {}: text holds no complex numbers", out));
  }
}

void write_or_rescue(const Location& out, const std::function<void(const Location&)>& write) {
  try {
    write(out);
  } catch (const detail::BusyError& error) {
    Location spare = out;
    spare.file.replace_extension(fmt::format(".{}{}", getpid(), out.file.extension().string()));
    write(spare);
    throw io::FileError(fmt::format("{}; the result is in {}", error.what(), spare.file.string()));
  }
}

void save_result(const Location& out, const Results& arrays, const std::string& comment,
                 bool is_worthless) {
  if (is_worthless && place_of(out, arrays.front().name).holds_something()) {
    return print_problem(
        fmt::format("{} is left as it was, since there is no result", out.file.string()));
  }
  const CleanInterrupts interrupts;
  write_or_rescue(out, [&](const Location& place) { write_results(place, arrays, comment); });
}

bool is_worthless(const linalg::Report& report) {
  const auto is_column_worthless = [](const linalg::Report& column) {
    // A guess of zeros has a relative residual of 1, up to rounding.
    return column.status == linalg::Status::not_finite ||
           (!column.converged() && std::abs(column.relative_residual - 1) < 1e-6);
  };
  return is_column_worthless(report) || std::ranges::any_of(report.columns, is_column_worthless);
}

ExitStatus verdict(bool has_converged, const std::string& reason) {
  if (has_converged) return done;
  std::fflush(stdout);
  print_problem("not converged: " + reason);
  return not_converged;
}

}  // namespace cli
