#include "solver/choice.hpp"

#include <vector>

#include <fmt/ranges.h>

#include <cusk/internal/operands.hpp>

#include "direct/inverse.hpp"
#include "krylov/krylov.hpp"
#include "precond/state.hpp"
#include "solver/validation.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

void require_consistent(const linalg::SolverOptions& options) {
  validate_ranges(options);
  const bool has_m = options.M.held.index() != 0;
  if (options.precond != Precond::automatic && has_m != (options.precond == Precond::user)) {
    throw ValueError(fmt::format("precond is {}, but M is {}", to_string(options.precond),
                                 has_m ? "given too" : "not given"));
  }
  if (options.method == Method::direct &&
      (has_m || (options.precond != Precond::automatic && options.precond != Precond::none))) {
    throw ValueError("the method direct takes no preconditioner");
  }
  if (!is_least_squares(options.method)) {
    if (options.damp != 0) throw ValueError("damp needs the method lsqr, lsmr or least_squares");
    return;
  }
  if (!options.null_space.empty()) throw ValueError("least squares needs and takes no null_space");
  if (has_m && options.method == Method::least_squares) {
    throw ValueError("the method least_squares takes no M; name lsqr or lsmr");
  }
  if (!has_m && options.precond != Precond::automatic && options.precond != Precond::none &&
      options.precond != Precond::jacobi) {
    throw ValueError(
        fmt::format("least squares takes the preconditioner jacobi or your own, not {}",
                    to_string(options.precond)));
  }
}

// Up to here, factors take a few milliseconds.
constexpr int64_t most_rows_for_direct = 2'000;

// Up to here, factors take the place of Jacobi if they fit in these bytes, and so take about a
// second at most.
constexpr int64_t most_rows_for_small_direct = 9'999;
constexpr std::size_t bytes_for_small_direct = std::size_t{64} << 20;

template <class T>
std::optional<std::string> objection_to_multigrid(const Inspection<T>& a, Method method) {
  if (is_complex<T>) return "is complex";
  if (a.given().as_sparse() == nullptr) return "is dense";
  if (a.given().whole_shape()[0] <= most_rows_for_direct) return "is small";
  if (!a.has_row_survey()) return "is beyond multigrid's 32-bit indices";
  const amg::RowSurvey& rows = a.row_survey();
  if (rows.not_finite) return "is not finite";
  if (method == Method::minres || rows.zero_diagonal ||
      (rows.couples_positive && rows.couples_negative) ||
      (is_cg(method) && rows.has_positive && rows.has_negative)) {
    return "does not look definite";
  }
  if (a.is_dominant()) return "is strongly diagonally dominant";
  if (rows.longest > 2000) return "has a very long row";
  return std::nullopt;
}

template <class T>
void choose_precond(Choice& choice, const linalg::SolverOptions& options,
                    const Inspection<T>* matrix, bool multigrid_has_failed,
                    std::vector<std::string>& traits) {
  if (users_preconditioner<T>(options) != nullptr) choice.precond = Precond::user;
  if (choice.precond != Precond::automatic || matrix == nullptr) return;
  const auto objection = multigrid_has_failed ? "has made multigrid fail"
                                              : objection_to_multigrid(*matrix, choice.method);
  traits.push_back(objection.value_or("looks elliptic"));
  if (!objection) choice.precond = Precond::amg;
}

