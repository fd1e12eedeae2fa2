#pragma once

// Looks for the cause of a failure. None of this runs in a solve that goes well.

#include <optional>
#include <string>
#include <string_view>

#include <cusk/linalg/report.hpp>

#include "solver/convergence.hpp"

namespace cusk::detail {

/// Names the first NaN or infinity in A, b or the guess x.
std::string explain_non_finite_input(const Operator& a, const Vector& b, const Vector& x);

struct Symptoms {
  Stop stop;  ///< None at the limit, or when cancelled.
  TestResult result;
  int64_t iterations;
  bool was_cancelled;
  bool is_at_limit;
  bool was_on_track;  ///< The true residual was the recurrence's.
  bool looked_singular;
  bool is_accurate;  ///< x's error is small all the same.
};

struct Diagnosis {
  linalg::Status status;
  std::string reason;  ///< With what to try.
};

/// Overwrites the method's vectors.
Diagnosis diagnose(const Setup& setup, const Parts& parts, const Vector& x,
                   const Symptoms& symptoms);

}  // namespace cusk::detail
