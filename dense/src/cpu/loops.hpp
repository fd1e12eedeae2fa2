#pragma once

// Each operation, precompiled for each type as a loop over a few hundred elements.

#include <cstdint>

#include "expression/node.hpp"

namespace cusk::detail::dense {

/// The output may be one of the inputs. `words` are the instruction's own.
using Loop = void (*)(void* output, const void* const* inputs, int count, const int64_t* words);

/// For an operation of detail/operations.hpp, in its working type.
Loop operation_loop(Op op, DType dtype);

Loop cast_loop(DType to, DType from);

/// For where, gather and the searches, by the type of their values.
Loop selection_loop(Op op, DType dtype);

/// Copies elements whose steps count elements.
using Move = void (*)(void* to, int64_t to_step, const void* from, int64_t from_step, int count);
Move move_loop(DType dtype);

void convert_scalar(ScalarBytes& to, DType to_type, const ScalarBytes& from, DType from_type);

}  // namespace cusk::detail::dense
