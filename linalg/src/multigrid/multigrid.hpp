#pragma once

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {

std::unique_ptr<PreconditionerImpl> make_multigrid(const PreconditionerSpec& spec);

}  // namespace cusk::detail
