#pragma once

// What the generators of linear systems and of least-squares problems share.

#include <random>

#include <reference/sparse.hpp>

#include <cusk/linalg.hpp>

#include "accuracy/trial.hpp"

namespace accuracy {

using reference::Complex;
using reference::Matrix;
using reference::Triplet;
using reference::Vector;
using std::int64_t;

/// Seeded draws that are the same with every standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  int64_t below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  bool chance(double probability) { return between(0, 1) < probability; }
  double power_of_ten(double low, double high) { return std::pow(10.0, between(low, high)); }

  /// From 100 to `most`, evenly in the logarithm.
  int64_t size(int64_t most) { return std::llround(power_of_ten(2, std::log10(most))); }

  Complex value(bool is_complex) {
    const double re = between(-1, 1);
    return {re, is_complex ? between(-1, 1) : 0};
  }

 private:
  std::mt19937_64 engine_;
};

struct Problem {
  bool is_single = false, is_complex = false;
  Matrix a{};
  Vector b{}, guess{};
  Vector solution{};
  std::vector<int64_t> groups{};  ///< Each unknown's block or material.
  std::string description{};

  /// Draws the scalar type.
  explicit Problem(Dice& dice);

  /// Rounds A, b and the guess to the scalar type. Returns false if a value leaves its range.
  bool store();

  /// Draws a guess, once the solution is known: zero, a constant, or right in some groups alone.
  void draw_guess(Dice& dice);

  /// x's relative error in its worst group.
  double error_of(const Vector& x) const;

  /// Calls `work` with a value of the scalar type.
  template <class Work>
  auto with_type(const Work& work) const {
    if (is_complex) return is_single ? work(std::complex<float>()) : work(Complex());
    return is_single ? work(0.0F) : work(0.0);
  }

  /// For a trial that need not converge, and might else iterate for hours.
  std::optional<int64_t> limit_of_restricted() const {
    return a.rows > 2000 ? std::optional(3000) : std::nullopt;
  }

  /// Solves it on the current device.
  Trial attempt(const cusk::linalg::SolverOptions& options, double reference_error) const;
};

Problem random_system(std::uint64_t seed, int64_t most_rows);
Problem random_least_squares(std::uint64_t seed, int64_t most_rows);

}  // namespace accuracy