template <class T>
Method method_for(const linalg::SolverOptions& options, Precond precond,
                  const Inspection<T>* matrix, const DiagonalSurvey& diagonal,
                  std::vector<std::string>& traits) {
  const auto* m = users_preconditioner<T>(options);
  const bool may_vary = m != nullptr && m->implementation().is_function();
  // A cycle is cheap beside the basis of GMRES.
  const Method general = precond == Precond::amg ? Method::bicgstab
                         : may_vary              ? Method::fgmres
                                                 : Method::gmres;
  const std::string symmetric = is_complex<T> ? "Hermitian" : "symmetric";
  if (matrix == nullptr || !matrix->is_hermitian()) {
    traits.push_back(matrix == nullptr ? "is a function" : "is not " + symmetric);
    return general;
  }
  if (!diagonal.not_positive) {
    traits.push_back("is " + symmetric + " with a positive diagonal");
    return may_vary ? Method::fcg : Method::cg;
  }
  if (precond == Precond::amg && matrix->has_row_survey() && !matrix->row_survey().has_positive) {
    traits.emplace_back("is symmetric with a negative diagonal");
    return Method::cg;
  }
  traits.push_back("is " + symmetric + " but not positive definite");
  const bool m_is_definite =
      precond == Precond::automatic || precond == Precond::none || precond == Precond::jacobi;
  return m_is_definite ? Method::minres : general;
}

struct CaseForDirect {
  std::string reason;
  Rung rung = Rung::direct;
};

