#pragma once

#include <optional>

#include "solver/judge.hpp"

namespace cusk::detail {

/// Keeps the best x so far in the caller's array, with its verdict. Candidates come in the method's
/// iterate().
template <class T>
class Incumbent {
 public:
  /// Judges the guess.
  Incumbent(const Parts<T>& parts, Judge<T>& judge, const Array<T>& x);

  const Verdict& verdict() const { return now_; }

  /// Of the last candidate, whether or not it was taken.
  const Verdict& tried() const { return tried_; }

  /// Solves the rows that fix their own unknown, even if that raises the residual for now.
  void improve_guess();

  /// Puts x's working residual where the method starts from, unless it is there.
  void restore_residual();

  /// After x has been written from outside.
  void judge_again() {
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
  void judge_candidate();
  void take_candidate();

  struct Guess {
    Array<T> x;
    Verdict verdict;
  };

  const Parts<T>& parts_;
  const Krylov<T>& method_;
  Judge<T>& judge_;
  Array<T> x_;
  Verdict now_, tried_;
  std::optional<Guess> guess_;
  bool holds_residual_ = true;
};

}  // namespace cusk::detail
