#include <algorithm>
#include <map>

#include <reference/random.hpp>

#include <cusk/random.hpp>

#include "support/allocators.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;
using random::Generator;
using reference::Integers;
using std::int64_t;

Integers first(Integers values, int64_t count) {
  values.resize(count);
  return values;
}

// Within four and a half standard deviations.
void expect_shares(const std::map<Integers, int>& counts, int draws,
                   const std::map<Integers, double>& chances) {
  ASSERT_EQ(counts.size(), chances.size());
  for (const auto& [outcome, chance] : chances) {
    EXPECT_NEAR(counts.at(outcome), draws * chance, 4.5 * std::sqrt(draws * chance * (1 - chance)));
  }
}

TEST(Sampling, IndicesAreTheReferences) {
  Generator rng(21);
  reference::Draws draws(21);
  for (const int n : {0, 1, 2, 10'007}) {
    EXPECT_EQ(rng.permutation(n).to_vector(), draws.permutation(n));
  }
  for (const int64_t i : rng.choice(13, {5, 7}).to_vector()) EXPECT_EQ(i, draws.below(13));
  for (const auto& [n, count] : {std::pair<int64_t, int64_t>{9, 9},
                                 {799, 100},
                                 {800, 100},
                                 {80'000, 9'000},
                                 {int64_t{1} << 60, 5}}) {
    EXPECT_EQ(rng.choice(n, count, {.replace = false}).to_vector(),
              draws.without_replacement(n, count));
  }
  std::vector<double> weights(5000);
  for (int i = 0; i < 5000; ++i) weights[i] = i * i % 7;
  const auto p = asarray(weights);
  EXPECT_EQ(rng.choice(5000, 4000, {.replace = false, .p = p}).to_vector(),
            first(draws.weighted_order(weights), 4000));
  for (const int64_t i : rng.choice(5000, 999, {.p = p}).to_vector()) {
    ASSERT_EQ(i, draws.weighted(weights));
  }
  EXPECT_EQ(rng.state().position, draws.position());
}

TEST(Sampling, WeightsOfAnySizeGiveTheirShares) {
  constexpr int draws = 1'000'000;
  for (const double unit : {0.125, 4e307, 5e-324}) {
    const auto p = asarray({0.0, 4 * unit, 0.0, unit, 3 * unit, 0.0})(slice(none, none, -1));
    std::map<Integers, int> counts;
    for (const int64_t i : Generator(22).choice(6, draws, {.p = p}).to_vector()) ++counts[{i}];
    expect_shares(counts, draws, {{{1}, 0.375}, {{2}, 0.125}, {{4}, 0.5}});
    Integers all = Generator(22).choice(6, 3, {.replace = false, .p = p}).to_vector();
    std::ranges::sort(all);
    EXPECT_EQ(all, (Integers{1, 2, 4}));
  }
}

TEST(Sampling, OrdersComeWithTheirChances) {
  constexpr int draws = 6000;
  Generator rng(23);
  const auto p = asarray({0.5, 0.3, 0.2});
  std::map<Integers, int> plain;
  std::map<Integers, int> weighted;
  for (int i = 0; i < draws; ++i) {
    ++plain[rng.permutation(3).to_vector()];
    ++weighted[rng.choice(3, 3, {.replace = false, .p = p}).to_vector()];
  }
  std::map<Integers, double> even;
  std::map<Integers, double> uneven;
  const std::vector<double> w = p.to_vector();
  for (Integers order{0, 1, 2}; even.size() < 6; std::ranges::next_permutation(order)) {
    even[order] = 1.0 / 6;
    uneven[order] = w[order[0]] * w[order[1]] / (1 - w[order[0]]);
  }
  expect_shares(plain, draws, even);
  expect_shares(weighted, draws, uneven);
}

template <class T>
void check_slices() {
  std::vector<T> values(24);
  for (int i = 0; i < 24; ++i) values[i] = static_cast<T>(static_cast<std::int8_t>(i));
  const auto a = asarray(values).reshape({3, 4, 2}).transpose();
  const Integers order = reference::Draws(24).permutation(4);
  const auto permuted = Generator(24).permutation(a, {.axis = 1});
  const auto shuffled = a.transpose().copy().transpose();
  Generator(24).shuffle(shuffled, {.axis = -2});
  EXPECT_EQ(shuffled.to_vector(), permuted.to_vector());
  const auto chosen = Generator(24).choice(a, {2, 2}, {.replace = false, .axis = 1});
  ASSERT_EQ(chosen.shape(), Shape(2, 2, 2, 3));
  for (int i = 0; i < 4; ++i) {
    EXPECT_EQ(permuted(slice(), i).to_vector(), a(slice(), order[i]).to_vector());
    EXPECT_EQ(chosen(slice(), i / 2, i % 2).to_vector(), a(slice(), order[i]).to_vector());
  }
  EXPECT_EQ(Generator(24).choice(a, {}).to_vector(), a(reference::Draws(24).below(2)).to_vector());
}

TEST(Sampling, SlicesOfAnyTypeMoveWhole) {
  check_slices<std::int8_t>();
  check_slices<float>();
  check_slices<std::complex<double>>();
}

TEST(Sampling, FillsViews) {
  const auto out = full<int64_t>({5, 2}, -1);
  Generator(25).permutation(5, out(slice(), 1));
  EXPECT_EQ(out(slice(), 1).to_vector(), reference::Draws(25).permutation(5));
  EXPECT_EQ(out(slice(), 0).to_vector(), Integers(5, -1));
  Generator(25).choice(7, out.transpose());
  EXPECT_EQ(out.transpose().to_vector(), Generator(25).choice(7, 10).to_vector());
  Generator(25).choice(asarray<int64_t>({8, 8}), out(0));
  EXPECT_EQ(out(0).to_vector(), Integers(2, 8));
  EXPECT_EQ(Generator(25).choice(0, {0, 3}).shape(), Shape(0, 3));
}

TEST(Sampling, BadArgumentsAreNamedAndDrawNothing) {
  Generator rng(26);
  const auto with = [](std::initializer_list<double> p) {
    return random::ChoiceOptions{.replace = false, .p = asarray(p)};
  };
  EXPECT_ERROR(ValueError, "p[1] is -0.5", rng.choice(3, 1, with({1, -0.5, -1})));
  EXPECT_ERROR(ValueError, "p[0] is nan", rng.choice(1, 1, with({support::not_a_number})));
  EXPECT_ERROR(ValueError, "p sum to zero", rng.choice(2, 1, with({0, 0})));
  EXPECT_ERROR(ValueError, "1 items whose weight p", rng.choice(2, 2, with({0, 1})));
  EXPECT_ERROR(ShapeError, "p has shape (2,), but there are 3", rng.choice(3, 1, with({1, 1})));
  EXPECT_ERROR(ValueError, "4 samples with replace = false",
               rng.choice(3, {2, 2}, {.replace = false}));
  EXPECT_ERROR(ValueError, "there are 0 items", rng.choice(empty<double>(0), 1));
  EXPECT_ERROR(ValueError, "n is -1", rng.choice(-1, 1));
  EXPECT_ERROR(ValueError, "n is -2", rng.permutation(-2));
  EXPECT_ERROR(IndexError, "axis 1", rng.shuffle(ones<double>(3), {.axis = 1}));
  EXPECT_ERROR(ShapeError, "out has shape (4,)", rng.permutation(3, empty<int64_t>(4)));
  EXPECT_ERROR(ShapeError, "out has shape (5, 3)",
               rng.choice(ones<double>({4, 2}), empty<double>({5, 3})));
  EXPECT_ERROR(ValueError, "broadcast view", rng.shuffle(ones<double>(1).broadcast_to(3)));
  EXPECT_EQ(rng.state().position, 0);
}

TEST(Sampling, AFailedAllocationLosesNothing) {
  const auto x = asarray<int64_t>({0, 1, 2, 3, 4});
  Generator rng(27);
  support::AllocatorProbe probe;
  int failures = 0;
  for (; rng.state().position == 0; ++failures) {
    EXPECT_EQ(x.to_vector(), (Integers{0, 1, 2, 3, 4}));
    probe.fail_after(failures);
    try {
      rng.shuffle(x);
    } catch (const OutOfMemoryError&) {
      EXPECT_EQ(probe.live_blocks(), 0);
    }
  }
  EXPECT_GT(failures, 3);
  EXPECT_EQ(x.to_vector(), reference::Draws(27).permutation(5));
}

}  // namespace
