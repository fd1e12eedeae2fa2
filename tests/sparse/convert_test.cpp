#include "sparse/samples.hpp"
#include "support/allocators.hpp"

namespace {

using namespace cusk;
using namespace support;
using sparse::Bsr;
using sparse::Coo;
using sparse::Csc;

template <class M>
class Convert : public testing::Test {};
TYPED_TEST_SUITE(Convert, Matrices, );

TYPED_TEST(Convert, ToAndFromDense) {
  using M = TypeParam;
  using T = typename M::value_type;
  using Index = typename M::index_type;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    const auto dense = a.to_dense();
    EXPECT_EQ(dense.shape(), a.shape());
    EXPECT_EQ(to_reference(dense), reference::to_dense(host));
    const Matrix pruned = reference::without_zeros(host);
    EXPECT_MATRIX(M::from_dense(dense), pruned);
    EXPECT_MATRIX(M::from_dense(dense.transpose()), reference::transpose(pruned));
    EXPECT_MATRIX((Coo<T, Index>::from_dense(dense).to_csr()), pruned);
    EXPECT_MATRIX((Csc<T, Index>::from_dense(dense).to_csr()), pruned);
    EXPECT_MATRIX((Bsr<T, Index>::from_dense(dense, {1, 1}).to_csr()), pruned);
  });
}

TYPED_TEST(Convert, ColumnsAndTransposes) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    const Matrix transposed = reference::transpose(host);
    EXPECT_MATRIX(a.transpose(), transposed);
    EXPECT_MATRIX(a.conj(), reference::conjugate(host));
    EXPECT_MATRIX(a.adjoint(), reference::conjugate(transposed));
    EXPECT_MATRIX(a.to_coo().transpose().to_csr(), transposed);
    const auto csc = a.to_coo().to_csc();
    EXPECT_EQ(csc.shape(), a.shape());
    EXPECT_MATRIX(M::borrow({a.shape(1), a.shape(0)}, csc.indptr(), csc.indices(), csc.data()),
                  transposed);
    EXPECT_MATRIX(csc.borrow(a.shape(), csc.indptr(), csc.indices(), csc.data()).copy().to_csr(),
                  host);
  });
}

// Every element of each block that holds an entry.
Matrix filled_out(const Matrix& a, int64_t rows, int64_t columns) {
  std::vector<Triplet> triplets = reference::triplets_of(a);
  for (const Triplet& t : reference::triplets_of(a)) {
    for (int64_t k = 0; k < rows * columns; ++k) {
      triplets.push_back(
          {t.row - t.row % rows + k / columns, t.column - t.column % columns + k % columns, 0});
    }
  }
  return reference::from_triplets(a.rows, a.columns, triplets);
}

TYPED_TEST(Convert, Blocks) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    if (a.shape(0) == 1) return;
    for (const Shape& size : {Shape(3, 3), Shape(2, 3), Shape(6, 1)}) {
      const auto blocks = a.to_bsr(size);
      EXPECT_EQ(blocks.shape(), a.shape());
      EXPECT_EQ(blocks.blocksize(), size);
      const auto again = blocks.borrow(a.shape(), blocks.indptr(), blocks.indices(), blocks.data());
      EXPECT_MATRIX(again.copy().to_csr(), filled_out(host, size[0], size[1]));
    }
  });
}

TYPED_TEST(Convert, Types) {
  using M = TypeParam;
  using Single = std::complex<float>;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& /*random*/) {
    EXPECT_MATRIX((a.template astype<Complex, int64_t>()), host);
    EXPECT_MATRIX((a.template astype<Single, int32_t>()), host);
    EXPECT_MATRIX((a.to_coo().template astype<Complex, int32_t>().to_csr()), host);
    EXPECT_MATRIX((a.to_csc().template astype<Single, int64_t>().to_csr()), host);
    EXPECT_MATRIX(a.to_bsr({1, 1}).template astype<Complex>().to_csr(), host);
  });
}

