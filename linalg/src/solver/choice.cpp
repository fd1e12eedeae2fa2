#include "solver/choice.hpp"

#include <vector>

#include <fmt/ranges.h>

#include "direct/inverse.hpp"
#include "multigrid/source/waves.hpp"
#include "precond/coupled/cells.hpp"
#include "precond/coupled/curl_curl.hpp"
#include "precond/coupled/saddle_point.hpp"
#include "solver/catalogue.hpp"

namespace cusk::detail {
namespace {

using linalg::Method;
using linalg::Precond;

// Up to here, factors take a few milliseconds.
constexpr int64_t most_rows_for_direct = 2'000;

// Up to here, factors take the place of Jacobi if they fit in these bytes, and so take about a
// second at most.
constexpr int64_t most_rows_for_small_direct = 9'999;
constexpr std::size_t bytes_for_small_direct = std::size_t{64} << 20;

std::optional<std::string> objection_to_multigrid(const MatrixInfo& a, Method method,
                                                  int64_t least_rows) {
  if (a.given().as_sparse() == nullptr) return "is dense";
  if (a.given().whole_shape()[0] < least_rows) return "is small";
  if (!a.has_row_survey()) return "is beyond multigrid's 32-bit indices";
  const RowSurvey& rows = a.row_survey();
  if (rows.not_finite) return "is not finite";
  if (method == Method::minres || rows.zero_diagonal ||
      (rows.couples_positive && rows.couples_negative) ||
      (is_cg(method) && rows.has_positive && rows.has_negative)) {
    return "does not look definite";
  }
  if (a.is_dominant()) return "is strongly diagonally dominant";
  if (a.is_complex() && a.complex_parts().has_phases) return "has complex phases on its links";
  return std::nullopt;
}

// What has been found out about A.
struct Findings {
  std::vector<std::string> phrases;  // For the report.
  std::optional<SaddlePoint> split;

