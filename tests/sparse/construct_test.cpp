#include "sparse/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

Matrix identity(int64_t n) { return reference::diagonal_matrix(Vector(n, 1)); }

template <class M>
class Construct : public testing::Test {};
TYPED_TEST_SUITE(Construct, Matrices, );

TYPED_TEST(Construct, Diagonals) {
  using T = typename TypeParam::value_type;
  using Index = typename TypeParam::index_type;
  const auto eye = [](auto... arguments) { return sparse::eye<T, Index>(arguments...); };
  EXPECT_MATRIX(eye(700), identity(700));
  EXPECT_MATRIX(eye(0), identity(0));
  EXPECT_MATRIX(eye(2, 3, 1), from_dense(3, {0, 1, 0, 0, 0, 1}));
  EXPECT_MATRIX(eye(3, 2, -2), from_dense(2, {0, 0, 0, 0, 1, 0}));
  EXPECT_MATRIX(eye(2, 2, 2), from_dense(2, {0, 0, 0, 0}));
  EXPECT_MATRIX((sparse::diags<T, Index>({3, 1, 2}, {1, -1, 0}, {900, 900})),
                tridiagonal(900, 1, 2, 3));
  const auto values = to_device<T>(Vector{1, 2, 3});
  EXPECT_MATRIX((sparse::diags<T, Index>({values(slice(1, none)), values}, {-1, 0})),
                from_dense(3, {1, 0, 0, 2, 2, 0, 0, 3, 3}));
  EXPECT_MATRIX((sparse::diags<T, Index>(values(slice(none, none, -2)), 1)),
                from_dense(3, {0, 3, 0, 0, 0, 1, 0, 0, 0}));
}

TYPED_TEST(Construct, KroneckerProducts) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& random) {
    const M b = load<M>(scattered(3, 3, 4, random));
    const Matrix small = to_reference(b);
    EXPECT_MATRIX(kron(a, b), reference::kron(host, small));
    EXPECT_MATRIX(kron(b, a), reference::kron(small, host));
    if (host.rows != host.columns) return;
    EXPECT_MATRIX(kronsum(a, b), reference::add(reference::kron(identity(3), host),
                                                reference::kron(small, identity(host.rows))));
  });
}

TYPED_TEST(Construct, Stacks) {
  using M = TypeParam;
  for_each_sample<M>([](const M& a, const Matrix& host, Random& random) {
    const int64_t m = host.rows;
    const int64_t n = host.columns;
    const M right = load<M>(scattered(m, 5, 40, random));
    const M below = load<M>(scattered(4, n, 40, random));
    const Matrix r = to_reference(right);
    const Matrix b = to_reference(below);
    EXPECT_MATRIX(sparse::hstack({a, right, a}),
                  laid_out(m, 2 * n + 5, {{host, 0, 0}, {r, 0, n}, {host, 0, n + 5}}));
    EXPECT_MATRIX(sparse::vstack(std::vector{below, a}),
                  laid_out(m + 4, n, {{b, 0, 0}, {host, 4, 0}}));
    EXPECT_MATRIX(sparse::block_diag({a, right}),
                  laid_out(2 * m, n + 5, {{host, 0, 0}, {r, m, n}}));
    EXPECT_MATRIX(
        (sparse::bmat<typename M::value_type, typename M::index_type>({{a, right}, {below, {}}})),
        laid_out(m + 4, n + 5, {{host, 0, 0}, {r, 0, n}, {b, m, 0}}));
  });
}

TEST(Construct, IndicesNeverWrap) {
  const Matrix a = reference::from_triplets(1, 70'000, {{0, 69'999, 3}});
  const Matrix b = reference::from_triplets(1, 40'000, {{0, 39'999, -2}});
  EXPECT_MATRIX(kron(to_device<double, int64_t>(a), to_device<double, int64_t>(b)),
                {1, 2'800'000'000, {0, 1}, {2'799'999'999}, {-6}});
  EXPECT_ERROR(OverflowError, "int64_t", kron(to_device<double>(a), to_device<double>(b)));

  const auto full = to_device<float>(from_dense(250, Vector(std::size_t{250} * 250, 1)));
  EXPECT_ERROR(OverflowError, "3906250000 entries do not fit", kron(full, full));
  const Csr<float> wide({1, INT32_MAX});
  EXPECT_ERROR(OverflowError, "int64_t", sparse::hstack({wide, wide}));
  const Csr<float, int64_t> widest({1, INT64_MAX});
  EXPECT_ERROR(OverflowError, "does not fit int64_t", sparse::block_diag({widest, widest}));
  EXPECT_ERROR(OverflowError, "does not fit int64_t", kron(widest, widest));
}

TEST(Construct, NamesWhatIsWrong) {
  const auto a = sparse::eye(2, 3);
  EXPECT_ERROR(ShapeError, "block (0, 1) has shape (3, 3)", sparse::hstack({a, sparse::eye(3)}));
  EXPECT_ERROR(ShapeError, "3 columns", sparse::vstack({a, sparse::eye(2)}));
  EXPECT_ERROR(ShapeError, "row 1 has 1 blocks", sparse::bmat<double>({{a, a}, {a}}));
  EXPECT_ERROR(ValueError, "no matrices", sparse::vstack(std::vector<Csr<double>>()));
  EXPECT_ERROR(ShapeError, "square", kronsum(a, a));
  EXPECT_ERROR(ValueError, "given twice", sparse::diags<double>({1, 2}, {0, 0}, {3, 3}));
  EXPECT_ERROR(ValueError, "has 1 for 2", sparse::diags<double>({1, 2}, {0}, {3, 3}));
  EXPECT_ERROR(ShapeError, "diagonal 1 has shape (3,)", sparse::diags(ones<double>(3), 1, {3, 3}));
  EXPECT_ERROR(ValueError, "diagonal 7 lies outside",
               sparse::diags<double>({1, 2}, {0, 7}, {3, 3}));
  const auto line = sparse::diags<float>({1, 2, 1}, {-1, 0, 1}, {25'000, 25'000});
  EXPECT_ERROR(OverflowError, "int64_t", kronsum(line, line));
  EXPECT_ERROR(ShapeError, "(-1, -1)", sparse::eye(-1));
}

}  // namespace
