#include <algorithm>
#include <set>

#include <reference/random.hpp>

#include <cusk/random.hpp>

#include "support/checks.hpp"

namespace {

using namespace cusk;
using random::Generator;
using std::uint64_t;

constexpr random::IntegersOptions all_bits{.high = UINT64_MAX, .endpoint = true};

TEST(Philox, GivesThePublishedVectors) {
  using reference::philox;
  using reference::Words;
  EXPECT_EQ(philox({0, 0, 0, 0}, {0, 0}), (Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}),
            (Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}),
            (Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
  EXPECT_EQ(Generator(0).integers<uint64_t>(2, all_bits).to_vector(),
            (std::vector<uint64_t>{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}));
}

TEST(Generator, UniformDrawsAreTheReferencesBits) {
  // The position crosses a carry into the counter's second word.
  const random::State state{0x299f31d0a4093822, 0x03707344, (uint64_t{1} << 33) - 7, 0};
  auto rng = Generator::from_state(state);
  reference::Draws draws(state.seed, 0x03707344, state.position);
  for (const uint64_t word : rng.integers<uint64_t>(20'001, all_bits).to_vector()) {
    ASSERT_EQ(word, draws.word());
  }
  for (const double u : rng.random(999).to_vector()) ASSERT_EQ(u, draws.uniform());
  for (const float u : rng.random<float>(999).to_vector()) ASSERT_EQ(u, draws.uniform(24));
  for (const double u : rng.uniform(999, {.low = -0.3, .high = 7}).to_vector()) {
    ASSERT_EQ(u, std::fma(7.3, draws.uniform(), -0.3));
  }
  EXPECT_EQ(rng.state().position, draws.position());
}

template <class T>
void check_integers(T low, T high) {
  Generator rng(5);
  reference::Draws draws(5);
  const uint64_t count = static_cast<uint64_t>(+high) - static_cast<uint64_t>(+low) + 1;
  for (const T value :
       rng.integers<T>(2001, {.low = low, .high = high, .endpoint = true}).to_vector()) {
    ASSERT_EQ(value, static_cast<T>(static_cast<uint64_t>(+low) + draws.below(count)));
  }
}

TEST(Generator, IntegersAreTheReferences) {
  check_integers(false, true);
  check_integers<std::int8_t>(-128, 127);
  check_integers<std::uint16_t>(7, 7);
  check_integers(-3, 1000);
  check_integers<std::int64_t>(INT64_MIN, INT64_MAX / 2);
  check_integers<uint64_t>(5, (uint64_t{1} << 63) + 9);
}

// Without rejection, multiples of three would be twice as likely as the rest.
TEST(Generator, IntegersAreUnbiased) {
  const auto values =
      Generator(1).integers<uint64_t>(90'000, {.high = uint64_t{3} << 62}).to_vector();
  const auto multiples = std::ranges::count_if(values, [](uint64_t v) { return v % 3 == 0; });
  EXPECT_NEAR(static_cast<double>(multiples), 30'000, 700);
}

TEST(Generator, RoundingNeverGivesTheUpperBound) {
  // A word that 32-bit scaling would round up to one.
  constexpr uint64_t position = 22063287;
  ASSERT_GE(reference::Draws(0, 0, position).word() >> 32, 0xffffff80U);
  EXPECT_EQ(Generator(0).advance(position).random<float>({}).item(), 0.99999994F);
  const auto coarse = Generator(0).uniform<float>(999, {.low = 16777214, .high = 16777216});
  EXPECT_EQ(std::ranges::max(coarse.to_vector()), 16777215);
  EXPECT_EQ(Generator(0).uniform({}, {.low = 2, .high = 2}).item(), 2);
}

TEST(Generator, HalfABillionFloatsStayBelowOne) {
  Generator rng(0);
  const auto block = empty<float>(1 << 24);
  for (int round = 0; round < 32; ++round) {
    rng.random(block);
    ASSERT_LE(std::ranges::max(block.to_vector()), 0.99999994F);
  }
}

TEST(Generator, TheStateResumesAndAdvanceSkips) {
  Generator rng(3);
  rng.poisson(7);
  rng.spawn(2);
  auto resumed = Generator::from_state(rng.state());
  EXPECT_EQ(resumed.state(), (random::State{.seed = 3, .position = 7, .spawned = 2}));
  const auto next = rng.gamma(9, {.shape = 2});
  EXPECT_EQ(resumed.gamma(9, {.shape = 2}).to_vector(), next.to_vector());
  EXPECT_EQ(Generator(3).advance(10).gamma(6, {.shape = 2}).to_vector(),
            next(slice(3, none)).to_vector());
}

TEST(Generator, ChildrenAreTheReferencesAndAllDiffer) {
  Generator parent(8);
  std::set<double> firsts{parent.random({}).item()};
  uint64_t number = 0;
  for (int call = 0; call < 2; ++call) {
    for (Generator& child : parent.spawn(10)) {
      const double first = child.random({}).item();
      EXPECT_EQ(first, reference::Draws(8).child(number++).uniform());
      firsts.insert({first, child.spawn(1)[0].random({}).item()});
    }
  }
  EXPECT_EQ(firsts.size(), 41);
  EXPECT_NE(Generator().state(), Generator().state());
}

TEST(Generator, FillingAContiguousArrayAllocatesNothing) {
  const auto out = empty<double>(1001);
  const std::size_t allocations = memory_stats().allocations;
  Generator rng(1);
  rng.random(out);
  rng.normal(out(slice(1, none)));
  EXPECT_EQ(memory_stats().allocations, allocations);
  EXPECT_EQ(rng.random({3, 0}).shape(), Shape(3, 0));
  EXPECT_EQ(rng.state().position, 2001);
}

TEST(Generator, ARecordedDrawThrows) {
  Generator rng(1);
  const auto out = ones<double>(4);
  const auto record = [](const auto& block) { Graph::record(block); };
  EXPECT_ERROR(ValueError, "every replay would repeat", record([&] { rng.normal(out); }));
  EXPECT_ERROR(ValueError, "every replay would repeat", record([&] { rng.shuffle(out); }));
  EXPECT_ERROR(ValueError, "every replay would repeat",
               record([&] { rng.choice(4, 2, {.replace = false, .p = out}); }));
  EXPECT_EQ(rng.state().position, 0);
}

TEST(Generator, BadArgumentsAreNamedAndDrawNothing) {
  Generator rng(1);
  EXPECT_ERROR(ValueError, "scale is -1", rng.normal(2, {.scale = -1}));
  EXPECT_ERROR(ValueError, "loc is nan", rng.normal(2, {.loc = support::not_a_number}));
  EXPECT_ERROR(ValueError, "sigma is -2", rng.lognormal(2, {.sigma = -2}));
  EXPECT_ERROR(ValueError, "scale is inf", rng.exponential(2, {.scale = support::infinity}));
  EXPECT_ERROR(ValueError, "shape has no default", rng.gamma(2, {.scale = 2}));
  EXPECT_ERROR(ValueError, "b is 0", rng.beta(2, {.a = 1, .b = 0}));
  EXPECT_ERROR(ValueError, "df is 0", rng.chisquare(2, {.df = 0}));
  EXPECT_ERROR(ValueError, "df is -1", rng.standard_t(2, {.df = -1}));
  EXPECT_ERROR(ValueError, "lam is 1e+16, but must be at most 1e+15",
               rng.poisson(2, {.lam = 1e16}));
  EXPECT_ERROR(ValueError, "n is -1", rng.binomial(2, {.n = -1, .p = 0.5}));
  EXPECT_ERROR(ValueError, "p is 1.5", rng.binomial(2, {.n = 1, .p = 1.5}));
  EXPECT_ERROR(ValueError, "low is 2, above high", rng.uniform(2, {.low = 2}));
  EXPECT_ERROR(OverflowError, "float32", rng.uniform<float>(2, {.low = -3e38, .high = 3e38}));
  EXPECT_ERROR(ValueError, "high has no default", rng.integers(2, {.low = 10}));
  EXPECT_ERROR(ValueError, "leaves no integer", rng.integers(2, {.low = 3, .high = 3}));
  EXPECT_ERROR(OverflowError, "high is 257", rng.integers<std::uint8_t>(2, {.high = 257}));
  EXPECT_ERROR(OverflowError, "low is -1", rng.integers<uint64_t>(2, {.low = -1, .high = 2}));
  EXPECT_ERROR(ValueError, "broadcast view", rng.random(ones<double>(1).broadcast_to(3)));
  EXPECT_ERROR(ValueError, "children is -1", rng.spawn(-1));
  EXPECT_ERROR(ValueError, "stream is", Generator::from_state({.stream = uint64_t{1} << 32}));
  EXPECT_EQ(rng.state(), Generator(1).state());
  EXPECT_ERROR(OverflowError, "end of the stream", rng.advance(UINT64_MAX - 1).random(2));
}

}  // namespace
