#pragma once

// The policy for a first attempt: which method and preconditioner suit a matrix.

#include <optional>
#include <string>

#include <cusk/internal/preconditioner.hpp>

#include "krylov/methods.hpp"

namespace cusk::detail {

/// Whether the preconditioner too is the solver's to choose, and to replace.
inline bool may_switch(const linalg::SolverOptions& options) {
  return options.method == linalg::Method::automatic &&
         options.precond == linalg::Precond::automatic && !options.M.held;
}

/// Whether it is one of the kinds for coupled systems, which the solver also chooses by itself.
bool is_coupled(linalg::Precond kind);

/// What the default solver may try. `small_direct` takes factors only if they are cheap.
enum class AttemptKind : std::uint8_t { usual, minres, stronger, direct, small_direct };

/// Neither is automatic.
struct Choice {
  linalg::Method method;
  linalg::Precond precond;

  /// The constant is a null vector, and so either found or confirmed.
  bool has_constant_null_space = false;

  std::string reason{};
  AttemptKind kind = AttemptKind::usual;

  /// Any other null vector that was found: an enclosed flow's constant pressure.
  std::optional<Vector> null_vector{};

  bool makes_the_same(const Choice& other) const {
    return method == other.method && precond == other.precond &&
           has_constant_null_space == other.has_constant_null_space && kind == other.kind;
  }
};

/// The automatic preconditioners that have failed on A. Each step takes in those before it.
enum class RuledOut : std::uint8_t { nothing, coupled_kinds, multigrid };

/// What a choice depends on, beside the options.
struct Circumstances {
  const MatrixInfo* matrix = nullptr;  ///< Null for a function and for least squares.
  RuledOut ruled_out = RuledOut::nothing;

  /// Those of the user's M, if it is a Preconditioner of this very matrix.
  std::optional<Traits> traits_of_m{};
};

/// Settles what the options leave open. Waits.
Choice choose(const linalg::SolverOptions& options, const Circumstances& given);

/// The choice for an attempt of another kind. Without one, that is the direct method for a small or
/// hopeless-looking matrix.
Choice choose_for(std::optional<AttemptKind> kind, Choice usual,
                  const linalg::SolverOptions& options, const MatrixInfo* matrix);

/// The nearest method that can take a preconditioner with these traits.
linalg::Method suited_to(const Traits& m, linalg::Method method);

/// The preconditioner for a block within a composed one. Waits.
linalg::Precond choose_for_child(const MatrixInfo& a);

/// The most bytes for the choice's factors, if there is a limit.
std::optional<std::size_t> memory_limit_for(const Choice& choice,
                                            const linalg::SolverOptions& options);

}  // namespace cusk::detail
