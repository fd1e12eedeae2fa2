#pragma once

// A pass multiplies with one matrix, and does one thing with each row's sum.

#include <cstdint>
#include <span>

#include "multigrid/storage/packed_rows.hpp"

namespace cusk::detail::amg {

enum class Action : std::uint8_t {
  relax,     ///< out = x + weight (b - A x) / M
  stage,     ///< out = base + weight (b - A x) / M
  residual,  ///< out = b - A x
  descend,   ///< b = R x, and out = weight b / M: the first relaxation, from zero
  correct,   ///< out += P x
  solve,     ///< out = G x, for a dense G in double precision
};

CUSK_HOST_DEVICE bool is_on_system(Action action) { return action <= Action::residual; }

/// Vectors are in the cycle's precision. For the first three actions, A is M plus the matrix.
struct Pass {
  Action action;
  const PackedRows* matrix;
  const UntypedArray *x, *out;
  const UntypedArray* b = nullptr;  ///< Zero if left out.

  /// A residual does without it if x is a first relaxation, since M x is then weight b.
  const UntypedArray* m = nullptr;

  /// On the device, so that a recorded cycle sees new ones.
  const double* weight = nullptr;

  /// If given, `out` may have either precision, and takes the result times this.
  const double* factor = nullptr;

  const Array<double>* dense = nullptr;
  const UntypedArray* base = nullptr;  ///< Zero if left out.

  /// If given, takes the terms of b^T out, each over a slice of rows. See count_of_dots.
  const Array<double>* dots = nullptr;
};

/// How many terms a pass over `a` can write to Pass::dots, or zero if its kernel cannot.
std::int64_t count_of_dots(const PackedRows& a);

/// Runs them in order. On a GPU, small ones in a row share a launch. Neither waits nor allocates.
void run_passes(std::span<const Pass> passes);

/// b = factor r, and x = weight b / M.
void enter_cycle(const UntypedArray& r, const double* factor, const UntypedArray& b,
                 const UntypedArray& m, const double* weight, const UntypedArray& x);

}  // namespace cusk::detail::amg
