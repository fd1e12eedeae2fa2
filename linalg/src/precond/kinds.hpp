#pragma once

// The factories that the catalogue lists.

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {

std::unique_ptr<PreconditionerImpl> make_identity(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_jacobi(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_block_jacobi(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_chebyshev(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_fsai(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_field_split(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_schur(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_cpr(const PreconditionerSpec& spec);
std::unique_ptr<PreconditionerImpl> make_auxiliary_spaces(const PreconditionerSpec& spec);

/// SGS, ILU(0) or IC(0), as the options' `precond` says.
std::unique_ptr<PreconditionerImpl> make_triangular_factors(const PreconditionerSpec& spec);

}  // namespace cusk::detail
