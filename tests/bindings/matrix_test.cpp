#include "matrix.hpp"

#include <algorithm>

#include "bindings/callers.hpp"
#include "support/files.hpp"

namespace {

using namespace cusk;
using namespace support;

template <class T>
Matrix exported(cusk_matrix matrix) {
  const cusk_matrix_info* info = nullptr;
  EXPECT_OK(cusk_matrix_get_info(matrix, &info));
  if (info == nullptr) return {};
  std::vector<std::int64_t> indptr(info->rows + 1);
  const auto indices = empty<std::int32_t>(info->nnz);
  std::vector<T> values(info->nnz);
  EXPECT_OK(
      cusk_matrix_get_csr(matrix, described(indptr), described(indices), described(values), 0));
  const auto columns = indices.to_vector();
  return {info->rows,
          info->columns,
          indptr,
          {columns.begin(), columns.end()},
          {values.begin(), values.end()}};
}

enum class Order { sorted, rows_unsorted, any };

constexpr std::int64_t rows = 13;
constexpr std::int64_t columns = 9;

std::vector<Triplet> triplets_in(Order order, Random& random) {
  std::vector<Triplet> all(60);
  for (auto& [row, column, value] : all) {
    row = random.integer(1, rows - 2);
    column = random.integer(0, columns - 1);
  }
  const auto place = [](const Triplet& t) { return std::pair(t.row, t.column); };
  if (order == Order::rows_unsorted) std::ranges::stable_sort(all, {}, &Triplet::row);
  if (order == Order::sorted) {
    std::ranges::sort(all, {}, place);
    all.erase(std::ranges::unique(all, {}, place).begin(), all.end());
  }
  return all;
}

template <class T, class Index>
void check_import(bool is_csr, Order order, int base, Device home) {
  SCOPED_TRACE(testing::Message() << (is_csr ? "csr" : "coo") << ", order "
                                  << static_cast<int>(order) << ", base " << base << ", from "
                                  << home);
  Random random;
  std::vector<Triplet> triplets = triplets_in(order, random);
  const auto new_values = [&] {
    std::vector<T> values;
    for (Triplet& triplet : triplets) {
      triplet.value = values.emplace_back(narrow<T>(random.value()));
    }
    return asarray(values, home);
  };
  std::vector<Index> lines(is_csr ? rows + 1 : 0, base);
  std::vector<Index> indices;
  for (const auto& [row, column, value] : triplets) {
    if (!is_csr) lines.push_back(static_cast<Index>(row + base));
    for (auto later = row + 1; is_csr && later <= rows; ++later) ++lines[later];
    indices.push_back(static_cast<Index>(column + base));
  }
  const Array<Index> given_lines = asarray(lines, home);
  const Array<Index> given_indices = asarray(indices, home);
  const Array<T> first = new_values();
  OwnedMatrix matrix;
  ASSERT_OK((is_csr ? cusk_matrix_create_csr : cusk_matrix_create_coo)(
      &matrix.handle, rows, columns, described(given_lines), described(given_indices),
      described(first), base));

  const cusk_matrix_info* info = nullptr;
  ASSERT_OK(cusk_matrix_get_info(matrix, &info));
  const bool shares = home.is_cuda() && order == Order::sorted && base == 0;
  EXPECT_EQ(std::tuple(info->shares_values != 0, info->type, info->index_type, info->gpu),
            std::tuple(shares, code_of<T>, code_of<Index>, Device::current().index()));
  if (!shares) {
    given_lines.assign(-5);
    given_indices.assign(-5);
    first.assign(0);
  }
  const auto expect_triplets = [&] {
    EXPECT_TRUE(same_matrix(exported<T>(matrix), reference::from_triplets(rows, columns, triplets),
                            4 * epsilon<T>));
  };
  expect_triplets();
  const Array<T> second = new_values();
  ASSERT_OK(cusk_matrix_set_values(matrix, described(second)));
  expect_triplets();
}

template <class T>
class CMatrices : public testing::Test {};
TYPED_TEST_SUITE(CMatrices, Scalars);

TYPED_TEST(CMatrices, ComeFromAnyLayoutAndTakeNewValuesInIt) {
  for (const auto check :
       {check_import<TypeParam, std::int32_t>, check_import<TypeParam, std::int64_t>}) {
    for (const Device home : {Device::cpu(), Device::current()}) {
      for (const int base : {0, 1}) {
        check(true, Order::sorted, base, home);
        check(true, Order::rows_unsorted, base, home);
        check(false, Order::sorted, base, home);
        check(false, Order::rows_unsorted, base, home);
        check(false, Order::any, base, home);
      }
    }
  }
}

TYPED_TEST(CMatrices, MultiplyHostAndDeviceVectors) {
  using T = TypeParam;
  const auto a = to_device<T>(from_dense(3, {1, 0, 2, 0, 3, 4}));
  const OwnedMatrix matrix = matrix_of(a);
  const std::vector<T> x{1, 10, 100};
  std::vector<T> on_host(2);
  const auto on_device = empty<T>(2);
  ASSERT_OK(cusk_matrix_multiply(matrix, described(x), described(on_device)));
  ASSERT_OK(cusk_matrix_multiply(matrix, described(asarray(x)), described(on_host)));
  EXPECT_EQ(on_host, (std::vector<T>{201, 430}));
  EXPECT_EQ(on_device.to_vector(), on_host);
}

TYPED_TEST(CMatrices, GoThroughFilesWithTheirVectors) {
  using T = TypeParam;
  const ScratchFolder folder;
  const auto a = to_device<T>(tridiagonal(5, -1.5));
  const std::vector<T> b = to_device<T>(Random().vector(5)).to_vector();
  for (const auto& [of_a, of_b, named] : {std::tuple{"a.mtx", "b.mtx", false},
                                          {"a.npz", "b.npy", false},
                                          {"all.h5", "all.h5", true}}) {
    const char* a_name = named ? "system/A" : nullptr;
    const char* b_name = named ? "system/b" : nullptr;
    ASSERT_OK(cusk_matrix_write(matrix_of(a), (folder / of_a).c_str(), a_name));
    ASSERT_OK(cusk_vector_write(described(b), (folder / of_b).c_str(), b_name));
    OwnedMatrix matrix;
    ASSERT_OK(cusk_matrix_read(&matrix.handle, (folder / of_a).c_str(), a_name, code_of<T>));
    EXPECT_TRUE(same_matrix(exported<T>(matrix), to_reference(a)));
    std::int64_t size = 0;
    ASSERT_OK(cusk_vector_read_size(&size, (folder / of_b).c_str(), b_name));
    const auto read = empty<T>(size);
    ASSERT_OK(cusk_vector_read(described(read), (folder / of_b).c_str(), b_name));
    EXPECT_EQ(read.to_vector(), b);
  }
}

TEST(CMatrix, MayBeEmptyOrMixWidths) {
  OwnedMatrix none;
  const cusk_array no_indices = cusk_host_array(nullptr, 0, CUSK_INT32);
  ASSERT_OK(cusk_matrix_create_coo(&none.handle, 2, 3, no_indices, no_indices,
                                   cusk_host_array(nullptr, 0, CUSK_FLOAT64), 1));
  EXPECT_TRUE(same_matrix(exported<double>(none), reference::from_triplets(2, 3, {})));

  OwnedMatrix mixed;
  ASSERT_OK(cusk_matrix_create_csr(&mixed.handle, 1, 3, described(std::vector<std::int64_t>{1, 3}),
                                   described(std::vector{1, 3}), described(std::vector{4.0, 5.0}),
                                   1));
  std::vector<int> indptr(2);
  std::vector<int> indices(2);
  std::vector<double> values(2);
  ASSERT_OK(
      cusk_matrix_get_csr(mixed, described(indptr), described(indices), described(values), 1));
  EXPECT_EQ(std::tuple(indptr, indices, values),
            std::tuple(std::vector{1, 3}, std::vector{1, 3}, std::vector{4.0, 5.0}));
}

// Below the C functions, so that the CPU follows a GPU's path too.
TEST(CMatrix, SharesCanonicalDeviceArraysAndNeverWritesThem) {
  const auto a = sparse::gallery::poisson5(4);
  const auto lent = [](const auto& array, bool may_be_kept = true) {
    detail::c::Lent given = detail::c::lend("array", described(array), Device::current());
    given.may_be_kept = may_be_kept;
    return given;
  };
  const auto address = [](const detail::UntypedArray& array) -> const void* {
    return array.data();
  };
  const std::size_t before = memory_stats().bytes_in_use;
  detail::c::Matrix matrix = detail::c::import_csr(
      {a.shape(), lent(a.indptr()), lent(a.indices()), lent(a.data()), 0, a.device()});
  EXPECT_EQ(memory_stats().bytes_in_use, before);
  EXPECT_EQ(address(matrix.entries().data), a.data().data());

  const std::vector<double> original = a.data().to_vector();
  const auto others = ones<double>(a.nnz());
  matrix.set_values(lent(others, false));
  EXPECT_EQ(a.data().to_vector(), original);
  EXPECT_NE(address(matrix.entries().data), others.data());
  matrix.set_values(lent(others));
  EXPECT_EQ(address(matrix.entries().data), others.data());

  const auto coo = a.to_coo();
  const detail::c::Matrix from_coo = detail::c::import_coo(
      {a.shape(), lent(coo.row()), lent(coo.col()), lent(coo.data()), 0, a.device()});
  EXPECT_EQ(address(from_coo.entries().indices), coo.col().data());
  EXPECT_EQ(address(from_coo.entries().data), coo.data().data());
}

}  // namespace
