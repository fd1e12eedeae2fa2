#include <algorithm>
#include <array>

#include <cusk/internal/loop.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "core/counting.hpp"
#include "core/sample_kernels.hpp"
#include "support/matrices.hpp"

namespace {

using namespace cusk;

// Around the sizes of a warp and a block, and past the point where a thread takes several items.
constexpr std::array<std::int64_t, 8> sizes{0, 1, 31, 256, 257, 4097, 300'001, 1'100'003};

TEST(Primitives, ForEachVisitsEveryItemOnce) {
  for (const std::int64_t n : sizes) {
    const auto values = zeros<std::int64_t>(n + 1);
    increment(values(slice(n)));
    increment(values(slice(n)), {.threads = 1024, .items_per_thread = 8, .backwards = true});
    Integers expected(n, 2);
    expected.push_back(0);
    ASSERT_EQ(values.to_vector(), expected) << n;
  }
}

TEST(Primitives, ReductionsAreAccurateAndRepeat) {
  support::Random random;
  for (const std::int64_t n : sizes) {
    const support::Vector host = random.vector(n);
    const auto values = support::to_device<double>(host);
    long double expected = 0;
    for (const auto value : host) expected += value.real();
    const double sum = sum_of(values, {.threads = 512});
    EXPECT_NEAR(sum, static_cast<double>(expected),
                static_cast<double>(n) * support::epsilon<double>);
    EXPECT_EQ(sum_of(values, {.threads = 512, .backwards = true}), sum);
  }
}

TEST(Primitives, SumsOfAnyWidthShareOneScratch) {
  const detail::ReductionScratch scratch(Device::current(), 5'000'000);
  // Around the most blocks that one warp, and that one block, collects in a round.
  for (const std::int64_t blocks : {19'000, 2, 3, 32, 33, 513, 64, 65, 256, 257, 512}) {
    const std::int64_t n = 256 * blocks - 5;
    for (const int words : {8, 1, 3, 2}) {
      Integers expected(words);
      for (int w = 0; w < words; ++w) expected[w] = n * (n - 1) / 2 + w * n;
      EXPECT_EQ(sums_of_numbers(scratch, n, words), expected) << blocks;
    }
  }
}

TEST(Primitives, FindFirstGivesTheEarliest) {
  const auto values = zeros<double>(300'001);
  EXPECT_EQ(first_non_finite(values), std::nullopt);
  values(slice(70'001, none, 999)) = support::infinity;
  EXPECT_EQ(first_non_finite(values), 70'001);
}

TEST(Primitives, ScanTurnsCountsIntoOffsets) {
  for (const std::int64_t n : sizes) {
    const auto counts = counting(n + 1);
    Integers expected = count_to(n + 1);
    for (std::int64_t& i : expected) i = i * (i - 1) / 2;
    EXPECT_EQ(detail::counts_to_offsets(counts), expected.back());
    ASSERT_EQ(counts.to_vector(), expected);
  }
}

TEST(Primitives, SortIsStable) {
  support::Random random;
  for (const int bits : {1, 13, 24, 62}) {
    std::vector<std::uint64_t> host(50'001);
    for (auto& key : host) key = random.integer(0, (std::int64_t{1} << bits) - 1);
    Integers expected = count_to(std::ssize(host));
    std::stable_sort(expected.begin(), expected.end(),
                     [&](auto a, auto b) { return host[a] < host[b]; });
    auto keys = asarray(host);
    auto order = counting(host.size());
    detail::sort_by_key(keys, order, bits);
    std::sort(host.begin(), host.end());
    EXPECT_EQ(keys.to_vector(), host);
    EXPECT_EQ(order.to_vector(), expected);
  }
}

TEST(Loop, RecordsWithoutRunningAndThenRepeats) {
  const auto counter = full(1, 5);
  const auto values = zeros<std::int64_t>(3);
  const detail::Loop loop(counter.untyped().buffer, [&] {
    const auto temporary = values.copy();
    increment(temporary);
    values.assign(temporary);
    count_down(counter.untyped().buffer);
  });
  EXPECT_EQ(values.to_vector(), Integers(3, 0));
  loop.run();
  EXPECT_EQ(values.to_vector(), Integers(3, 5));
  const StreamScope elsewhere{Stream()};
  counter.assign(2);
  loop.run();
  EXPECT_EQ(values.to_vector(), Integers(3, 7));
}

TEST(Loop, RefusesWhatWouldNotReplay) {
  const auto counter = full(1, 5);
  const Buffer& flag = counter.untyped().buffer;
  EXPECT_ERROR(ValueError, "recorded work", detail::Loop(flag, [&] { counter.item(); }));
  EXPECT_ERROR(ValueError, "recorded work", detail::Loop(flag, [] { asarray({1, 2}); }));
  EXPECT_ERROR(ValueError, "recorded work",
               detail::Loop(flag, [] { Stream::current().synchronize(); }));
  EXPECT_EQ(counter.item(), 5);
}

}  // namespace
