#pragma once

#include <optional>

#include "solver/convergence.hpp"

namespace cusk::detail {

/// Keeps the best x so far in the caller's array, with its test's result. Candidates come in the
/// method's iterate().
class BestIterate {
 public:
  /// Tests the guess.
  BestIterate(const Parts& parts, ConvergenceTest& test, const Vector& x);

  const TestResult& result() const { return now_; }

  /// Of the last candidate, whether or not it was taken.
  const TestResult& tried() const { return tried_; }

  /// Solves the rows that fix their own unknown, even if that raises the residual for now.
  void improve_guess();

  /// Puts x's working residual where the method starts from, unless it is there.
  void restore_residual();

  /// After x has been written from outside.
  void test_again() {
    holds_residual_ = false;
    restore_residual();
  }

  /// Returns whether the candidate was better, and so taken.
  bool consider();

  /// After a candidate that was worse: considers the best point on the line to it.
  void go_part_of_the_way();

  /// Goes back to the guess, if x is worse.
  void fall_back();

 private:
  void test_candidate();
  void take_candidate();

  struct Guess {
    Vector x;
    TestResult result;
  };

  const Parts& parts_;
  const Krylov& method_;
  ConvergenceTest& test_;
  Vector x_;
  TestResult now_, tried_;
  std::optional<Guess> guess_;
  bool holds_residual_ = true;
};

}  // namespace cusk::detail
