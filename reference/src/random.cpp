#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include <reference/random.hpp>
#include <unsupported/Eigen/SpecialFunctions>

namespace reference {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

uint32_t low(uint64_t word) { return word & UINT32_MAX; }
uint32_t high(uint64_t word) { return low(word >> 32); }

double closed_open(uint64_t word, int bits = 53) {
  return std::ldexp(static_cast<double>(word >> (64 - bits)), -bits);
}

double open(uint64_t word) { return std::ldexp(static_cast<double>(word >> 12) + 0.5, -52); }

double box_muller(const std::array<uint64_t, 2>& words, bool second) {
  const long double angle = 2 * std::numbers::pi_v<long double> * closed_open(words[1]);
  return std::sqrt(-2 * std::log(open(words[0]))) *
         static_cast<double>(second ? std::sin(angle) : std::cos(angle));
}

template <class Key>
Integers argsort(const std::vector<Key>& keys) {
  Integers order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t i) { return keys[i]; });
  return order;
}

long double log_factorial(long double k) { return std::lgamma(k + 1); }

template <class LogChance>
double quantile(double u, const LogChance& log_chance) {
  int k = 0;
  for (long double below = std::exp(log_chance(0)); below <= u;) below += std::exp(log_chance(++k));
  return k;
}

}  // namespace

Words philox(Words counter, std::array<uint32_t, 2> key) {
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t p0 = 0xD2511F53ULL * counter[0];
    const uint64_t p1 = 0xCD9E8D57ULL * counter[2];
    counter = {high(p1) ^ counter[1] ^ (key[0] + round * 0x9E3779B9U), low(p1),
               high(p0) ^ counter[3] ^ (key[1] + round * 0xBB67AE85U), low(p0)};
  }
  return counter;
}

std::array<uint64_t, 2> Draws::block(uint64_t number, uint32_t lane) const {
  const Words words = philox({low(number), high(number), lane, stream_}, {low(seed_), high(seed_)});
  return {(uint64_t{words[1]} << 32) + words[0], (uint64_t{words[3]} << 32) + words[2]};
}

Draws Draws::child(uint64_t number) const {
  const auto words = block(number, UINT32_MAX);
  return Draws(words[0], low(words[1]));
}

void Draws::start_private_blocks() {
  ++position_;
  lane_ = 2;
}

std::array<uint64_t, 2> Draws::private_block() { return block(position_ - 1, lane_++); }

uint64_t Draws::word() {
  const uint64_t result = block(position_ / 2, 0)[position_ % 2];
  start_private_blocks();
  return result;
}

double Draws::uniform(int bits) { return closed_open(word(), bits); }

uint64_t Draws::below(uint64_t count) {
  const __uint128_t words = __uint128_t{1} << 64;
  for (__uint128_t candidate = word();; candidate = private_block()[0]) {
    if (candidate * count % words >= words % count) {
      return static_cast<uint64_t>(candidate * count / words);
    }
  }
}

double Draws::normal() {
  const uint64_t position = position_++;
  return box_muller(block(position / 2, 1), position % 2 == 1);
}

double Draws::exponential() { return -std::log(open(word())); }

long double Draws::private_gamma(double shape) {
  const long double d = shape + (shape < 1 ? 1 : 0) - 1.0L / 3;
  while (true) {
    const long double x = box_muller(private_block(), false);
    const auto words = private_block();
    const long double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(open(words[0])) < x * x / 2 + d - d * v + d * std::log(v)) {
      return d * v * (shape < 1 ? std::pow(open(words[1]), 1.0L / shape) : 1);
    }
  }
}

double Draws::gamma(double shape) {
  start_private_blocks();
  return static_cast<double>(private_gamma(shape));
}

double Draws::beta(double a, double b) {
  start_private_blocks();
  const long double x = private_gamma(a);
  return static_cast<double>(x / (x + private_gamma(b)));
}

double Draws::student_t(double df) {
  start_private_blocks();
  const double z = box_muller(private_block(), false);
  return static_cast<double>(z / std::sqrt(2 * private_gamma(df / 2) / df));
}

