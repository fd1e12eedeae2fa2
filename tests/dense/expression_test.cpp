// How expressions broadcast, overlap, fuse and fail.

#include <random>

#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;
using std::int64_t;

template <class T>
void check_random_broadcasts(int rounds) {
  std::mt19937 engine(7);
  constexpr std::array extents{0, 1, 2, 3, 4, 4, 5, 8, 8, 17};
  for (int round = 0; round < rounds; ++round) {
    Integers shape(engine() % 5);
    for (int64_t& extent : shape) extent = extents.at(engine() % extents.size());
    const auto operand = [&] {
      Integers own(shape.begin() + static_cast<int>(engine() % (shape.size() / 2 + 1)),
                   shape.end());
      for (int64_t& extent : own) extent = engine() % 4 == 0 ? 1 : extent;
      return Sample<T>(own, layouts.at(engine() % 2 * (engine() % layouts.size())));
    };
    const Sample<T> a = operand();
    const Sample<T> b = operand();
    const Sample<T> target(shape, layouts.at(engine() % 2 * (engine() % layouts.size())));
    target.array += a.array * b.array;
    const Dense product = reference::combine(a.values, b.values, std::multiplies());
    EXPECT_MATCH(target.array, reference::combine(target.values, product, std::plus())) << round;
  }
}

TEST(Expression, RandomDoubleViewsBroadcast) { check_random_broadcasts<double>(120); }
TEST(Expression, RandomByteViewsBroadcast) { check_random_broadcasts<std::int8_t>(80); }
TEST(Expression, RandomComplexViewsBroadcast) { check_random_broadcasts<std::complex<float>>(40); }

TEST(Expression, LongAndDeepArraysAreCoveredToTheirEnds) {
  for (const Integers& shape :
       {Integers{70001}, Integers{65536}, Integers{131, 258}, Integers{2, 1, 2, 3, 2, 2, 3, 2}}) {
    for (const Layout layout : layouts) {
      const Sample<float> a(shape, layout);
      const Sample<float> b(shape, Layout::contiguous);
      EXPECT_MATCH(a.array - b.array, reference::combine(a.values, b.values, std::minus()));
    }
  }
}

TEST(Expression, AnOverlappingTargetSeesTheOldValues) {
  const int64_t n = 1500;
  const Array<int64_t> a = 3 * arange(n)(slice(), newaxis) + arange(n);
  a += a.transpose();
  EXPECT_TRUE(array_equal(a, 4 * (arange(n)(slice(), newaxis) + arange(n))));
  EXPECT_EQ(a.sum().item(), 13491000000);

  const auto v = arange(1000003);
  v(slice(1, none)) = v(slice(-1)) * 1;
  EXPECT_MATCH(v(slice(4)), line({0, 0, 1, 2}));
  EXPECT_EQ(v.sum().item(), 500001500001);

  const auto w = arange(1, 100001);
  w -= w(0);
  w.assign(w(flip(arange(100000))));
  EXPECT_TRUE(array_equal(w, arange(99999, -1, -1)));
}

TEST(Expression, AStatementIsOneStepWithoutATemporary) {
  const auto a = linspace(0, 1, 100000);
  const auto out = zeros_like(a);
  const auto total = zeros<double>({});
  reset_peak_memory();
  const std::size_t before = memory_stats().bytes_in_use;
  const Graph graph = Graph::record([&] {
    out.assign(a * a + exp(-0.5 * a * a) - 2 * a);
    out += out * a;
    total.assign(sum(square(a - out)));
  });
  graph.replay();
  EXPECT_EQ(to_string(graph),
            "0: compute (100000,): multiply, exp, add, subtract\n"
            "1: compute (100000,): multiply, add; after 0\n"
            "2: reduce (100000,): subtract, square; after 1\n3: copy (); after 2\n");
  EXPECT_LT(memory_stats().peak_bytes - before, a.nbytes() / 20);
  EXPECT_EQ(total.item(), sum(square(a - out)).item());
}

// A return statement turns a name into an rvalue, so this compiles.
template <class Make, class Change>
Array<int64_t> returned_after(const Make& make, const Change& change) {
  auto named = make();
  change();
  return named;
}

TEST(Expression, ANamedOneThatIsReturnedKeepsItsValues) {
  const auto a = arange(4);
  const auto indices = asarray<int64_t>({3, 1});
  const Graph increment = Graph::record([&] { a += 1; });
  EXPECT_MATCH(returned_after([&] { return 2 * a; }, [&] { a(1) = 5; }), line({0, 2, 4, 6}));
  EXPECT_MATCH(returned_after([&] { return -a; }, [&] { increment.replay(); }),
               line({0, -5, -2, -3}));
  EXPECT_MATCH(returned_after([&] { return a(a > 3); }, [&] { a *= 2; }), line({6, 4}));
  EXPECT_MATCH(returned_after([&] { return a(indices) + 1; }, [&] { indices += 1L << 40; }),
               line({9, 13}));
  const auto on_host = asarray<int64_t>({1, 2}, Device::cpu());
  EXPECT_MATCH(
      returned_after([&] { return on_host + 1; }, [&] { *on_host.data() = 7; }).to(a.device()),
      line({2, 3}));
}

TEST(Expression, OurNamesWinBesideTheStandardOnes) {
  using namespace std;
  EXPECT_EQ(empty<double>({3, 4}).shape(), Shape(3, 4));
  EXPECT_MATCH(sqrt(abs(pow(arange(3), 2))) + max(arange(3)), line({2, 3, 4}));
}

