#include <cusk/sparse.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;
using release::holds;

// [[2, -1, 0], [0, 3, 0], [4, 0, 5]]
sparse::Csr<double> small() {
  const auto rows = asarray({2, 0, 0, 1, 2, 2});
  const auto columns = asarray({2, 0, 1, 1, 0, 2});
  return sparse::Coo<double>({3, 3}, rows, columns, asarray<double>({1, 2, -1, 3, 4, 4})).to_csr();
}

TEST(Sparse, Formats) {
  const sparse::Csr<double> a = small();
  EXPECT_TRUE(holds(a.indptr(), {0, 2, 3, 5}));
  EXPECT_TRUE(holds(a.indices(), {0, 1, 1, 0, 2}));
  EXPECT_TRUE(holds(a.to_csc().data(), {2, 4, -1, 3, 5}));
  EXPECT_TRUE(holds(a.to_coo().row(), {0, 0, 1, 2, 2}));
  EXPECT_EQ(a.to_bsr({3, 3}).nnz(), 9);
  EXPECT_TRUE(holds(a.astype<float, std::int64_t>().diagonal(), {2, 3, 5}));
  EXPECT_EQ(sparse::Csr<double>::from_dense(a.to_dense()).nnz(), 5);

  auto shared = sparse::Csr<double>::borrow(a.shape(), a.indptr(), a.indices(), a.data());
  shared.setdiag(0);
  shared.eliminate_zeros();
  EXPECT_EQ(shared.nnz(), 2);
  EXPECT_TRUE(holds(a.data(), {0, -1, 0, 4, 0}));
}

TEST(Sparse, Algebra) {
  const sparse::Csr<double> a = small();
  EXPECT_TRUE(holds((2.0 * a - sparse::eye(3)).diagonal(), {3, 5, 9}));
  EXPECT_TRUE(sparse::is_symmetric(a + a.transpose(), {.rtol = 0, .atol = 0}));
  EXPECT_TRUE(holds(sum(a, 1), {1, 3, 9}));
  EXPECT_TRUE(holds(norm(a, 1), {6}));
  EXPECT_TRUE(holds(a(2, slice(1, none)).to_dense(), {0, 5}));
  EXPECT_TRUE(holds(sparse::permute(a, asarray({2, 1, 0})).diagonal(), {5, 3, 2}));
  EXPECT_EQ(sparse::kronsum(a, a).shape(), Shape(9, 9));
  EXPECT_EQ(sparse::bmat<double>({{a, a}, {a, {}}}).nnz(), 15);
  EXPECT_EQ(sparse::connected_components(sparse::block_diag({a, a})).count, 2);
  EXPECT_TRUE(holds(sparse::diags<double>({1, -2}, {-1, 0}, {2, 2}).to_dense(), {-2, 0, 1, -2}));
  EXPECT_EQ(sparse::gallery::make("poisson5", 3).nnz(), sparse::gallery::poisson5(3).nnz());
}

TEST(Sparse, Products) {
  const sparse::Csr<double> a = small();
  const Array<double> y = matmul(a, ones(3));
  sparse::Packed<double> packed(a);
  a *= 2.0;
  packed.update(a);
  matmul(packed, ones(3), y, {.alpha = 2, .beta = -1});
  EXPECT_TRUE(holds(y, {3, 9, 27}));

  const sparse::Csr<double> squared = matmul(a, a);
  sparse::ProductPlan<double>(a, a).compute(small(), small(), squared);
  EXPECT_TRUE(holds(squared.diagonal(), {4, 9, 25}));
  EXPECT_TRUE(holds(sparse::triple_product(a, sparse::eye(3), a).diagonal(), {16, 36, 100}));
  const sparse::TriangularSolver<double> lower(small(), {.lower = true, .unit_diagonal = false});
  EXPECT_TRUE(holds(lower.solve(asarray<double>({2, 3, 9})), {1, 1, 1}));
}

TEST(Sparse, Assembly) {
  const auto elements = asarray<int>({{0, 1}, {1, 2}});
  const auto plan = sparse::MatrixAssembly<>::from_elements(3, elements);
  const auto stiffness = asarray<double>({1, -1, -1, 1, 1, -1, -1, 1});
  const sparse::Csr<double> a = plan.assemble(stiffness);
  plan.assemble(stiffness, a, {.add = true});
  const Array<double> b = sparse::VectorAssembly(3, elements).assemble(ones({2, 2}));

  const sparse::Dirichlet<double> fixed(a, asarray({0}), {.diagonal = 1});
  fixed.eliminate(a);
  fixed.impose(5, b);
  EXPECT_TRUE(holds(a.to_dense(), {1, 0, 0, 0, 4, -2, 0, -2, 2}));
  EXPECT_TRUE(holds(b, {5, 12, 1}));
}

}  // namespace
