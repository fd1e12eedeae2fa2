#include "sparse/graph_checks.hpp"

namespace {

using namespace cusk;
using namespace support;

TEST(Graphs, MatchTheReference) {
  Random random;
  for (const Matrix& a :
       {scattered(20'000, 20'000, 11'000, random), scattered(150, 150, 90'000, random),
        arrow(9000, random), tridiagonal(30'000), scattered(4, 4, 0, random), tridiagonal(0)}) {
    SCOPED_TRACE(a.rows);
    expect_right_graph_routines(to_device<float>(a));
    expect_right_graph_routines(to_device<Complex, int64_t>(a));
  }
}

TEST(Graphs, ColorsAreTheSameOnEveryDevice) {
  const auto a = sparse::gallery::fem15(20);
  EXPECT_EQ(greedy_coloring(a).labels.to_vector(),
            greedy_coloring(a.to(Device::cpu())).labels.to_vector());
}

TEST(Graphs, CuthillMcKeeRecoversAShuffledBand) {
  const auto band_after_ordering = [](const Csr<double>& a) {
    Indices order(a.shape(0));
    for (int64_t i = 0; i < a.shape(0); ++i) order[i] = (i * 7919 + 450) % a.shape(0);
    const auto shuffled = permute(a, asarray(order));
    EXPECT_GT(reference::bandwidth(to_reference(shuffled)), 500);
    return reference::bandwidth(to_reference(permute(shuffled, reverse_cuthill_mckee(shuffled))));
  };
  EXPECT_EQ(band_after_ordering(to_device<double>(tridiagonal(900))), 1);
  EXPECT_EQ(band_after_ordering(sparse::gallery::poisson5(30)), 30);
}

TEST(Graphs, NeedASquareMatrix) {
  const auto a = sparse::eye(2, 3);
  EXPECT_ERROR(ShapeError, "connected_components needs a square", connected_components(a));
  EXPECT_ERROR(ShapeError, "square", greedy_coloring(a));
  EXPECT_ERROR(ShapeError, "square", reverse_cuthill_mckee(a));
}

TEST(Graphs, ColorCliquesAndNearCliques) {
  EXPECT_EQ(greedy_coloring(Csr<float>::from_dense(ones<float>({1500, 1500}))).count, 1500);
  Random random;
  expect_right_graph_routines(to_device<double>(scattered(300, 300, 100'000, random)));
}

}  // namespace
