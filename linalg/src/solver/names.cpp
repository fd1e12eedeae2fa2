#include <algorithm>
#include <array>
#include <ostream>
#include <span>
#include <string_view>

#include <fmt/ranges.h>

#include <cusk/core/error.hpp>
#include <cusk/linalg/report.hpp>

namespace cusk::linalg {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 13> method_names{
    "auto",         "cg",  "fcg",  "minres", "gmres",  "fgmres",
    "bicgstab",     "idr", "lsqr", "lsmr",   "direct", "cg-single-reduction",
    "least-squares"};
constexpr std::array<std::string_view, 11> precond_names{
    "auto", "none", "jacobi", "block-jacobi", "chebyshev", "sgs",
    "ilu0", "ic0",  "fsai",   "amg",          "user"};
constexpr std::array<std::string_view, 10> status_names{
    "converged",  "iteration_limit", "stagnated", "not_positive_definite",
    "not_finite", "cancelled",       "breakdown", "inconsistent",
    "inaccurate", "out_of_memory"};

template <class Enum, class Names>
std::string name_of(Enum value, const Names& names) {
  return std::string(names.at(static_cast<std::size_t>(value)));
}

template <class Enum, class Names>
Enum parse(std::string_view name, const Names& names, std::string_view what) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    throw ValueError(
        fmt::format("unknown {} '{}'; the known ones are {}", what, name, fmt::join(names, ", ")));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string to_string(Method method) { return name_of(method, method_names); }
std::string to_string(Precond precond) { return name_of(precond, precond_names); }
std::string to_string(Status status) { return name_of(status, status_names); }

std::ostream& operator<<(std::ostream& out, Method method) { return out << to_string(method); }
std::ostream& operator<<(std::ostream& out, Precond precond) { return out << to_string(precond); }
std::ostream& operator<<(std::ostream& out, Status status) { return out << to_string(status); }

Method parse_method(std::string_view name) { return parse<Method>(name, method_names, "method"); }

Precond parse_precond(std::string_view name) {
  // A name cannot supply a user's own.
  return parse<Precond>(name, std::span(precond_names).first(precond_names.size() - 1),
                        "preconditioner");
}

}  // namespace cusk::linalg
