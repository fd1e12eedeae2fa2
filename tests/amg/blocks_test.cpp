// The stages that work on nodes, against the reference.

#include "multigrid/coarsening/blocks.hpp"

#include <reference/multigrid.hpp>

#include <cusk/internal/short_product.hpp>

#include "amg/elements.hpp"
#include "multigrid/coarsening/corners.hpp"
#include "multigrid/coarsening/least_energy.hpp"
#include "multigrid/coarsening/near_null.hpp"
#include "solver/accuracy/connectivity.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace amg = detail::amg;
namespace csr = detail::csr;

csr::Matrix untyped(const Matrix& a) { return to_device<double>(a).untyped(); }
Matrix with_values(const csr::Pattern& pattern, const detail::UntypedArray& values) {
  return to_reference(sparse::Csr<double>(csr::Matrix{pattern, values}));
}

Matrix random_blocks(int height, int width) {
  std::vector<Triplet> all;
  for (const Triplet& node : triplets_of(gallery("fem15", 4))) {
    for (int k = 0; k < height * width && node.row % 7 != 3; ++k) {
      all.push_back({node.row * height + k / width, node.column * width + k % width,
                     rough(std::ssize(all), 0)});
    }
  }
  return reference::from_triplets(int64_t{64} * height, int64_t{64} * width, all);
}

TEST(Blocks, ProductsAndTransposesMatchTheReference) {
  for (const auto [height, inner, width] : {std::array{3, 3, 6},
                                            {6, 3, 6},
                                            {6, 6, 6},
                                            {3, 3, 3},
                                            {2, 2, 3},
                                            {1, 1, 12},
                                            {12, 1, 12},
                                            {14, 14, 14}}) {
    const Matrix a = random_blocks(height, inner);
    const Matrix b = random_blocks(inner, width);
    const amg::BlockPattern of_a = amg::blocks_of(untyped(a), height, inner);
    const amg::BlockProduct product(of_a, amg::blocks_of(untyped(b), inner, width));
    EXPECT_TRUE(same_matrix(with_values(amg::scalar_pattern(product.pattern()),
                                        product.compute(untyped(a).data, untyped(b).data)),
                            reference::matmul(a, b), 1e-14));
    const csr::Matrix turned = amg::BlockTranspose(of_a).of(untyped(a).data);
    EXPECT_TRUE(same_matrix(with_values(turned, turned.data), reference::transpose(a)));
  }
}

TEST(Blocks, AShortProductTakesAFewLongRowsAmongMany) {
  constexpr int64_t rows = 110'000;
  std::vector<Triplet> of_a;
  std::vector<Triplet> of_p;
  for (int64_t i = 0; i < rows; ++i) {
    const int64_t length = i % 97 == 0 ? 150 : i % 13 == 0 ? 31 + i % 3 : 9;
    for (int64_t k = 0; k < length; ++k) of_a.push_back({i, (i + 3 * k) % rows, rough(i + k, 0)});
    of_p.push_back({i, i / 8, rough(i, 1)});
  }
  const Matrix a = reference::from_triplets(rows, rows, of_a);
  const Matrix p = reference::from_triplets(rows, rows / 8, of_p);
  const Matrix expected = reference::matmul(a, p);
  for (const bool may_draft : {false, true}) {
    const csr::Matrix product =
        csr::ShortProduct(untyped(a), untyped(p), may_draft).compute(untyped(a), untyped(p));
    EXPECT_TRUE(same_matrix(with_values(product, product.data), expected, 1e-14));
  }
}

struct Solid {
  Matrix matrix = gallery("elasticity", 6);
  csr::Matrix a = untyped(matrix);
  csr::Matrix nodes = amg::node_matrix(a, 3, nullptr);
  amg::Aggregates aggregates = amg::aggregate(nodes, amg::find_links(nodes, {0, 0.2}));
  Array<double> modes = linalg::rigid_body_modes(grid_points(6));
  amg::Tentative fit = amg::fit_vectors(a, {nodes, 3, 3}, aggregates, modes, 1);
  Matrix t = with_values(amg::scalar_pattern(fit.pattern), fit.values);

  double misfit(const Matrix& p) const {
    const Matrix again = reference::matmul(p, from_dense(6, to_reference(fit.coarse_vectors)));
    return reference::relative_error(reference::to_dense(again), to_reference(modes));
  }
};

