#pragma once

// Looks for the cause of a failure. None of this runs in a solve that goes well.

#include <optional>
#include <string>
#include <string_view>

#include <cusk/linalg/report.hpp>

#include "solver/judge.hpp"

namespace cusk::detail {

/// Names the first NaN or infinity in A, b or the guess x.
template <class T>
std::string explain_non_finite_input(const Operator<T>& a, const Array<const T>& b,
                                     const Array<const T>& x);

/// Names an entry that keeps A from being Hermitian, beyond rounding.
template <class T>
std::optional<std::string> explain_asymmetry(const Operator<T>& a, std::string_view needed_by,
                                             std::string_view name = "A");

struct Failure {
  Stop stop;  ///< None at the limit, or when cancelled.
  Verdict verdict;
  int64_t iterations;
  bool was_cancelled;
  bool is_at_limit;
  bool was_on_course;  ///< The true residual was the recurrence's.
  bool looked_singular;
  bool is_accurate;  ///< x's error is small all the same.
};

struct Diagnosis {
  linalg::Status status;
  std::string reason;  ///< With what to try.
};

/// Overwrites the method's vectors.
template <class T>
Diagnosis diagnose(const Setup<T>& setup, const Parts<T>& parts, const Array<const T>& x,
                   const Failure& failure);

}  // namespace cusk::detail
