#include "solver/catalogue.hpp"

#include <algorithm>
#include <ostream>

#include <fmt/ranges.h>

#include <cusk/internal/option_settings.hpp>

#include "krylov/methods.hpp"
#include "multigrid/multigrid.hpp"
#include "precond/kinds.hpp"
#include "solver/nested.hpp"

namespace cusk {
namespace detail {
namespace {

using linalg::Precond;

constexpr std::array preconditioner_rows = std::to_array<PreconditionerRow>({
    {Precond::automatic, "auto", nullptr},
    {Precond::none, "none", make_identity},
    {Precond::jacobi, "jacobi", make_jacobi},
    {Precond::block_jacobi, "block-jacobi", make_block_jacobi, {"block_size"}},
    {Precond::chebyshev, "chebyshev", make_chebyshev, {"degree"}},
    {Precond::sgs, "sgs", make_triangular_factors},
    {Precond::ilu0, "ilu0", make_triangular_factors, {"shift"}},
    {Precond::ic0, "ic0", make_triangular_factors, {"shift"}},
    {Precond::fsai, "fsai", make_fsai},
    {Precond::amg,
     "amg",
     make_multigrid,
     {"block_size", "smoother", "sweeps", "strength", "coarsest_rows", "double_precision",
      "rebuild_factor", "gather_rows", "near_null_space"}},
    {Precond::field_split,
     "field-split",
     make_field_split,
     {},
     {"split", {"additive", "multiplicative"}},
     "field"},
    {Precond::schur,
     "schur",
     make_schur,
     {},
     {"schur", {"auto", "diagonal", "product", "commutator", "pressure-mass"}},
     "field"},
    {Precond::cpr, "cpr", make_cpr, {"block_size", "sweeps"}, {}, "field"},
    {Precond::ams, "ams", make_auxiliary_spaces, {}, {}, "space"},
});

template <class Row>
std::string names_in(std::span<const Row> rows) {
  std::vector<std::string_view> names;
  std::ranges::transform(rows, std::back_inserter(names), &Row::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

template <class Row>
auto kind_named(std::span<const Row> rows, std::string_view name, std::string_view what) {
  const auto row = std::ranges::find(rows, name, &Row::name);
  if (row != rows.end()) return row->kind;
  throw ValueError(
      fmt::format("unknown {} '{}'; the known ones are {}", what, name, names_in(rows)));
}

}  // namespace

std::vector<std::string> PreconditionerRow::reads() const {
  std::vector<std::string> names(options.begin(), std::ranges::find(options, ""));
  if (!keyword.name.empty()) names.emplace_back(keyword.name);
  return names;
}

std::span<const PreconditionerRow> catalogue() { return preconditioner_rows; }

const PreconditionerRow& row_of(Precond kind) {
  return preconditioner_rows.at(
      std::ranges::find(preconditioner_rows, kind, &PreconditionerRow::kind) -
      preconditioner_rows.begin());
}

Traits traits_of(Precond kind, const linalg::SolverOptions& options) {
  const PreconditionerFactory make = row_of(kind).make;
  return make != nullptr ? make({{}, {}, options})->traits() : Traits{};
}

PreconditionerNode::Make maker_for(PreconditionerSpec spec) {
  const PreconditionerRow& row = row_of(spec.options.precond);
  spec.name = row.name;
  if (!row.children.empty()) {
    spec.make_child = [parent = spec, &row](int number, const MatrixInfo& a,
                                            const ChildRequest& request) {
      return make_child(parent, row.children, number, a, request);
    };
  }
  return [spec = std::move(spec), &row] { return row.make(spec); };
}

std::shared_ptr<PreconditionerNode> make_preconditioner(PreconditionerSpec spec,
                                                        const MatrixInfo& a) {
  const PreconditionerRow& row = row_of(spec.options.precond);
  return std::make_shared<PreconditionerNode>(std::string(row.name), row.reads(),
                                              maker_for(std::move(spec)), a);
}

std::vector<std::string> optional_names(const linalg::SolverOptions& options) {
  std::vector<std::string> names;
  for (const auto& setting : settings_of(options)) {
    const std::string& name = setting.first;
    const auto reads_it = [&](const auto& row) {
      return std::ranges::count(row.options, name) > 0;
    };
    if (options.settings.contains(name) || std::ranges::any_of(method_table(), reads_it) ||
        std::ranges::any_of(catalogue(), reads_it)) {
      names.push_back(name);
    }
  }
  if (!options.near_null_space.empty()) names.emplace_back("near_null_space");
  for (const auto& hint : options.hints) names.push_back(hint.first);
  return names;
}

std::string method_names() { return names_in(method_table()); }
std::string preconditioner_names() { return names_in(catalogue()); }

}  // namespace detail

namespace linalg {

std::string to_string(Method method) { return std::string(detail::row_of(method).name); }

std::string to_string(Precond precond) {
  return std::string(precond == Precond::user ? "user" : detail::row_of(precond).name);
}

std::ostream& operator<<(std::ostream& out, Method method) { return out << to_string(method); }
std::ostream& operator<<(std::ostream& out, Precond precond) { return out << to_string(precond); }

Method parse_method(std::string_view name) {
  return detail::kind_named(detail::method_table(), name, "method");
}

Precond parse_precond(std::string_view name) {
  return detail::kind_named(detail::catalogue(), name, "preconditioner");
}

}  // namespace linalg
}  // namespace cusk