template <class T>
std::optional<CaseForDirect> case_for_direct(const Choice& usual,
                                             const linalg::SolverOptions& options,
                                             const Inspection<T>& a) {
  if (!may_switch(options) || a.given().space().is_spread()) return std::nullopt;
  if (!options.null_space.empty() || usual.has_constant_null_space) return std::nullopt;
  if (a.diagonal().not_invertible) return CaseForDirect{"A has a zero on its diagonal"};
  if (usual.method == Method::minres && a.diagonal().has_both_signs) {
    return CaseForDirect{"A looks like a saddle point"};
  }
  // A limit on the iterations asks for some.
  if (options.maxiter) return std::nullopt;
  const int64_t rows = a.entries().rows();
  if (rows <= most_rows_for_direct) return CaseForDirect{"A is small"};
  if (rows <= most_rows_for_small_direct && usual.precond != Precond::amg && !a.is_dominant()) {
    return CaseForDirect{"A is small, and suits neither multigrid nor Jacobi", Rung::small_direct};
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::size_t> memory_limit_for(const Choice& choice,
                                            const linalg::SolverOptions& options) {
  if (options.method != Method::automatic) return options.direct_memory_limit;
  const std::size_t limit = options.direct_memory_limit.value_or(usual_memory_limit);
  return choice.rung == Rung::small_direct ? std::min(limit, bytes_for_small_direct) : limit;
}

void validate_ranges(const linalg::SolverOptions& options) {
  validate(
      linalg::SolveOptions{.rtol = options.rtol, .atol = options.atol, .maxiter = options.maxiter});
  validate(options.precond_options);
  require_within("restart", options.restart, 1, 2000);
  require_within("shadow_vectors", options.shadow_vectors, 1, most_shadow_vectors);
  require_not_negative("damp", options.damp);
}

template <class T>
void require_solvable(const linalg::LinearOperator<T>& a, const linalg::SolverOptions& options) {
  require_consistent(options);
  const Operator<T>& given = a.implementation();
  if (options.method == Method::direct) require_one_process(given, "A");
  if (!given.is_square() && !is_least_squares(options.method)) {
    throw ShapeError(fmt::format(
        "the matrix must be square, but has shape {}; the methods least_squares, lsqr and lsmr "
        "take any shape",
        to_string(given.whole_shape())));
  }
  operator_beside(a, options.M, "M");
}

template <class T>
std::optional<linalg::LinearOperator<T>> operator_beside(const linalg::LinearOperator<T>& a,
                                                         const AnyOperator& given,
                                                         std::string_view name) {
  if (given.held.index() == 0) return std::nullopt;
  const auto* m = std::get_if<linalg::LinearOperator<T>>(&given.held);
  if (m == nullptr) {
    throw ValueError(fmt::format("{} has another scalar type than the matrix", name));
  }
  const Space& space = m->implementation().space();
  if (space.is_spread() && space.ranks != a.implementation().space().ranks) {
    throw ValueError(fmt::format("{} is spread over another communicator than the matrix", name));
  }
  require_same_device(name, m->device(), "the matrix", a.device());
  if (m->shape() != Shape(a.shape(1), a.shape(1))) {
    throw ShapeError(fmt::format("{} has shape {}, but the matrix has shape {}", name,
                                 to_string(m->shape()), to_string(a.shape())));
  }
  return *m;
}

template <class T>
Choice choose(const linalg::SolverOptions& options, const Inspection<T>* matrix,
              bool multigrid_has_failed) {
  Choice choice{options.method, options.precond};
  if (choice.method == Method::direct) return {choice.method, Precond::none};
  if (choice.method == Method::least_squares) choice.method = Method::lsmr;
  std::vector<std::string> traits;
  choose_precond(choice, options, matrix, multigrid_has_failed, traits);
  const bool looks_at_rows =
      matrix != nullptr && matrix->has_row_survey() &&
      (choice.precond == Precond::amg ||
       (choice.precond == Precond::automatic && matrix->given().as_sparse() != nullptr));
  const DiagonalSurvey diagonal = matrix != nullptr ? matrix->diagonal() : DiagonalSurvey{};
  if (choice.method == Method::automatic) {
    choice.method = method_for(options, choice.precond, matrix, diagonal, traits);
  }
  if (choice.precond == Precond::automatic) {
    const bool jacobi_suits = matrix != nullptr && !diagonal.not_invertible &&
                              !(is_cg(choice.method) && diagonal.not_positive);
    choice.precond = jacobi_suits ? Precond::jacobi : Precond::none;
    if (diagonal.not_invertible) traits.emplace_back("has a zero on its diagonal");
  }
  if (looks_at_rows) {
    const amg::RowSurvey& rows = matrix->row_survey();
    choice.is_negative =
        choice.precond == Precond::amg && is_cg(choice.method) && !rows.has_positive;
    choice.has_constant_null_space =
        !options.null_space.untyped() && rows.annihilates_constant && matrix->is_hermitian();
    if (choice.has_constant_null_space) traits.emplace_back("has the constant as a null vector");
  }
  if (const auto* m = users_preconditioner<T>(options); m != nullptr && is_cg(choice.method)) {
    // CG's fused step for a diagonal M knows no sign.
    const auto* ours = as_preconditioner(*m);
    choice.is_negative = ours != nullptr && ours->is_negative() && !ours->as_diagonal();
  }
  if (traits.size() > 1) traits.back().insert(0, "and ");
  if (!traits.empty()) choice.reason = fmt::format("A {}", fmt::join(traits, ", "));
  return choice;
}

template <class T>
Choice choose_on(std::optional<Rung> rung, Choice usual, const linalg::SolverOptions& options,
                 const Inspection<T>* matrix) {
  const auto at_once =
      !rung && matrix != nullptr ? case_for_direct(usual, options, *matrix) : std::nullopt;
  if (at_once) rung = at_once->rung;
  if (rung.value_or(Rung::usual) == Rung::usual) return usual;
  Choice choice{.method = Method::direct,
                .precond = Precond::none,
                .has_constant_null_space = usual.has_constant_null_space,
                .reason = at_once ? at_once->reason : "a cheaper method has failed on A",
                .rung = *rung};
  if (rung == Rung::minres) {
    choice.method = Method::minres;
    choice.precond = Precond::jacobi;
  } else if (rung == Rung::stronger) {
    const bool looks_definite = is_cg(usual.method) && !usual.is_negative;
    choice.method = looks_definite ? Method::cg : Method::gmres;
    if (matrix != nullptr) choice.precond = looks_definite ? Precond::ic0 : Precond::ilu0;
  }
  return choice;
}

#define CUSK_INSTANTIATE(T)                                                                       \
  template void require_solvable(const linalg::LinearOperator<T>&, const linalg::SolverOptions&); \
  template std::optional<linalg::LinearOperator<T>> operator_beside(                              \
      const linalg::LinearOperator<T>&, const AnyOperator&, std::string_view);                    \
  template Choice choose(const linalg::SolverOptions&, const Inspection<T>*, bool);               \
  template Choice choose_on(std::optional<Rung>, Choice, const linalg::SolverOptions&,            \
                            const Inspection<T>*);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
