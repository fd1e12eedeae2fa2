#include "solver/catalogue.hpp"

#include <algorithm>
#include <array>
#include <ostream>
#include <string_view>

#include <fmt/ranges.h>

#include <cusk/core/error.hpp>
#include <cusk/internal/option_settings.hpp>

namespace cusk {
namespace {

using linalg::Method;
using linalg::Precond;

template <class Kind>
struct Row {
  Kind kind;
  std::string_view name;
  std::array<std::string_view, 9> options{};

  bool reads(std::string_view option) const { return std::ranges::count(options, option) > 0; }
};

constexpr std::array methods = std::to_array<Row<Method>>({
    {Method::automatic, "auto", {"direct_memory_limit"}},
    {Method::cg, "cg"},
    {Method::fcg, "fcg"},
    {Method::minres, "minres"},
    {Method::gmres, "gmres", {"restart"}},
    {Method::fgmres, "fgmres", {"restart"}},
    {Method::bicgstab, "bicgstab"},
    {Method::idr, "idr", {"shadow_vectors"}},
    {Method::lsqr, "lsqr"},
    {Method::lsmr, "lsmr"},
    {Method::direct, "direct", {"direct_memory_limit"}},
    {Method::cg_single_reduction, "cg-single-reduction"},
    {Method::least_squares, "least-squares", {"direct_memory_limit"}},
});

// Precond::user has no row, since a name cannot supply a user's own M.
constexpr std::array preconditioners = std::to_array<Row<Precond>>({
    {Precond::automatic, "auto"},
    {Precond::none, "none"},
    {Precond::jacobi, "jacobi"},
    {Precond::block_jacobi, "block-jacobi", {"block_size"}},
    {Precond::chebyshev, "chebyshev", {"degree"}},
    {Precond::sgs, "sgs"},
    {Precond::ilu0, "ilu0", {"shift"}},
    {Precond::ic0, "ic0", {"shift"}},
    {Precond::fsai, "fsai"},
    {Precond::amg,
     "amg",
     {"block_size", "smoother", "sweeps", "strength", "coarsest_rows", "double_precision",
      "rebuild_factor", "gather_rows", "near_null_space"}},
});

template <class Rows, class Kind>
const Row<Kind>& row_of(const Rows& rows, Kind kind) {
  return rows.at(std::ranges::find(rows, kind, &Row<Kind>::kind) - rows.begin());
}

template <class Rows>
std::string names_in(const Rows& rows) {
  std::vector<std::string_view> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.push_back(row.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

template <class Rows>
auto kind_named(const Rows& rows, std::string_view name, std::string_view what) {
  for (const auto& row : rows) {
    if (row.name == name) return row.kind;
  }
  throw ValueError(
      fmt::format("unknown {} '{}'; the known ones are {}", what, name, names_in(rows)));
}

}  // namespace

namespace linalg {

std::string to_string(Method method) { return std::string(row_of(methods, method).name); }

std::string to_string(Precond precond) {
  return std::string(precond == Precond::user ? "user" : row_of(preconditioners, precond).name);
}

std::ostream& operator<<(std::ostream& out, Method method) { return out << to_string(method); }
std::ostream& operator<<(std::ostream& out, Precond precond) { return out << to_string(precond); }

Method parse_method(std::string_view name) { return kind_named(methods, name, "method"); }

Precond parse_precond(std::string_view name) {
  return kind_named(preconditioners, name, "preconditioner");
}

}  // namespace linalg

namespace detail {

std::string method_names() { return names_in(methods); }
std::string preconditioner_names() { return names_in(preconditioners); }

std::vector<std::string> special_options(const linalg::SolverOptions& options) {
  std::vector<std::string> names;
  for (const auto& setting : settings_of(options)) {
    const auto reads_it = [&](const auto& row) { return row.reads(setting.first); };
    if (std::ranges::any_of(methods, reads_it) || std::ranges::any_of(preconditioners, reads_it)) {
      names.push_back(setting.first);
    }
  }
  if (!options.near_null_space.empty()) names.emplace_back("near_null_space");
  return names;
}

void cross_off(std::vector<std::string>& options, Method method) {
  std::erase_if(options, [&](const auto& name) { return row_of(methods, method).reads(name); });
}

void cross_off(std::vector<std::string>& options, Precond precond) {
  if (precond == Precond::user) return;
  std::erase_if(options,
                [&](const auto& name) { return row_of(preconditioners, precond).reads(name); });
}

}  // namespace detail
}  // namespace cusk
