#include <algorithm>
#include <functional>
#include <set>

#include <reference/random.hpp>

#include <cusk/random.hpp>

#include "support/checks.hpp"

namespace {

using namespace cusk;
using random::Generator;
using reference::Draws;
using Values = std::vector<double>;

struct Distribution {
  std::string name;
  Values parameters;
  /// Fills a view of a new array, which has the given step.
  std::function<Values(Generator&, const Shape&, int step, const Values&)> draw;
  std::function<double(Draws&, const Values&)> expected;
  std::function<double(double, const Values&)> cdf;
  bool continuous = true;
};

std::ostream& operator<<(std::ostream& out, const Distribution& distribution) {
  return out << distribution.name << testing::PrintToString(distribution.parameters);
}

// A step of zero stands for the form that takes a shape.
template <class T, class Call>
auto through(Call call) {
  return [call](Generator& rng, const Shape& shape, int step, const Values& p) {
    Array<T> out;
    if (step == 0) {
      out = call(rng, shape, p);
    } else {
      out = empty<T>({shape[0] * std::abs(step)})(slice(none, none, step));
      call(rng, out, p);
    }
    const auto values = out.to_vector();
    return Values(values.begin(), values.end());
  };
}

#define CALL(T, name, ...)                                                           \
  through<T>([](Generator& rng, const auto& out, [[maybe_unused]] const Values& p) { \
    return rng.name(out __VA_OPT__(, {__VA_ARGS__}));                                \
  })
#define DRAW(...) [](Draws& d, [[maybe_unused]] const Values& p) { return __VA_ARGS__; }
#define CDF(...) [](double x, [[maybe_unused]] const Values& p) { return __VA_ARGS__; }

std::vector<Distribution> distributions() {
  using namespace reference;
  using std::int64_t;
  const std::vector<std::pair<std::vector<Values>, Distribution>> families{
      {{{}}, {"random", {}, CALL(double, random), DRAW(d.uniform()), CDF(x)}},
      {{{-2, 3}},
       {"uniform",
        {},
        CALL(double, uniform, .low = p[0], .high = p[1]),
        DRAW(std::fma(p[1] - p[0], d.uniform(), p[0])),
        CDF((x - p[0]) / (p[1] - p[0]))}},
      {{{50}},
       {"integers",
        {},
        CALL(int64_t, integers, .low = 0, .high = std::lround(p[0])),
        DRAW(static_cast<double>(d.below(std::lround(p[0])))),
        CDF((x + 1) / p[0]),
        false}},
      {{{}},
       {"standard_normal",
        {},
        CALL(double, standard_normal),
        DRAW(d.normal()),
        CDF(normal_cdf(x))}},
      {{{1.5, 2}},
       {"normal",
        {},
        CALL(double, normal, .loc = p[0], .scale = p[1]),
        DRAW(p[0] + p[1] * d.normal()),
        CDF(normal_cdf((x - p[0]) / p[1]))}},
      {{{0.5, 0.7}},
       {"lognormal",
        {},
        CALL(double, lognormal, .mean = p[0], .sigma = p[1]),
        DRAW(std::exp(p[0] + p[1] * d.normal())),
        CDF(normal_cdf((std::log(x) - p[0]) / p[1]))}},
      {{{3}},
       {"exponential",
        {},
        CALL(double, exponential, .scale = p[0]),
        DRAW(p[0] * d.exponential()),
        CDF(gamma_cdf(1, x / p[0]))}},
      {{{0.6, 2}, {1, 1}, {7.5, 0.3}},
       {"gamma",
        {},
        CALL(double, gamma, .shape = p[0], .scale = p[1]),
        DRAW(p[1] * d.gamma(p[0])),
        CDF(gamma_cdf(p[0], x / p[1]))}},
      {{{0.5, 0.7}, {0.8, 3}, {2, 5}},
       {"beta",
        {},
        CALL(double, beta, .a = p[0], .b = p[1]),
        DRAW(d.beta(p[0], p[1])),
        CDF(beta_cdf(p[0], p[1], x))}},
      {{{1}, {6}},
       {"chisquare",
        {},
        CALL(double, chisquare, .df = p[0]),
        DRAW(2 * d.gamma(p[0] / 2)),
        CDF(gamma_cdf(p[0] / 2, x / 2))}},
      {{{1}, {2.2}},
       {"standard_t",
        {},
        CALL(double, standard_t, .df = p[0]),
        DRAW(d.student_t(p[0])),
        CDF(student_t_cdf(p[0], x))}},
      {{{0.7}, {9.9}, {10}, {345.6}},
       {"poisson",
        {},
        CALL(int64_t, poisson, .lam = p[0]),
        DRAW(d.poisson(p[0])),
        CDF(poisson_cdf(p[0], x)),
        false}},
      {{{50, 0.1}, {50, 0.9}, {50, 0.2}, {1000, 0.63}},
       {"binomial",
        {},
        CALL(int64_t, binomial, .n = std::lround(p[0]), .p = p[1]),
        DRAW(d.binomial(p[0], p[1])),
        CDF(binomial_cdf(p[0], p[1], x)),
        false}}};
  std::vector<Distribution> all;
  for (const auto& [choices, family] : families) {
    for (const Values& parameters : choices) all.emplace_back(family).parameters = parameters;
  }
  return all;
}

// Pearson's test, on bins that hold the values up to each edge.
class Histogram {
 public:
  Histogram(const Values& sample, Values edges)
      : edges_(std::move(edges)), size_(static_cast<double>(sample.size())) {
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    counts_.resize(edges_.size() + 1);
    for (const double x : sample) ++counts_[std::ranges::lower_bound(edges_, x) - edges_.begin()];
  }