TEST(Expression, AVeryLongOneIsSplit) {
  const auto a = arange(5);
  Expression<int64_t> total = a + 0;
  for (int i = 0; i < 1000; ++i) total = std::move(total) + a;
  EXPECT_MATCH(std::move(total), line({0, 1001, 2002, 3003, 4004}));
}

TEST(Expression, HasAnArraysMembers) {
  const auto m = arange(6).reshape({2, 3});
  const Array<const int64_t> read_only = m;
  EXPECT_EQ((2 * read_only).to_vector(), (Integers{0, 2, 4, 6, 8, 10}));
  EXPECT_MATCH((m + 1).transpose()(2), line({3, 6}));
  EXPECT_MATCH((m * m).sum(1), line({5, 50}));
  EXPECT_MATCH(m.max({.axis = 0, .keepdims = true}), Dense{{1, 3}, {3, 4, 5}});
  EXPECT_MATCH(m.astype<float>().mean({0, 1}), scalar(2.5));
  EXPECT_MATCH(m.cumsum({.axis = 0}).take(1, {.axis = 1}).repeat(2, {.axis = 0}),
               line({1, 1, 5, 5}));
  EXPECT_MATCH((-m).argsort({.axis = 0}).cumsum(1).take(0, 0), line({1, 2, 3}));
  EXPECT_EQ(sum(m) > 14 ? 1 : 0, 1);
  EXPECT_EQ(testing::PrintToString(eval(m(0) - 1)), "[-1  0  1]");
}

TEST(Expression, BadOperandsAreTypedErrorsThatChangeNothing) {
  const auto a = ones<double>({2, 3});
  EXPECT_ERROR(ShapeError, "(2, 3) and (4,)", eval(a + ones<double>(4)));
  EXPECT_ERROR(ShapeError, "(2, 3) to (3,)", a(0) += a);
  EXPECT_ERROR(ShapeError, "(1, 2, 3) to (2, 3)", a += a(newaxis));
  EXPECT_ERROR(ValueError, "broadcast", broadcast_to(a(0), {2, 3}) += a);
  EXPECT_ERROR(ValueError, "broadcast", broadcast_to(a(0), {2, 3}).assign(a * 2));
  const auto wide = broadcast_to(a(0, 0), {int64_t{1} << 40});
  EXPECT_ERROR(OverflowError, "", eval(wide + wide(slice(), newaxis)));
  EXPECT_EQ(a.sum().item(), 6);
}

TEST(Expression, MixedDevicesAreTypedErrors) {
  if (Device::current().is_cpu()) GTEST_SKIP() << "needs two devices";
  const auto a = ones<double>({2, 2});
  const auto host = ones<double>({2, 2}, Device::cpu());
  const auto indices = arange(2, Device::cpu());
  EXPECT_ERROR(DeviceError, "is on cpu", eval(a + host));
  EXPECT_ERROR(DeviceError, "is on cpu", a.assign(2 * host));
  EXPECT_ERROR(DeviceError, "is on cpu", matmul(a, host));
  EXPECT_ERROR(DeviceError, "is on cpu", concatenate({a, host}));
  EXPECT_ERROR(DeviceError, "is on cpu", take(a, indices));
  EXPECT_ERROR(DeviceError, "is on cpu", add_at(a, 0, host(0)));
  EXPECT_ERROR(DeviceError, "is on cpu", a(host > 0) = 1);
  EXPECT_ERROR(DeviceError, "is on cpu", searchsorted(a(0), host));
  EXPECT_ERROR(DeviceError, "is on cpu", repeat(a, indices, 0));
  EXPECT_EQ(sum(host * 2).device(), Device::cpu());
  EXPECT_EQ(a.sum().item(), 4);
}

// Statements of every kind, none of which waits.
void advance(const Array<double>& u, const Array<double>& time, const Array<int64_t>& places) {
  u(slice(1, -1)) += 0.1 * (u(slice(2, none)) - 2 * u(slice(1, -1)) + u(slice(-2)));
  u(u > 1) = 1;
  u += 1e-3 * (sin(time) * matmul(u, u.transpose()) / norm(u) + roll(cumsum(u, 0), 1));
  u(0) = sort(u(1)) + sort(u, 0)(1) - u.stddev(0);
  add_at(u, places, take(u, places, {.axis = 0, .mode = IndexMode::clip}) / 64,
         {.mode = IndexMode::wrap});
  time += 0.25;
}

TEST(Expression, AGraphReplaysTheSameBits) {
  const Sample<double> start({40, 40}, Layout::contiguous);
  const auto places = asarray<int64_t>({3, 41, 3});
  const auto replayed = start.array.copy();
  const auto replayed_time = zeros<double>({});
  const Graph graph = Graph::record([&] { advance(replayed, replayed_time, places); });
  graph.replay(20);
  const auto time = zeros<double>({});
  for (int step = 0; step < 20; ++step) advance(start.array, time, places);
  EXPECT_TRUE(array_equal(replayed, start.array));
  EXPECT_EQ(replayed_time.item(), 5);
}

TEST(Expression, AGraphRefusesWhatWaitsOrRebinds) {
  auto a = arange(4);
  const auto indices = arange(2);
  EXPECT_ERROR(ValueError, "rebinding", Graph::record([&] { a = a + 1; }));
  EXPECT_ERROR(ValueError, "on the host", Graph::record([&] { allclose(a, a); }));
  EXPECT_ERROR(ValueError, "wrap or clip", Graph::record([&] { take(a, indices); }));
  EXPECT_ERROR(ValueError, "mask", Graph::record([&] { eval(a(a > 1)); }));
  EXPECT_MATCH(a + 1, line({1, 2, 3, 4}));
}

}  // namespace
