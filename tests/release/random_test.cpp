#include <cusk/random.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;
using release::holds;

// The draws of release 0.1.
TEST(Random, ASeedKeepsItsNumbers) {
  random::Generator rng(42);
  EXPECT_TRUE(holds(rng.random(2), {0.468586518339105, 0.340861549385179}));
  EXPECT_TRUE(holds(rng.uniform(1, {.low = 2, .high = 4}), {2.65412676240677}));
  EXPECT_TRUE(holds(rng.integers(3, {.low = 1, .high = 6, .endpoint = true}), {3, 4, 5}));
  EXPECT_TRUE(
      holds(rng.normal<double>(2, {.loc = 1, .scale = 2}), {2.72047866103181, 1.34417563490494}));
  EXPECT_TRUE(holds(rng.lognormal(1, {.mean = 0, .sigma = 1}), {0.409674514257489}));
  EXPECT_TRUE(holds(rng.exponential(1, {.scale = 2}), {2.89022268346862}));
  EXPECT_TRUE(holds(rng.gamma(1, {.shape = 2, .scale = 1}), {0.575151374792833}));
  EXPECT_TRUE(holds(rng.beta(1, {.a = 2, .b = 3}), {0.368215098473722}));
  EXPECT_TRUE(holds(rng.chisquare(1, {.df = 3}), {0.832115924651367}));
  EXPECT_TRUE(holds(rng.standard_t(1, {.df = 3}), {-1.18766917899879}));
  EXPECT_TRUE(holds(rng.poisson(2, {.lam = 50}), {46, 54}));
  EXPECT_TRUE(holds(rng.binomial(2, {.n = 100, .p = 0.3}), {32, 30}));
  EXPECT_TRUE(holds(rng.choice(9, 3, {.replace = false}), {7, 6, 0}));
  EXPECT_TRUE(holds(rng.permutation(5), {0, 4, 3, 2, 1}));
  EXPECT_TRUE(holds(rng.spawn(2)[1].random(1), {0.13550817816152}));
}

TEST(Random, AStateResumes) {
  const Array<double> whole = random::Generator(42).random(4);
  const random::State state{.seed = 42, .stream = 0, .position = 3, .spawned = 0};
  EXPECT_EQ(random::Generator(42).advance(3).state(), state);
  const Array<double> last = empty(1);
  random::Generator::from_state(state).random(last);
  EXPECT_EQ(last.item(), whole(3).item());
}

}  // namespace
