// The quick form of the random trials. `cusk-accuracy KIND --rows ROWS --first SEED --count 1`
// repeats one.

#include <gtest/gtest.h>

#include "accuracy/trial.hpp"

namespace {

void expect_right(accuracy::Trial (*attempt)(std::uint64_t, std::int64_t), std::uint64_t count,
                  std::int64_t most_rows) {
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const accuracy::Trial trial = attempt(seed, most_rows);
    EXPECT_FALSE(trial.is_wrong()) << "seed " << seed << ": " << trial.description;
    EXPECT_FALSE(trial.is_missed()) << "seed " << seed << ": " << trial.description;
  }
}

void expect_eigenvalues(std::initializer_list<std::uint64_t> seeds, std::int64_t most_rows) {
  for (const std::uint64_t seed : seeds) {
    const accuracy::Trial trial = accuracy::try_eigenvalues(seed, most_rows);
    EXPECT_TRUE(trial.converged && !trial.is_wrong()) << seed << ": " << trial.description;
  }
}

TEST(Property, SolutionsAreRightOrNotConverged) {
  expect_right(accuracy::try_linear_system, 80, 5000);
}

TEST(Property, FitsAreRightOrNotConverged) { expect_right(accuracy::try_least_squares, 80, 1000); }

TEST(Property, EigenvaluesAreRightOrNotConverged) {
  expect_right(accuracy::try_eigenvalues, 60, 400);
}

// Each has a mode so slow that the preconditioned residual hides it.
TEST(Property, SlowModesDoNotPassUnseen) {
  for (const std::uint64_t seed :
       {3461, 3909, 3981, 4855, 100521, 101962, 202141, 203103, 206447}) {
    const accuracy::Trial trial = accuracy::try_linear_system(seed, 700);
    EXPECT_FALSE(trial.is_wrong()) << trial.description;
  }
}

// Saddle points with parts that hang on weak links, or with jumps near the precision.
TEST(Property, SlowModesDoNotPassUnseenUnderASchurComplement) {
  for (const std::uint64_t seed : {7335, 7808, 8785}) {
    const accuracy::Trial trial = accuracy::try_linear_system(seed, 4500);
    EXPECT_FALSE(trial.is_wrong()) << trial.description;
  }
}

// A system a little short of singular, and a fit whose few heavy rows look dependent.
TEST(Property, NearlySingularProblemsAreSolved) {
  for (const accuracy::Trial& trial :
       {accuracy::try_linear_system(101130, 700), accuracy::try_least_squares(100146, 1500)}) {
    EXPECT_TRUE(trial.converged && !trial.is_wrong()) << trial.description;
  }
}

TEST(Property, AnUnknownNearZeroDoesNotMakeASystemLookSingular) {
  const accuracy::Trial trial = accuracy::try_linear_system(9034, 4500);
  EXPECT_TRUE(trial.converged && !trial.is_wrong()) << trial.description;
}

// Beyond the quick forms' seeds: a smoothly graded conductivity, two drifts that spoil the vectors.
TEST(Property, HoldsOnRareProblems) {
  EXPECT_FALSE(accuracy::try_linear_system(117, 50'000).is_wrong());
  expect_eigenvalues({429, 432}, 1500);
}

TEST(Property, ANonsymmetricValueFarBelowSigmaKeepsItsDigits) { expect_eigenvalues({201128}, 400); }

// The drift spans 2^7000, so inverse iteration overflows.
TEST(Property, AVectorConvergesWhereADriftIsFarOutOfRange) { expect_eigenvalues({75}, 50'000); }

// Its LU factors fill one of SuperLU's arrays to the last element.
TEST(Property, HoldsWhereFactorsOutgrowTheirReserve) {
  EXPECT_TRUE(accuracy::try_eigenvalues(201199, 400).converged);
}

// A value far below sigma, and a consistent mass whose rounding outweighs that of A.
TEST(Property, HoldsOnRareMasses) { expect_eigenvalues({200842, 200979}, 500); }

TEST(Property, VectorsConvergeWhereSigmaDwarfsTheirValues) {
  expect_eigenvalues({202500, 300688, 300902, 400774, 401264, 500038}, 400);
}

TEST(Property, VectorsArePolishedWhereTheirResidualsStall) {
  expect_eigenvalues({500330, 501816, 502782}, 400);
}

TEST(Property, TheShiftMovesUpToACrowdThatHasConverged) { expect_eigenvalues({601732}, 400); }

TEST(Property, OrdinaryEigenvaluesAreFoundBesideThoseOfPenaltyRows) {
  expect_eigenvalues({201714, 300032, 300262, 301784, 301932}, 400);
}

}  // namespace
