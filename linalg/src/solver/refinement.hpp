#pragma once

#include <cusk/linalg/report.hpp>

#include "solver/setup.hpp"

namespace cusk::detail {

struct Outcome {
  linalg::Report report;
  Rung rung;
  bool has_bad_input = false;  ///< No method could start.
  bool is_at_floor = false;    ///< Rounding, or b's part in the null space, would stop any method.
  bool was_slow = false;       ///< It ran out of patience.
};

/// Puts an earlier attempt's iterations before the report's own.
void prepend(const linalg::Report& earlier, linalg::Report& report);

/// Improves x until its true residual meets the tolerance, or says why it cannot. b and x are
/// contiguous and do not overlap. Fills all of the report but its times.
///
/// The method is only trusted to propose a correction. Each proposal is checked against A itself,
/// and if it falls short, the method starts again from the true residual. It stalls once
/// `patience` steps have not halved the residual. Other methods have `spent` some of the limit.
template <class T>
Outcome refine(Setup<T>& setup, const Array<const T>& b, const Array<T>& x,
               const linalg::SolveOptions& options, int64_t patience, int64_t spent = 0);

}  // namespace cusk::detail