TEST(Blocks, VectorsAreFittedOnEachAggregate) {
  const Solid solid;
  reference::Indices of_rows;
  for (const int32_t own : solid.aggregates.of_rows.to_vector()) {
    of_rows.insert(of_rows.end(), 3, own);
  }
  const Matrix vectors = from_dense(6, to_reference(solid.modes));
  EXPECT_TRUE(
      same_matrix(solid.t, reference::tentative_prolongator(solid.matrix, vectors, of_rows), 1e-4));
  EXPECT_LT(solid.misfit(solid.t), 1e-14);
}

TEST(Blocks, MinimizationLowersTheEnergyAndKeepsTheVectors) {
  const Solid solid;
  const amg::LevelMatrix fine{.a = solid.a,
                              .near_null = amg::NearNullSpace{solid.modes, 3},
                              .m = csr::diagonal(solid.a, 0)};
  const auto [p, r] =
      amg::least_energy_transfer(fine, nullptr, solid.nodes, nullptr, solid.aggregates, true)
          .interpolation->operators(fine);
  const auto energy = [&](const Matrix& columns) {
    const Matrix coarse =
        reference::matmul(reference::transpose(columns), reference::matmul(solid.matrix, columns));
    const Vector diagonal = reference::diagonal(coarse, 0);
    return std::accumulate(diagonal.begin(), diagonal.end(), Complex()).real();
  };
  EXPECT_LT(energy(with_values(p, p.data)), 0.7 * energy(solid.t));
  EXPECT_LT(solid.misfit(with_values(p, p.data)), 1e-10);
  EXPECT_TRUE(same_matrix(with_values(r, r.data), reference::transpose(with_values(p, p.data))));
}

TEST(Corners, CoordinatesMakeTheInterpolationExactForLinearFunctions) {
  const Mesh mesh({5, 4, 3}, 2);
  const csr::Matrix a = untyped(stiffness(mesh));
  ASSERT_TRUE(amg::has_middle_nodes(a, nullptr));
  EXPECT_FALSE(amg::has_middle_nodes(untyped(stiffness(Mesh({9, 9, 9}, 1))), nullptr));
  const amg::Parents parents = amg::find_corners(a, nullptr, mesh.coordinates());
  const csr::Matrix p = amg::interpolation_from(parents, a.columns(), nullptr).p;
  Vector fine;
  Vector coarse;
  for (const int32_t count : parents.counts.to_vector()) {
    const auto [x, y, z] = mesh.points[fine.size()];
    fine.emplace_back(1 + x - 2 * y + 3 * z);
    if (count == amg::Parents::coarse) coarse.push_back(fine.back());
  }
  EXPECT_LT(reference::relative_error(reference::multiply(with_values(p, p.data), coarse), fine),
            1e-14);
  EXPECT_LT(p.columns(), 1.4 * static_cast<double>(mesh.from_corners.columns));
}

TEST(WeakestLink, CountsOnlyLinksThatHoldSomething) {
  const auto weakest = [](const Matrix& a) {
    return detail::accuracy::connectivity_of(*detail::sparse_operator(untyped(a)), 0).weakest_link;
  };
  const auto with_links = [](const std::function<bool(int64_t)>& is_weak) {
    return diffusion(20,
                     [&](int64_t cell, int axis) { return axis == 0 && is_weak(cell) ? 1e-9 : 1; });
  };
  EXPECT_EQ(weakest(with_links([](int64_t cell) { return cell % 7 == 0; })),
            detail::accuracy::firm_link);
  const double of_cut = weakest(with_links([](int64_t cell) { return cell / 20 == 9; }));
  EXPECT_LE(of_cut, 1e-9 / 2);
  EXPECT_GE(of_cut, 1e-9 / 16);
  const auto is_one_piece = [](const Matrix& a) {
    return detail::accuracy::connectivity_of(*detail::sparse_operator(untyped(a)), 0).is_one_piece;
  };
  const Matrix body = steel(Mesh({4, 3, 3}, 1));
  EXPECT_TRUE(is_one_piece(body));
  EXPECT_FALSE(is_one_piece(side_by_side({body, body})));
}

TEST(Survey, TheLongestRowMayBeAConstraint) {
  const Matrix a = reference::from_triplets(
      4, 4, {{0, 0, 1}, {1, 1, 1}, {2, 2, 1}, {3, 0, 1}, {3, 1, 1}, {3, 2, 1}});
  EXPECT_EQ(detail::survey_rows(untyped(a)).longest, 3);
}

}  // namespace