  void add(std::string phrase) { phrases.push_back(std::move(phrase)); }
};

std::optional<Precond> coupled_kind_for(const linalg::SolverOptions& options, const MatrixInfo& a,
                                        Findings& findings) {
  if (a.given().as_sparse() == nullptr || a.given().whole_shape()[0] <= most_rows_for_direct ||
      !a.has_row_survey() || a.row_survey().not_finite) {
    return std::nullopt;
  }
  if (options.hints.contains("gradient")) {
    findings.add("has the hint gradient");
    return Precond::ams;
  }
  if (is_cg(options.method)) return std::nullopt;
  if (options.method != Method::minres && find_cells(a, options, false)) {
    findings.add("looks like a fully implicit reservoir");
    return Precond::cpr;
  }
  findings.split = find_saddle_point(a, options.hints, false);
  if (!findings.split) return std::nullopt;
  findings.add("looks like a saddle point");
  return Precond::schur;
}

Precond precond_for(const linalg::SolverOptions& options, const Circumstances& given,
                    Findings& findings) {
  if (options.M.held) return Precond::user;
  if (given.matrix == nullptr) return options.precond;
  const MatrixInfo& a = *given.matrix;
  if (options.precond == Precond::schur && a.has_row_survey()) {
    findings.split = find_saddle_point(a, options.hints, true);
  }
  if (options.precond != Precond::automatic) return options.precond;
  if (given.ruled_out == RuledOut::multigrid) {
    findings.add("has made multigrid fail");
    return Precond::automatic;
  }
  if (given.ruled_out == RuledOut::coupled_kinds) {
    findings.add("does not suit the preconditioner for its kind of coupled system");
  } else if (const auto kind = coupled_kind_for(options, a, findings)) {
    return *kind;
  }
  auto objection = objection_to_multigrid(a, options.method, most_rows_for_direct + 1);
  if (!objection && looks_like_curl_curl(a)) {
    objection =
        "looks like a curl-curl system (the hints gradient and coordinates would spare most "
        "iterations)";
  }
  findings.add(objection.value_or("looks elliptic"));
  return objection ? Precond::automatic : Precond::amg;
}

Method method_for(const MatrixInfo* matrix, Precond precond, const Traits& m, bool has_mass,
                  Findings& findings) {
  const bool is_multilevel = m.strength == Strength::multilevel;
  // A cycle is cheap beside the basis of GMRES, but a coupled kind is not. FGMRES keeps each M v,
  // so M's floats force no restart.
  const Method general = m.is_coupled    ? Method::fgmres
                         : is_multilevel ? Method::bicgstab
                                         : Method::gmres;
  if (m.is_coupled && !m.is_hermitian) return general;
  if (matrix == nullptr) {
    findings.add("is a function");
    return general;
  }
  const std::string symmetric =
      is_complex_type(matrix->given().dtype()) ? "Hermitian" : "symmetric";
  if (!matrix->is_hermitian()) {
    findings.add("is not " + symmetric);
    return general;
  }
  if (is_multilevel && !m.is_coupled && matrix->has_row_survey() &&
      amg::is_wave(*matrix, has_mass)) {
    findings.add("is symmetric, and looks like Helmholtz's equation");
    return Method::minres;
  }
  if (!matrix->diagonal().not_positive) {
    findings.add("is " + symmetric + " with a positive diagonal");
    return Method::cg;
  }
  if (is_multilevel && matrix->diagonal().is_negative()) {
    findings.add("is symmetric with a negative diagonal");
    return Method::cg;
  }
  findings.add("is " + symmetric + " but not positive definite");
  const bool m_is_definite =
      precond == Precond::automatic || precond == Precond::none || precond == Precond::jacobi;
  return m_is_definite ? Method::minres : general;
}

struct CaseForDirect {
  std::string reason;
  AttemptKind kind = AttemptKind::direct;
};

std::optional<CaseForDirect> case_for_direct(const Choice& usual,
                                             const linalg::SolverOptions& options,
                                             const MatrixInfo& a) {
  if (!may_switch(options) || a.given().space().is_distributed()) return std::nullopt;
  if (!options.null_space.empty() || usual.has_constant_null_space) return std::nullopt;
  if (is_coupled(usual.precond)) return std::nullopt;
  if (a.diagonal().not_invertible) return CaseForDirect{"A has a zero on its diagonal"};
  if (usual.method == Method::minres && a.diagonal().has_both_signs) {
    return CaseForDirect{"A looks like a saddle point"};
  }
  // A limit on the iterations asks for some.
  if (options.maxiter) return std::nullopt;
  const int64_t rows = a.entries().rows();
  if (rows <= most_rows_for_direct) return CaseForDirect{"A is small"};
  if (rows <= most_rows_for_small_direct && usual.precond != Precond::amg && !a.is_dominant()) {
    return CaseForDirect{"A is small, and suits neither multigrid nor Jacobi",
                         AttemptKind::small_direct};
  }
  return std::nullopt;
}

}  // namespace

bool is_coupled(Precond kind) { return kind != Precond::user && traits_of(kind, {}).is_coupled; }

std::optional<std::size_t> memory_limit_for(const Choice& choice,
                                            const linalg::SolverOptions& options) {
  if (options.method != Method::automatic) return options.direct_memory_limit;
  const std::size_t limit = options.direct_memory_limit.value_or(usual_memory_limit);
  return choice.kind == AttemptKind::small_direct ? std::min(limit, bytes_for_small_direct) : limit;
}

Choice choose(const linalg::SolverOptions& options, const Circumstances& given) {
  if (options.method == Method::direct) return {options.method, Precond::none};
  const MatrixInfo* matrix = given.matrix;
  Findings findings;
  Choice choice{options.method == Method::least_squares ? Method::lsmr : options.method,
                precond_for(options, given, findings)};
  const Traits m = options.M.held
                       ? given.traits_of_m.value_or(Traits{.varies = options.M.held->is_function()})
                       : traits_of(choice.precond, options);
  const bool looks_at_rows = matrix != nullptr && matrix->has_row_survey() &&
                             (m.leaves_constant_alone || (choice.precond == Precond::automatic &&
                                                          matrix->given().as_sparse() != nullptr));
  if (choice.method == Method::automatic) {
    choice.method = suited_to(
        m, method_for(matrix, choice.precond, m, options.hints.contains("mass"), findings));
  }
  if (choice.precond == Precond::automatic) {
    const DiagonalSurvey diagonal = matrix != nullptr ? matrix->diagonal() : DiagonalSurvey{};
    const bool jacobi_suits = matrix != nullptr && !diagonal.not_invertible &&
                              !(is_cg(choice.method) && diagonal.not_positive);
    choice.precond = jacobi_suits ? Precond::jacobi : Precond::none;
    if (diagonal.not_invertible) findings.add("has a zero on its diagonal");
  }
  choice.has_constant_null_space = looks_at_rows && !options.null_space.untyped() &&
                                   matrix->row_survey().annihilates_constant &&
                                   matrix->is_hermitian();
  if (choice.has_constant_null_space) findings.add("has the constant as a null vector");
  if (matrix != nullptr && findings.split && options.null_space.empty()) {
    choice.null_vector = constant_pressure(*matrix, *findings.split);
    if (choice.null_vector) findings.add("has a constant pressure as a null vector");
  }
  std::vector<std::string>& phrases = findings.phrases;
  if (phrases.size() > 1) phrases.back().insert(0, "and ");
  if (!phrases.empty()) choice.reason = fmt::format("A {}", fmt::join(phrases, ", "));
  return choice;
}

Method suited_to(const Traits& m, Method method) {
  if (!m.is_hermitian && needs_hermitian(method)) method = Method::gmres;
  if (!m.varies) return method;
  return is_cg(method) ? Method::fcg : Method::fgmres;
}

// A child never turns to factors by itself, so multigrid serves a small block too.
Precond choose_for_child(const MatrixInfo& a) {
  if (!objection_to_multigrid(a, Method::automatic, 1)) return Precond::amg;
  return a.diagonal().not_invertible ? Precond::none : Precond::jacobi;
}

Choice choose_for(std::optional<AttemptKind> kind, Choice usual,
                  const linalg::SolverOptions& options, const MatrixInfo* matrix) {
  const auto at_once =
      !kind && matrix != nullptr ? case_for_direct(usual, options, *matrix) : std::nullopt;
  if (at_once) kind = at_once->kind;
  if (kind.value_or(AttemptKind::usual) == AttemptKind::usual) return usual;
  Choice choice{.method = Method::direct,
                .precond = Precond::none,
                .has_constant_null_space = usual.has_constant_null_space,
                .reason = at_once ? at_once->reason : "a cheaper method has failed on A",
                .kind = *kind,
                .null_vector = usual.null_vector};
  if (kind == AttemptKind::minres) {
    choice.method = Method::minres;
    choice.precond = Precond::jacobi;
  } else if (kind == AttemptKind::stronger) {
    const bool looks_definite =
        is_cg(usual.method) && (matrix == nullptr || !matrix->diagonal().is_negative());
    choice.method = looks_definite ? Method::cg : Method::gmres;
    if (matrix != nullptr) choice.precond = looks_definite ? Precond::ic0 : Precond::ilu0;
  }
  return choice;
}

}  // namespace cusk::detail
