// Each stage of set-up, and the cycle, against the reference.

#include <reference/multigrid.hpp>

#include <cusk/internal/packed_state.hpp>

#include "amg/systems.hpp"
#include "factor/sweep_inverse.hpp"
#include "multigrid/coarsening/blocks.hpp"
#include "multigrid/coarsening/prolongator.hpp"
#include "multigrid/coarsening/smoothed_aggregation.hpp"
#include "multigrid/levels.hpp"
#include "multigrid/smoother/weights.hpp"
#include "multigrid/source/rescaling.hpp"
#include "multigrid/source/source.hpp"
#include "multigrid/source/symmetrizer.hpp"
#include "multigrid/storage/passes.hpp"
#include "operator/transposed_values.hpp"

namespace {

using namespace cusk;
using namespace support;
namespace amg = detail::amg;
namespace csr = detail::csr;
using reference::Indices;

constexpr double threshold = 0.31;
constexpr amg::Thresholds usual{.strength = threshold, .filter = 0.2};

csr::Matrix on_device(const Matrix& a) { return to_device<double>(a).untyped(); }
Matrix on_host(const csr::Matrix& a) { return to_reference(sparse::Csr<double>(a)); }

Indices on_host(const amg::Aggregates& aggregates) {
  const auto narrow = aggregates.of_rows.to_vector();
  return {narrow.begin(), narrow.end()};
}

// Jumps, anisotropy, positive couplings, long rows, and rows that take no part.
std::vector<Matrix> samples() {
  return {diffusion(40, rough),
          gallery("aniso5", 30),
          gallery("fem15", 9),
          gallery("poisson27", 9),
          gallery("jumps7", 12),
          arrow(300),
          changed(diffusion(20, rough),
                  [](auto i, auto j, double value) { return i == j && i % 7 == 0 ? 1e20 : value; }),
          reference::matmul(gallery("fem15", 7), gallery("fem15", 7))};
}

amg::Prolongation prolongation_of(const Matrix& a, amg::Thresholds thresholds = usual) {
  const csr::Matrix graph = on_device(reference::add(a, reference::transpose(a)));
  const amg::Links links = amg::find_links(graph, thresholds);
  return {amg::aggregate(graph, links), links.of_entries};
}

csr::Matrix prolongator_of(const Matrix& a, bool is_rounded, bool is_mirrored = false,
                           amg::Thresholds thresholds = usual) {
  const csr::Matrix given = on_device(a);
  const amg::Prolongation how = prolongation_of(a, thresholds);
  return amg::prolongator(
      given, how, amg::prolongator_pattern(given, how),
      {true, is_rounded,
       is_mirrored ? std::optional(detail::transposed_values(given)) : std::nullopt});
}

TEST(Stages, StrengthMatchesTheReferenceWithEitherSign) {
  for (const Matrix& a : samples()) {
    for (const double sign : {1, -1}) {
      const auto links =
          amg::find_links(on_device(reference::scale(sign, a)), usual).of_entries.to_vector();
      Matrix strong = a;
      for (std::size_t k = 0; k < links.size(); ++k) {
        if ((links[k] & amg::strong) == 0) strong.data[k] = 0;
      }
      EXPECT_TRUE(
          same_matrix(reference::without_zeros(strong), reference::strong_links(a, threshold)));
    }
  }
}

TEST(Stages, NodeCouplingsMatchTheReference) {
  const Matrix a = gallery("elasticity", 5);
  EXPECT_TRUE(same_matrix(on_host(amg::node_matrix(on_device(a), 3, nullptr)),
                          reference::node_couplings(a, 3), 1e-14));
}

// Whether the row has the aggregate of a claimed neighbour to which none has a stronger link.
bool joined_strongest(std::int64_t i, const Matrix& links, const Indices& roots,
                      const Indices& found) {
  double best = 0;
  double own = 0;
  for (auto k = links.indptr[i]; k < links.indptr[i + 1]; ++k) {
    if (roots[links.indices[k]] < 0) continue;
    best = std::max(best, std::abs(links.data[k]));
    if (found[links.indices[k]] == found[i]) own = std::max(own, std::abs(links.data[k]));
  }
  return own >= 0.99 * best;
}

TEST(Stages, AggregatesAreThoseOfASequentialSearch) {
  for (const Matrix& a : samples()) {
    const Matrix links = reference::strong_links(a, threshold);
    std::vector<double> priorities(a.rows);
    for (std::int64_t i = 0; i < a.rows; ++i) priorities[i] = amg::bid_of(i);
    const Indices roots = reference::claim_neighbourhoods(links, priorities);
    const Indices found = on_host(prolongation_of(a).aggregates);
    std::int64_t last = -1;
    for (std::int64_t i = 0; i < a.rows; ++i) {
      if (roots[i] == i) {
        ASSERT_GT(found[i], std::exchange(last, found[i]));
      }
      ASSERT_TRUE(roots[i] >= 0 ? found[i] == found[roots[i]]
                                : joined_strongest(i, links, roots, found));
    }
  }
}

TEST(Stages, TheProlongatorMatchesTheReference) {
  std::vector<Matrix> all = samples();
  all.push_back(gallery("convdiff7", 10));
  for (const Matrix& a : all) {
    const Indices aggregates = on_host(prolongation_of(a).aggregates);
    if (std::ranges::max(aggregates) < 0) continue;
    for (const bool is_mirrored : {false, true}) {
      const Matrix expected =
          reference::smoothed_prolongator(a, is_mirrored ? reference::transpose(a) : a, aggregates,
                                          usual.filter, prolongation_of(a).damping);
      EXPECT_TRUE(same_matrix(on_host(prolongator_of(a, false, is_mirrored)), expected, 1e-5));
      const Matrix error = reference::add(on_host(prolongator_of(a, true, is_mirrored)),
                                          reference::scale(-1, expected));
      EXPECT_LE(std::ranges::max(reference::row_norms(error, infinity)), 1.001 / amg::weight_steps);
    }
  }
}

TEST(Stages, ARoundedProlongatorHoldsTheConstantExactly) {
  const Matrix p = on_host(prolongator_of(neumann(50, rough), true));
  for (const Complex sum : reference::multiply(p, Vector(p.columns, 1))) {
    ASSERT_NEAR(sum.real(), 1, 1e-15);
  }
}

TEST(Stages, NarrowWeightsReachEveryColumn) {
  constexpr std::int64_t rows = 4;
  constexpr std::int64_t most_without_band = 1 << 24;
  for (const std::int64_t columns : {most_without_band, most_without_band + 1}) {
    const auto x = zeros<float>(columns);
    std::vector<Triplet> entries;
    for (std::int64_t i = 0; i < rows; ++i) {
      entries.push_back({i, (i + 1) * columns / rows - 1, 1});
      x(entries.back().column) = static_cast<float>(i + 1);
    }
    const csr::Matrix p = on_device(reference::from_triplets(rows, columns, entries));
    const amg::PackedRows packed = amg::lay_out_weights(p, {detail::dtype_of<float>(), true});
    EXPECT_TRUE(std::holds_alternative<amg::NarrowRows>(packed.storage));
    amg::fill_weights(packed, p);
    const detail::UntypedArray out = zeros<float>(rows).untyped();
    const amg::Pass pass{amg::Action::correct, &packed, &x.untyped(), &out};
    amg::run_passes({&pass, 1});
    EXPECT_LT(reference::relative_error(to_reference(Array<float>(out)), {1, 2, 3, 4}), 1e-6);
  }
}

TEST(Stages, DecouplingKeepsEachKindsOwnCouplings) {
  const Matrix a = gallery("elasticity", 8);
  std::vector<Triplet> own = triplets_of(a);
  std::erase_if(own, [](const Triplet& entry) { return entry.row % 3 != entry.column % 3; });
  const amg::Decoupling plan = amg::plan_decoupling(on_device(a), 3);
  EXPECT_TRUE(plan.is_plausible);
  EXPECT_TRUE(same_matrix(on_host(amg::decoupled(on_device(a), 3, plan.pattern)),
                          reference::from_triplets(a.rows, a.rows, own)));
  EXPECT_FALSE(amg::plan_decoupling(on_device(gallery("poisson27", 9)), 3).is_plausible);
}

TEST(Stages, TheSymmetrizerUndoesARowScalingInAnyNumbering) {
  const auto factor = [](std::int64_t i) { return rough(i, 1); };
  const Matrix a =
      changed(gallery("fem15", 9), [&](auto i, auto, double value) { return value / factor(i); });
  const auto found = empty<double>(a.rows);
  const auto finds = [&](const Matrix& m) {
    return amg::find_symmetrizer(on_device(m), detail::transposed_values(on_device(m)), 1, found);
  };
  ASSERT_TRUE(finds(a));
  const auto factors = found.to_vector();
  for (std::int64_t i = 0; i < a.rows; ++i) ASSERT_NEAR(factors[i], factor(i) / factor(0), 1e-9);
  EXPECT_FALSE(finds(changed(
      a, [](auto i, auto j, double value) { return i == 400 && j > i ? 1.1 * value : value; })));
}

TEST(Stages, RescalingMatchesTheReference) {
  const Matrix a = changed(diffusion(20, rough), [](auto i, auto j, double value) {
    return rough(i, 0) * value * rough(j, 1);
  });
  const auto left = empty<double>(a.rows);
  const auto right = empty<double>(a.rows);
  for (const amg::RescalingPlan plan : {amg::RescalingPlan{true, true, true},
                                        {true, true, false},
                                        {true, false, true},
                                        {false, true, true}}) {
    const auto factors = [&](bool scales, const Matrix& m) {
      const double power = plan.rows && plan.columns ? -0.5 : -1;
      return reference::diagonal_matrix(
          scales ? reference::smooth_vector(m, power, plan.relaxes ? 16 : 0, 0.7)
                 : Vector(a.rows, 1));
    };
    const Matrix l = factors(plan.rows, reference::transpose(a));
    const Matrix r = factors(plan.columns, a);
    EXPECT_TRUE(same_matrix(on_host(amg::rescaled(on_device(a), plan, false, left, right)),
                            reference::matmul(l, reference::matmul(a, r)), 1e-12));
    EXPECT_LT(reference::relative_error(to_reference(left), reference::diagonal(l, 0)), 1e-12);
    EXPECT_LT(reference::relative_error(to_reference(right), reference::diagonal(r, 0)), 1e-12);
  }
}

Matrix swept(const Matrix& a) {
  const auto dense = to_device<double>(a).to_dense();
  detail::sweep_inverse(dense, ones<double>(a.rows), 1e-10);
  return from_dense(a.rows, to_reference(dense));
}

TEST(Stages, TheDenseInverseMatchesTheReferenceOrIsAGeneralizedOne) {
  for (const Matrix& a : {diffusion(9, rough), gallery("convdiff7", 5), tridiagonal(1),
                          tridiagonal(160), diffusion(13, rough)}) {
    EXPECT_LT(reference::relative_error(reference::to_dense(swept(a)),
                                        reference::to_dense(reference::block_jacobi(a, a.rows))),
              1e-11);
  }
  const Matrix a = side_by_side({neumann(6, rough), tridiagonal(5), neumann(3)});
  const Matrix g = swept(a);
  EXPECT_LT(
      reference::relative_error(reference::to_dense(reference::matmul(a, reference::matmul(g, a))),
                                reference::to_dense(a)),
      1e-12);
  EXPECT_EQ(std::ranges::count(reference::diagonal(g, 0), Complex(0)), 2);
}

amg::Levels levels_of(const Matrix& a, detail::DType precision, bool is_symmetric,
                      linalg::Smoother smoother = linalg::Smoother::chebyshev,
                      const std::optional<amg::SlicedRows>& sliced = std::nullopt) {
  const amg::Recipe recipe{
      {},
      precision,
      is_symmetric,
      smoother,
      std::nullopt,
      threshold,
      40,
      true,
      is_symmetric ? amg::Recipe::Radius::estimated : amg::Recipe::Radius::bound};
  return {recipe,
          amg::smoothed_aggregation(recipe),
          {.a = on_device(a),
           .sliced = sliced,
           .rows = {},
           .null_pivots = amg::NullPivots(4e-15, Device::current())},
          std::nullopt};
}

TEST(Stages, TheRadiusIsNearTheLargestEigenvalue) {
  for (const Matrix& a : {diffusion(20, rough), gallery("poisson27", 8), gallery("fem15", 8)}) {
    const double exact =
        reference::largest_eigenvalue(a, reference::smoother_diagonal(a, amg::half_l1));
    const double radius =
        amg::chebyshev_weights(2, true)[0] /
        levels_of(a, detail::dtype_of<float>(), true).levels().front().weights.to_vector()[0];
    EXPECT_GT(radius, 0.95 * exact);
    EXPECT_LT(radius, 1.25 * exact);
  }
}

TEST(Stages, ChebyshevsWeightsDampTheWholeSpectrum) {
  for (int degree = 1; degree <= 8; ++degree) {
    for (int step = 1; step <= 100; ++step) {
      double error = 1;
      for (const double weight : amg::chebyshev_weights(degree, true)) {
        error *= 1 - weight * 0.01 * step;
      }
      ASSERT_LT(std::abs(error), step < 30 ? 1 : 0.7) << degree;
    }
  }
}

void expect_cycle_of(const amg::Levels& multigrid, const Matrix& a, double tolerance) {
  std::vector<reference::MultigridLevel> levels;
  Matrix current = a;
  for (const amg::Level& level : multigrid.levels().first(multigrid.levels().size() - 1)) {
    const bool is_rounded = std::holds_alternative<amg::NarrowRows>(level.p.storage);
    amg::Thresholds thresholds =
        multigrid.recipe().thresholds_for({level.a.entries, 1, levels.empty(), false});
    if (levels.empty() && amg::wants_short_p(level.a.rows, level.a.entries, level.r.rows)) {
      thresholds.filter *= 2;
    }
    const Matrix p = on_host(prolongator_of(current, is_rounded, false, thresholds));
    const Matrix r =
        reference::transpose(on_host(prolongator_of(current, is_rounded, true, thresholds)));
    levels.push_back({p, r, level.weights.to_vector()});
    current = reference::matmul(r, reference::matmul(current, p));
  }
  EXPECT_GE(levels.size(), 2U);
  const auto b = to_device<double>(Random().vector(a.rows));
  const auto z = empty<double>(a.rows);
  amg::run_cycle(multigrid.levels(), b.untyped(), z.untyped(), asarray({0.25, 4.0}));
  const double share =
      multigrid.recipe().smoother == linalg::Smoother::chebyshev ? amg::half_l1 : 1;
  EXPECT_LT(reference::relative_error(to_reference(z),
                                      reference::v_cycle(a, levels, share, to_reference(b))),
            tolerance);
}

// With the finest level in CSR, and in slices.
void expect_reference_cycle(const Matrix& a, detail::DType precision, bool is_symmetric,
                            linalg::Smoother smoother, double tolerance) {
  expect_cycle_of(levels_of(a, precision, is_symmetric, smoother), a, tolerance);
  const sparse::Packed<double> packed(to_device<double>(a));
  const auto sliced = amg::rows_of(&std::get<detail::SlicedMatrix<double>>(packed.state().storage));
  expect_cycle_of(levels_of(a, precision, is_symmetric, smoother, sliced), a, tolerance);
}

TEST(Stages, TheCycleMatchesTheReference) {
  using enum linalg::Smoother;
  const auto wide = detail::dtype_of<double>();
  const auto single = detail::dtype_of<float>();
  const Matrix skewed = changed(diffusion(40, rough), [](auto i, auto j, double value) {
    return j < i ? 0.9 * value : value;
  });
  expect_reference_cycle(diffusion(40, rough), wide, true, chebyshev, 1e-6);
  expect_reference_cycle(diffusion(40, rough), wide, true, l1_jacobi, 1e-6);
  expect_reference_cycle(skewed, wide, false, chebyshev, 1e-6);
  expect_reference_cycle(diffusion(40, rough), single, true, chebyshev, 1e-4);
  // Large enough for narrow values.
  expect_reference_cycle(diffusion(300, rough), single, true, chebyshev, 2e-3);
}

}  // namespace
