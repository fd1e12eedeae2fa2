#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <reference/array.hpp>

namespace reference {

using Words = std::array<std::uint32_t, 4>;

Words philox(Words counter, std::array<std::uint32_t, 2> key);

/// The values that docs/random.md promises, one at a time, in the textbooks' formulas.
class Draws {
 public:
  explicit Draws(std::uint64_t seed, std::uint32_t stream = 0, std::uint64_t position = 0)
      : seed_(seed), stream_(stream), position_(position) {}

  std::uint64_t position() const { return position_; }
  Draws child(std::uint64_t number) const;

  std::uint64_t word();
  /// From the top `bits` bits.
  double uniform(int bits = 53);
  std::uint64_t below(std::uint64_t count);
  double normal();
  double exponential();
  double gamma(double shape);
  double beta(double a, double b);
  double student_t(double df);
  double poisson(double mean);
  double binomial(double n, double p);

  Integers permutation(std::int64_t n);
  Integers without_replacement(std::int64_t n, std::int64_t count);
  Integers weighted_order(const std::vector<double>& weights);
  /// For weights that are whole numbers.
  std::int64_t weighted(const std::vector<double>& weights);

 private:
  std::array<std::uint64_t, 2> block(std::uint64_t number, std::uint32_t lane) const;
  void start_private_blocks();
  std::array<std::uint64_t, 2> private_block();
  long double private_gamma(double shape);

  std::uint64_t seed_;
  std::uint32_t stream_;
  std::uint64_t position_;
  std::uint32_t lane_ = 0;
};

// The chance of x or less.
double normal_cdf(double x);
double gamma_cdf(double shape, double x);
double beta_cdf(double a, double b, double x);
double student_t_cdf(double df, double x);
double poisson_cdf(double mean, double x);
double binomial_cdf(double n, double p, double x);

}  // namespace reference
