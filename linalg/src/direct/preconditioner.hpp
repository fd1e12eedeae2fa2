#pragma once

#include <cusk/internal/preconditioner.hpp>

namespace cusk::detail {

/// LU factors as a preconditioner. A dense matrix is factored on its device. `is_lenient` is as in
/// Pivots, for a sparse one.
std::unique_ptr<PreconditionerImpl> make_lu(DType dtype, bool is_lenient,
                                            std::optional<std::size_t> memory_limit);

}  // namespace cusk::detail
