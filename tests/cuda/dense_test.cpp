// The dense module beside the caller's own CUDA code, and at sizes that only a GPU handles.

#include <cusk/dense.hpp>

#include "cuda/user_code.hpp"
#include "support/checks.hpp"

namespace {

using namespace cusk;

bool has_gibibytes(std::size_t count) { return devices().at(1).memory_bytes >= count << 30; }

TEST(Interop, VendorRoutinesFollowTheCurrentStream) {
  const StreamScope scope{Stream()};
  const auto x = zeros<double>({512, 512});
  const auto identity = eye(512);
  // Twice, because loading a kernel for its first launch waits for the device.
  for (const double value : {1.0, 2.0}) {
    slow_fill(x.data(), x.size(), value, Stream::current().native());
    EXPECT_EQ(matmul(x, identity).min().item(), value);
    slow_fill(x.data(), x.size(), -value, Stream::current().native());
    EXPECT_EQ(sort(x, none).max().item(), -value);
  }
}

TEST(Interop, AUsersKernelIndexesAView) {
  EXPECT_EQ(checkerboard_with_own_kernel(), (std::vector<double>{1, 0, 0, 1, 1, 0}));
}

// Each kernel waits for the other's flag, so both succeed only if they run side by side.
class Rendezvous : public testing::Test {
 protected:
  void meet_on_two_streams() const {
    const StreamScope outer(one_);
    meet_(1, 1, flags_, 0, first_);
    const StreamScope inner(other_);
    meet_(1, 1, flags_, 1, second_);
  }
  bool met() const { return first_.item() == 1 && second_.item() == 1; }

 private:
  // The flags are declared as read, or cusk would order the two launches.
  RawKernel meet_{R"(
__global__ void meet(const int* flags, int own, int* met) {
  volatile int* shared = const_cast<int*>(flags);
  shared[own] = 1;
  for (int i = 0; i < 5000 && shared[1 - own] == 0; ++i) __nanosleep(1000000);
  *met = shared[1 - own];
})",
                  "meet"};
  Stream one_;
  Stream other_;
  Array<int> flags_ = zeros<int>(2);
  Array<int> first_ = zeros<int>({});
  Array<int> second_ = zeros<int>({});
};

TEST_F(Rendezvous, WorkOnOneStreamDoesNotWaitForAnothers) {
  meet_on_two_streams();
  EXPECT_TRUE(met());
}

TEST_F(Rendezvous, AGraphsBranchDoesNotWaitForTheOther) {
  Graph::record([&] { meet_on_two_streams(); }).replay();
  EXPECT_TRUE(met());
}

TEST(Large, ReductionsAndScansReachPast32Bits) {
  if (!has_gibibytes(48)) GTEST_SKIP() << "needs 48 GiB";
  const std::int64_t n = (std::int64_t{1} << 32) + 9;
  {
    const auto a = ones<std::uint8_t>(n);
    EXPECT_EQ(sum(a).item(), 4294967305);
    EXPECT_EQ(cumsum(a)(-1).item(), 4294967305);
    a(n - 3) += 1;
    EXPECT_EQ(argmax(a).item(), 4294967302);
    EXPECT_EQ(flatnonzero(a > 1).item(), 4294967302);
    EXPECT_EQ(take(a, asarray({n - 3})).item(), 2);
  }
  trim_memory();
}

TEST(Large, SinglePrecisionDoesNotSaturateOnAnyPath) {
  if (!has_gibibytes(4)) GTEST_SKIP() << "needs 4 GiB";
  const auto a = ones<float>({400'000'000, 1});
  for (const bool keepdims : {false, true}) {
    for (const AxisSelection& axis : {AxisSelection(), AxisSelection(0)}) {
      EXPECT_EQ(sum(a, {.axis = axis, .keepdims = keepdims}).item(), 4e8F);
      EXPECT_EQ(mean(a, {.axis = axis, .keepdims = keepdims}).item(), 1);
      EXPECT_EQ(var(a, {.axis = axis, .keepdims = keepdims}).item(), 0);
    }
  }
  EXPECT_EQ(sum(a.reshape({-1, 2}), 0).to_vector(), std::vector<float>(2, 2e8F));
}

}  // namespace
