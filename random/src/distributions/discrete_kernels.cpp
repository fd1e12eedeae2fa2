#include <cusk/internal/items.hpp>
#include <cusk/random/detail/draws.hpp>

#include "distributions/parameters.hpp"
#include "engine/fill.hpp"

namespace cusk::detail::draws {
namespace {

// Counts are held in doubles, which are exact up to here and well beyond.
constexpr double largest_count = 1e15;
// The least mean for which Hörmann's hats cover the distributions.
constexpr double least_mean_for_rejection = 10;

// Signed types are filled as their unsigned twins.
template <class T>
struct Integers {
  Philox philox;
  Below below;
  uint64_t low;

  CUSK_HOST_DEVICE Pair<T> pair(uint64_t number) const {
    const Block block = philox(number, word_lane);
    return {static_cast<T>(low + below(block.first, 2 * number)),
            static_cast<T>(low + below(block.second, 2 * number + 1))};
  }
};

// log k! - (k log k - k). Probabilities are built from this and `deviance`, whose terms stay small
// where those of the textbook form cancel (Loader, "Fast and accurate computation of binomial
// probabilities", 2000).
CUSK_HOST_DEVICE double factorial_excess(double k) {
  if (k < 2) return k;
  if (k < 19) {
    double factorial = 1;
    for (int i = 2; i <= static_cast<int>(k); ++i) factorial *= i;
    return std::log(factorial) - k * std::log(k) + k;
  }
  const double r = 1 / (k * k);
  return std::log(two_pi * k) / 2 + (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r / 1680))) / k;
}

// k log(k / mean) - (k - mean), where `gap` is k - mean.
CUSK_HOST_DEVICE double deviance(double k, double mean, double gap) {
  return k == 0 ? mean : k * std::log1p(gap / mean) - gap;
}

// Walks up the distribution function, where P(k + 1) / P(k) = (rate - slope k) / (k + 1).
struct Inversion {
  double chance_of_zero;
  double rate;
  double slope;
  double most;

  CUSK_HOST_DEVICE int64_t operator()(PrivateBlocks& blocks) const {
    // Rounding can leave the sum of the chances below u, and then it starts again.
    while (true) {
      double u = unit(blocks.next().first);
      double chance = chance_of_zero;
      for (int count = 0; chance > 0 && count <= most; ++count) {
        if (u < chance) return count;
        u -= chance;
        chance *= (rate - slope * count) / (count + 1);
      }
    }
  }
};

// Hörmann, "The transformed rejection method for generating Poisson random variables" and "The
// generation of binomial random variates", 1993: PTRS and BTRS, in the papers' letters.
template <class Chances>
struct TransformedRejection {
  Chances chances;
  double a;
  double b;
  double whole;  // The hat's centre is whole + fraction: their sum would lose the fraction.
  double fraction;
  double v_r;
  double alpha;
  double most;

  CUSK_HOST_DEVICE int64_t operator()(PrivateBlocks& blocks) const {
    while (true) {
      const Block block = blocks.next();
      const double u = open_unit(block.first) - 0.5;
      const double v = open_unit(block.second);
      const double us = 0.5 - std::fabs(u);
      const double k = whole + std::floor((2 * a / us + b) * u + fraction);
      if (k < 0 || k > most) continue;
      if ((us >= 0.07 && v <= v_r) || std::log(v * alpha / (a / (us * us) + b)) <= chances.log(k)) {
        return static_cast<int64_t>(k);
      }
    }
  }
};

struct PoissonChances {
  double mean;
  CUSK_HOST_DEVICE double log(double k) const {
    return -factorial_excess(k) - deviance(k, mean, k - mean);
  }
};

// Less `offset`, which makes them relative to the mode's.
struct BinomialChances {
  double n;
  double mean;
  double offset = 0;
  CUSK_HOST_DEVICE double log(double k) const {
    return -factorial_excess(k) - factorial_excess(n - k) - deviance(k, mean, k - mean) -
           deviance(n - k, n - mean, mean - k) - offset;
  }
};

// Counts failures instead where they are the rarer.
template <class Sampler>
struct Binomial {
  Sampler rarer;
  int64_t n;
  bool flipped;
  CUSK_HOST_DEVICE int64_t operator()(PrivateBlocks& blocks) const {
    const int64_t count = rarer(blocks);
    return flipped ? n - count : count;
  }
};

}  // namespace

void draw(State& state, const UntypedArray& out, const random::IntegersOptions& options) {
  const IntegerInterval interval = interval_of(options, out.dtype);
  const Philox philox(state);
  with_item_type(out.dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      fill_with<T>(state, out, Integers<T>{philox, Below(philox, interval.count), interval.low});
    }
  });
}

void draw(State& state, const UntypedArray& out, const random::PoissonOptions& options) {
  const double mean = from_zero_to(largest_count, "lam", options.lam);
  const double most = 2 * largest_count;
  if (mean < least_mean_for_rejection) {
    return fill_with<int64_t>(state, out, Inversion{std::exp(-mean), mean, 0, most});
  }
  const double b = 0.931 + 2.53 * std::sqrt(mean);
  fill_with<int64_t>(
      state, out,
      TransformedRejection<PoissonChances>{.chances = {mean},
                                           .a = -0.059 + 0.02483 * b,
                                           .b = b,
                                           .whole = std::floor(mean),
                                           .fraction = mean - std::floor(mean) + 0.43,
                                           .v_r = 0.9277 - 3.6224 / (b - 2),
                                           .alpha = 1.1239 + 1.1328 / (b - 3.4),
                                           .most = most});
}

void draw(State& state, const UntypedArray& out, const random::BinomialOptions& options) {
  const double n = from_zero_to(largest_count, "n", options.n);
  const bool flipped = from_zero_to(1, "p", options.p) > 0.5;
  const double p = flipped ? 1 - *options.p : *options.p;
  const double mean = n * p;
  const auto fill_by = [&]<class Sampler>(const Sampler& sampler) {
    fill_with<int64_t>(state, out, Binomial<Sampler>{sampler, *options.n, flipped});
  };
  if (mean < least_mean_for_rejection) {
    return fill_by(Inversion{std::exp(n * std::log1p(-p)), mean / (1 - p), p / (1 - p), n});
  }
  BinomialChances chances{n, mean};
  chances.offset = chances.log(std::floor((n + 1) * p));
  const double deviation = std::sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * deviation;
  fill_by(TransformedRejection<BinomialChances>{.chances = chances,
                                                .a = -0.0873 + 0.0248 * b + 0.01 * p,
                                                .b = b,
                                                .whole = std::floor(mean),
                                                .fraction = mean - std::floor(mean) + 0.5,
                                                .v_r = 0.92 - 4.2 / b,
                                                .alpha = (2.83 + 5.1 / b) * deviation,
                                                .most = n});
}

}  // namespace cusk::detail::draws
