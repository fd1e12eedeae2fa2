// Sizes that only a GPU handles in a test's time.

#include <numeric>

#include <cusk/linalg.hpp>

#include "support/checks.hpp"

namespace {

using namespace cusk;

bool has_gibibytes(std::size_t count) { return devices().at(1).memory_bytes >= count << 30; }

TEST(Large, ViewsReachPast32Bits) {
  if (!has_gibibytes(12)) GTEST_SKIP() << "needs 12 GiB";
  const std::int64_t n = (std::int64_t{1} << 32) + 9;
  const auto a = ones<std::uint8_t>(n);
  a(n - 3) = 2;
  const auto reversed = a(slice(none, none, -1)).copy();
  EXPECT_EQ(reversed(slice(4)).to_vector(), (std::vector<std::uint8_t>{1, 1, 2, 1}));
  EXPECT_EQ(reversed(-1).item(), 1);
}

TEST(Large, ProductsReachPast31BitsOfEntries) {
  if (!has_gibibytes(64)) GTEST_SKIP() << "needs 64 GiB";
  const std::int64_t width = 64;
  const std::int64_t rows = (std::int64_t{1} << 25) + 33;
  std::vector<std::int64_t> host(rows + 1);
  std::iota(host.begin(), host.end(), 0);
  const auto indices = empty<std::int64_t>({rows, width});
  indices.assign(asarray(std::span(host.data(), width)));
  for (std::int64_t& offset : host) offset *= width;
  const auto a = sparse::Csr<float, std::int64_t>::borrow(
      {rows, width}, asarray(host), indices.reshape(-1), ones<float>(rows * width));
  a.data()(-1) = 3;
  std::vector<float> expected(rows, 64);
  expected.back() = 66;
  EXPECT_EQ(matmul(a, ones<float>(width)).to_vector(), expected);
  EXPECT_EQ(matmul(sparse::Packed(a), ones<float>(width)).to_vector(), expected);
}

TEST(Large, BothDevicesSolveAMillionUnknownsAlike) {
  std::vector<linalg::Report> reports;
  for (const Device device : {Device::cpu(), Device::current()}) {
    const DeviceScope on(device);
    const auto a = sparse::gallery::fem15(100);
    reports.push_back(
        linalg::Solver(a).solve(sparse::gallery::rhs(a.shape(0)), zeros<double>(a.shape(0))));
    EXPECT_TRUE(reports.back().converged()) << reports.back();
  }
  EXPECT_LE(std::abs(reports[0].iterations - reports[1].iterations), 1);
}

}  // namespace