TEST(Convert, RoundsAndChecksTheIndexWidth) {
  const auto third = sparse::diags<double, int64_t>({1.0 / 3}, {0}, {1, int64_t{1} << 31});
  EXPECT_EQ(third.astype<float>().data().item(), 1.0F / 3);
  EXPECT_ERROR(OverflowError, "int64_t", third.astype<double, int32_t>());
  EXPECT_ERROR(OverflowError, "int64_t", third.to_coo().astype<double, int32_t>());
  EXPECT_ERROR(OverflowError, "int64_t", third.to_bsr({1, 2}).astype<double, int32_t>());
}

TEST(Convert, ResultsOutliveBorrowedArrays) {
  const auto lender = asarray({0, 1});
  const auto a =
      Csr<double>::borrow({1, 2}, asarray({0, 2}),
                          Array<int>::borrow(lender.data(), {2}, lender.device()), ones<double>(2));
  const std::vector results{a.conj(), a.astype<double>(), a * 1,
                            -(-a),    a / 2 + a / 2,      a(slice(), slice())};
  lender.assign(-1);
  for (const auto& result : results) EXPECT_MATRIX(result, from_dense(2, {1, 1}));
}

TEST(Bsr, StoresBlocksByRows) {
  const auto a = Bsr<double>::borrow({2, 6}, asarray({0, 1}), asarray({1}),
                                     asarray<double>({1, 2, 3, 4, 5, 6}).reshape({1, 2, 3}));
  EXPECT_EQ(to_reference(a.to_dense()), (Vector{0, 0, 0, 1, 2, 3, 0, 0, 0, 4, 5, 6}));
  EXPECT_EQ(to_reference(matmul(a, ones<double>(6))), (Vector{6, 15}));
}

TEST(Bsr, NamesWhatIsWrong) {
  const auto blocks = ones<double>({2, 2, 2});
  const auto borrow = [&](const Shape& shape, std::initializer_list<int> indices) {
    return Bsr<double>::borrow(shape, asarray({0, 2}), asarray(indices), blocks);
  };
  EXPECT_ERROR(ShapeError, "(2, 2) do not divide shape (2, 5)", borrow({2, 5}, {0, 1}));
  EXPECT_ERROR(IndexError, "indices[1] = 2 is out of range for 2 block columns",
               borrow({2, 4}, {0, 2}));
  EXPECT_ERROR(ValueError, "indices[1] = 0 follows 1 in its block row", borrow({2, 4}, {1, 0}));
  EXPECT_ERROR(ShapeError, "2 block rows need 3", borrow({4, 4}, {0, 1}));
  EXPECT_ERROR(ShapeError, "must be (1, block rows", borrow({2, 4}, {0}));
  EXPECT_ERROR(ShapeError, "do not divide", sparse::eye(4).to_bsr({3, 2}));
  EXPECT_ERROR(ShapeError, "do not divide", sparse::eye(4).to_bsr({0, 2}));
}

TEST(Csc, SpeaksOfColumns) {
  const auto borrow = [](std::initializer_list<int> indptr, std::initializer_list<int> indices) {
    return Csc<double>::borrow({3, 2}, asarray(indptr), asarray(indices), ones<double>(2));
  };
  EXPECT_ERROR(IndexError, "indices[1] = 3 is out of range for 3 rows", borrow({0, 1, 2}, {0, 3}));
  EXPECT_ERROR(ValueError, "a column's rows must increase", borrow({0, 2, 2}, {1, 0}));
  EXPECT_ERROR(ValueError, "indptr[2] = 2 follows 3", borrow({0, 3, 2}, {0, 1}));
  EXPECT_ERROR(ShapeError, "2 columns need 3", borrow({0, 1, 2, 2}, {0, 1}));
}

TEST(Bsr, ACopyThatRunsOutOfMemoryLosesNothing) {
  const auto a = sparse::eye(4).to_bsr({2, 2});
  AllocatorProbe probe;
  for (int allowed = 0; allowed < 3; ++allowed) {
    probe.fail_after(allowed);
    EXPECT_THROW(a.to(a.device()), OutOfMemoryError);
    EXPECT_EQ(probe.live_blocks(), 0);
  }
}

}  // namespace
