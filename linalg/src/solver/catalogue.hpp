#pragma once

// The catalogue has a row for each kind of preconditioner: its name, options and factory. Parsing,
// the program's help, C and Fortran, and the report of unused options follow from it.

#include <array>
#include <span>
#include <string_view>

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {

struct PreconditionerRow {
  /// An option that has no field, and so stays among the settings. The first word is its default.
  struct Keyword {
    std::string_view name;
    std::array<std::string_view, 5> words;
  };

  linalg::Precond kind;
  std::string_view name;
  PreconditionerFactory make;  ///< Null where the solver turns the name into another kind.

  /// The fields of the options that it always reads.
  std::array<std::string_view, 9> options{};

  Keyword keyword{};

  /// For a composed kind: "CHILDREN.name" sets an option of each child, "CHILDREN.2.name" of one.
  std::string_view children{};

  /// Its options and its keyword.
  std::vector<std::string> reads() const;
};

std::span<const PreconditionerRow> catalogue();

/// Not for Precond::user, since no name can supply a user's own M.
const PreconditionerRow& row_of(linalg::Precond kind);

/// A kind's traits, as far as they are known before it is set up.
Traits traits_of(linalg::Precond kind, const linalg::SolverOptions& options);

/// The factory for a node of the kind that `spec.options.precond` names. It fills in the spec's
/// name and its maker of children.
PreconditionerNode::Make maker_for(PreconditionerSpec spec);

/// Sets one up.
std::shared_ptr<PreconditionerNode> make_preconditioner(PreconditionerSpec spec,
                                                        const MatrixInfo& a);

/// The hints, and the options that differ from their defaults, among those that not every solve
/// reads.
std::vector<std::string> optional_names(const linalg::SolverOptions& options);

}  // namespace cusk::detail
