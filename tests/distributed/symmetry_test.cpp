#include "distributed/ranks.hpp"
#include "sparse/noisy.hpp"

namespace {

using namespace support;

TEST(Symmetry, IsJudgedAsOnOneRank) {
  on_groups([](const Group& group) {
    for (const auto& [name, matrix, is_symmetric] : symmetry_cases(6, epsilon<double>)) {
      const DistributedSystem<double> system(group, System<double>(matrix));
      const Report report = system.solve({.precond = Precond::none, .maxiter = 1});
      EXPECT_EQ(report.method != Method::gmres, is_symmetric) << name;
    }
  });
}

}  // namespace