double Draws::poisson(double mean) {
  start_private_blocks();
  const auto log_chance = [&](long double k) {
    return k * std::log(static_cast<long double>(mean)) - mean - log_factorial(k);
  };
  if (mean < 10) return quantile(closed_open(private_block()[0]), log_chance);
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  const double a = -0.059 + 0.02483 * b;
  while (true) {
    const auto words = private_block();
    const double u = open(words[0]) - 0.5;
    const double us = 0.5 - std::abs(u);
    const long double k = std::floor((2 * a / us + b) * u + 0.43L + mean);
    const double height = open(words[1]) * (1.1239 + 1.1328 / (b - 3.4)) / (a / (us * us) + b);
    if (us >= 0.07 && open(words[1]) <= 0.9277 - 3.6224 / (b - 2)) return static_cast<double>(k);
    if (k >= 0 && std::log(height) <= log_chance(k)) return static_cast<double>(k);
  }
}

double Draws::binomial(double n, double p) {
  if (p > 0.5) return n - binomial(n, 1 - p);
  start_private_blocks();
  const auto log_chance = [&, chance = static_cast<long double>(p)](long double k) {
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k) + k * std::log(chance) +
           (n - k) * std::log1p(-chance);
  };
  if (n * p < 10) return quantile(closed_open(private_block()[0]), log_chance);
  const double spq = std::sqrt(n * p * (1 - p));
  const double b = 1.15 + 2.53 * spq;
  const double a = -0.0873 + 0.0248 * b + 0.01 * p;
  while (true) {
    const auto words = private_block();
    const double u = open(words[0]) - 0.5;
    const double us = 0.5 - std::abs(u);
    const long double k = std::floor((2 * a / us + b) * u + 0.5L + n * p);
    const double height = open(words[1]) * (2.83 + 5.1 / b) * spq / (a / (us * us) + b);
    if (k >= 0 && k <= n &&
        std::log(height) <= log_chance(k) - log_chance(std::floor((n + 1) * p))) {
      return static_cast<double>(k);
    }
  }
}

Integers Draws::permutation(int64_t n) {
  std::vector<uint64_t> keys(n);
  std::ranges::generate(keys, [&] { return word(); });
  return argsort(keys);
}

Integers Draws::without_replacement(int64_t n, int64_t count) {
  Integers sample;
  if (8 * count > n) {
    sample = permutation(n);
    sample.resize(count);
    return sample;
  }
  const uint64_t start = position_;
  for (std::set<int64_t> seen; std::ssize(sample) < count;) {
    const auto value = static_cast<int64_t>(below(n));
    if (seen.insert(value).second) sample.push_back(value);
  }
  position_ = start + count * std::bit_ceil((position_ - start + count - 1) / count);
  return sample;
}

Integers Draws::weighted_order(const std::vector<double>& weights) {
  std::vector<long double> times(weights.begin(), weights.end());
  for (long double& time : times) time = exponential() / time;
  return argsort(times);
}

int64_t Draws::weighted(const std::vector<double>& weights) {
  std::vector<double> ends(weights.size());
  std::partial_sum(weights.begin(), weights.end(), ends.begin());
  const auto total = static_cast<uint64_t>(ends.back());
  const int scale = 62 - static_cast<int>(std::bit_width(total));
  const auto ticket = static_cast<double>(below(total << scale) >> scale);
  return std::ranges::upper_bound(ends, ticket) - ends.begin();
}

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double gamma_cdf(double shape, double x) { return Eigen::numext::igamma(shape, x); }

double beta_cdf(double a, double b, double x) { return Eigen::numext::betainc(a, b, x); }

double student_t_cdf(double df, double x) {
  const double tail = beta_cdf(df / 2, 0.5, df / (df + x * x)) / 2;
  return x < 0 ? tail : 1 - tail;
}

double poisson_cdf(double mean, double x) { return 1 - gamma_cdf(x + 1, mean); }

double binomial_cdf(double n, double p, double x) {
  return x >= n ? 1 : beta_cdf(n - x, x + 1, 1 - p);
}

}  // namespace reference
