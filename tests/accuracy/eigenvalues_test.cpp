#include <gtest/gtest.h>

#include "accuracy/trial.hpp"

namespace {

TEST(Accuracy, EigenvaluesAreRightOrNotConverged) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const accuracy::Trial trial = accuracy::try_eigenvalues(seed, 400);
    EXPECT_FALSE(trial.is_wrong()) << "seed " << seed << ": " << trial.description;
    EXPECT_FALSE(trial.is_missed()) << "seed " << seed << ": " << trial.description;
  }
}

}  // namespace