  /// The statistic as a standard normal deviate, by Wilson and Hilferty's cube root.
  double misfit(const std::function<double(double)>& cdf) const {
    double chi_square = 0;
    double below = 0;
    for (std::size_t bin = 0; bin < counts_.size(); ++bin) {
      const double up_to = bin < edges_.size() ? std::clamp(cdf(edges_[bin]), 0.0, 1.0) : 1;
      const double expected = size_ * (up_to - std::exchange(below, up_to));
      if (counts_[bin] != expected) chi_square += std::pow(counts_[bin] - expected, 2) / expected;
    }
    const auto df = static_cast<double>(edges_.size());
    return (std::cbrt(chi_square / df) - 1 + 2 / (9 * df)) / std::sqrt(2 / (9 * df));
  }

 private:
  Values edges_;
  Values counts_;
  double size_;
};

constexpr double rejected = 4;  // One true distribution in 30,000 would exceed it.

// Quantiles of another sample, closer together in the tails.
Values edges_from(Values pilot) {
  std::ranges::sort(pilot);
  Values edges;
  for (int i = 1; i < 32; ++i) {
    const double share = std::pow(std::sin(i * std::acos(0.0) / 32), 2);
    edges.push_back(pilot[std::lround(share * static_cast<double>(pilot.size()))]);
  }
  return edges;
}

class Distributions : public testing::TestWithParam<Distribution> {
 protected:
  static Values draw(Generator& rng, const Shape& shape, int step = 0) {
    return GetParam().draw(rng, shape, step, GetParam().parameters);
  }
};
INSTANTIATE_TEST_SUITE_P(Each, Distributions, testing::ValuesIn(distributions()));

TEST_P(Distributions, MatchTheReferenceValueByValue) {
  Generator rng(11);
  Draws draws(11, 0, 3);
  for (const double found : draw(rng.advance(3), 20'000)) {
    const double expected = GetParam().expected(draws, GetParam().parameters);
    // A normal variate's error is absolute, and 1 + x / 3 in the gamma sampler may cancel.
    ASSERT_NEAR(found, expected, GetParam().continuous ? 1e-13 * (1 + std::abs(expected)) : 0);
  }
}

TEST_P(Distributions, FitTheirLawAndNotOneThatIsTwoPercentOff) {
  Generator rng(12);
  const Values edges = edges_from(draw(rng, 20'000));
  const Histogram histogram(draw(rng, 3'000'000), edges);
  const auto misfit = [&](const Values& parameters, double stretch = 1) {
    return histogram.misfit([&](double x) { return GetParam().cdf(x / stretch, parameters); });
  };
  EXPECT_LT(misfit(GetParam().parameters), rejected);
  if (GetParam().continuous) {
    EXPECT_GT(misfit(GetParam().parameters, 1.02), rejected);
  }
  for (std::size_t i = 0; i < GetParam().parameters.size(); ++i) {
    Values wrong = GetParam().parameters;
    wrong[i] *= 1.02;
    EXPECT_GT(misfit(wrong), rejected) << "parameter " << i;
  }
}

TEST_P(Distributions, DependOnNeitherShapeNorViewNorCalls) {
  Generator rng(13);
  Generator in_parts = rng;
  const Values whole = draw(rng, {3, 5, 7});
  Values parts;
  for (const auto& [count, step] : {std::pair{1, 0}, {2, 1}, {31, -1}, {0, 0}, {50, 3}, {21, 0}}) {
    std::ranges::copy(draw(in_parts, count, step), std::back_inserter(parts));
  }
  EXPECT_EQ(parts, whole);
}

TEST_P(Distributions, SingleDrawsDifferAndASeedReplaysThem) {
  for (Generator rng : {Generator(14), Generator()}) {
    auto again = Generator::from_state(rng.state());
    Values singles(1000);
    std::ranges::generate(singles, [&] { return draw(rng, {})[0]; });
    EXPECT_EQ(draw(again, 1000), singles);
    EXPECT_GE(std::set(singles.begin(), singles.end()).size(), GetParam().continuous ? 1000 : 2);
  }
}

TEST(Distribution, FloatsAreTheRoundedDoubles) {
  const auto check = [](const auto& call) {
    Generator narrow(2);
    Generator wide(2);
    const auto floats = empty<float>(99);
    const auto doubles = empty<double>(99);
    call(narrow, floats);
    call(wide, doubles);
    const Values exact = doubles.to_vector();
    EXPECT_EQ(floats.to_vector(), std::vector<float>(exact.begin(), exact.end()));
  };
  check([](Generator& rng, const auto& out) { rng.normal(out, {.loc = 1, .scale = 2}); });
  check([](Generator& rng, const auto& out) { rng.lognormal(out); });
  check([](Generator& rng, const auto& out) { rng.exponential(out); });
  check([](Generator& rng, const auto& out) { rng.gamma(out, {.shape = 3}); });
  check([](Generator& rng, const auto& out) { rng.beta(out, {.a = 2, .b = 3}); });
  check([](Generator& rng, const auto& out) { rng.standard_t(out, {.df = 3}); });
}

// The textbook's acceptance tests have no correct digit left here.
TEST(Distribution, HugeParametersGiveANormalLaw) {
  Generator rng(3);
  const auto check = [](const auto& array, double mean, double variance) {
    Values standard;
    for (const auto x : array.to_vector()) {
      standard.push_back((static_cast<double>(x) - mean) / std::sqrt(variance));
    }
    const Histogram histogram(standard, {-3.5, -3, -2.5, -2, -1, -0.5, 0, 0.5, 1, 2, 2.5, 3, 3.5});
    EXPECT_LT(histogram.misfit(reference::normal_cdf), rejected) << mean;
  };
  check(rng.poisson(500'000, {.lam = 1e15}), 1e15, 1e15);
  check(rng.binomial(500'000, {.n = 1'000'000'000'000'000, .p = 0.3}), 3e14, 2.1e14);
  check(rng.gamma(500'000, {.shape = 1e18}), 1e18, 1e18);
  check(rng.standard_t(500'000, {.df = 1e300}), 0, 1);
}

TEST(Distribution, DegenerateParametersGiveTheirLimits) {
  Generator rng(4);
  const auto always = [](const auto& array, auto value) {
    return std::ranges::count(array.to_vector(), value) == array.size();
  };
  EXPECT_TRUE(always(rng.normal(99, {.loc = 2, .scale = 0}), 2));
  EXPECT_TRUE(always(rng.gamma(99, {.shape = 0}), 0));
  EXPECT_TRUE(always(rng.poisson(99, {.lam = 0}), 0));
  EXPECT_TRUE(always(rng.binomial(99, {.n = 0, .p = 0.5}), 0));
  EXPECT_TRUE(always(rng.binomial(99, {.n = 7, .p = 0}), 0));
  EXPECT_TRUE(always(rng.binomial(99, {.n = 7, .p = 1}), 7));
  for (const double tiny : {1e-12, 1e-310}) {
    const Values ends = rng.beta(40'000, {.a = tiny, .b = 3 * tiny}).to_vector();
    EXPECT_EQ(std::ranges::count(ends, 0) + std::ranges::count(ends, 1), 40'000);
    EXPECT_NEAR(static_cast<double>(std::ranges::count(ends, 1)), 10'000, 400);
  }
}

}  // namespace
