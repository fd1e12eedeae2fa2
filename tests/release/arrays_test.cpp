// core and dense.

#include <sstream>

#include <cusk/dense.hpp>

#include "release/values.hpp"

namespace {

using namespace cusk;
using namespace std::complex_literals;
using release::holds;

TEST(Core, ArraysAndViews) {
  const Array<double> a = asarray<double>({2, 7, 1, 8, 3, 5});
  const Array<double> m = a.reshape({2, 3});
  EXPECT_EQ(m.shape(), Shape(2, 3));
  EXPECT_EQ(m.strides(), Strides(3, 1));
  EXPECT_EQ(m.nbytes(), 48U);
  EXPECT_TRUE(holds(m(1), {8, 3, 5}));
  EXPECT_TRUE(holds(a(slice(none, none, -2)), {5, 8, 7}));
  EXPECT_EQ(m(ellipsis, newaxis).ndim(), 3);
  EXPECT_FALSE(m.transpose().is_contiguous());
  EXPECT_TRUE(holds(ascontiguousarray(transpose(m, {1, 0})), {2, 8, 7, 3, 1, 5}));
  EXPECT_TRUE(holds(broadcast_to(asarray(4), 2), {4, 4}));

  const Array<const double> before = m.copy();
  m(slice(), 0) = 0;
  m(0).assign(full(3, 9.0));
  EXPECT_TRUE(holds(a, {9, 9, 9, 0, 3, 5}));
  EXPECT_EQ(before(1, 0).item(), 8);

  std::vector<float> mine{1, 2};
  const auto borrowed = Array<float>::borrow(mine.data(), {2}, Device::cpu());
  borrowed.assign(ones<float>(2).to(Device::cpu()));
  EXPECT_EQ(mine[1], 1);
  EXPECT_EQ(borrowed.data(), mine.data());

  std::ostringstream text;
  text << asarray<int>({{1, 2}, {3, 4}}) << Shape(5);
  EXPECT_EQ(text.str(), "[[1 2]\n [3 4]](5,)");
}

TEST(Core, DevicesStreamsAndGraphs) {
  const Device device = Device::current();
  EXPECT_EQ(Device::parse(to_string(device)), device);
  EXPECT_EQ(std::ssize(devices()), gpu_count() + 1);
  EXPECT_EQ(why_no_gpu().empty(), gpu_count() > 0);
  {
    const DeviceScope on(Device::cpu());
    EXPECT_TRUE(empty(1).device().is_cpu());
  }

  const Array<double> x = zeros(2);
  const Stream stream(device);
  const StreamScope ordered(stream);
  EXPECT_EQ(Stream::current(), stream);
  const Event start = Event::record();
  const Graph step = Graph::record([&] { x += 1; });
  step.replay(3);
  stream.wait(start);
  stream.synchronize();
  EXPECT_TRUE(start.done());
  EXPECT_GE(Event::record(stream).elapsed_ms_since(start), 0);
  EXPECT_TRUE(holds(x, {3, 3}));
}

TEST(Core, MemoryAndErrors) {
  const Device device = Device::current();
  reset_peak_memory();
  const Buffer buffer(4096);
  EXPECT_GE(memory_stats().peak_bytes, buffer.size());
  set_allocator(device, get_allocator(device));
  set_allocator(device, nullptr);
  set_memory_limit(device, memory_stats(device).bytes_in_use);
  EXPECT_THROW(zeros(1000), OutOfMemoryError);
  set_memory_limit(device, std::nullopt);
  trim_memory();

  EXPECT_THROW(zeros(2).reshape(3), ShapeError);
  EXPECT_THROW(zeros(2)(2), IndexError);
  EXPECT_THROW(zeros(2)(slice(0, 1, 0)), ValueError);
  EXPECT_THROW(Device::cuda(999), DeviceError);
  static_assert(std::derived_from<OverflowError, Error> &&
                std::derived_from<Error, std::runtime_error>);
}

TEST(Dense, Expressions) {
  const Array<double> a = arange(1.0, 4.0);
  const Array<double> w = a * a + exp(log(a)) - 1;
  EXPECT_TRUE(holds(w, {1, 5, 11}));
  EXPECT_TRUE(holds(where(a > 1 && a < 3, -a, pow(a, 2)), {1, -2, 9}));
  EXPECT_TRUE(holds(clip(a, none, 2).astype<int>() % 2, {1, 0, 0}));
  EXPECT_TRUE(holds(imag(conj(a * 2i)), {-2, -4, -6}));
  static_assert(std::same_as<decltype(eval(0.5 * ones<float>(1))), Array<float>>);
  EXPECT_TRUE(allclose(sqrt(square(a)), a, {.rtol = 1e-12, .atol = 0}));
  EXPECT_TRUE(array_equal(linspace(1, 4, 3, {.endpoint = false}), a));
}

TEST(Dense, ReductionsAndOrder) {
  const auto m = asarray<double>({{2, 7, 1}, {8, 3, 7}});
  EXPECT_TRUE(holds(m.sum(1), {10, 18}));
  EXPECT_EQ(max(m, {.axis = 0, .keepdims = true}).shape(), Shape(1, 3));
  EXPECT_TRUE(holds(argmin(m), {2}));
  EXPECT_TRUE(holds(var(m, {.axis = 0, .ddof = 1}), {18, 8, 18}));
  EXPECT_TRUE(holds(norm(m(0), 1), {10}));
  EXPECT_TRUE(holds(cumsum(m(0)), {2, 9, 10}));
  EXPECT_TRUE(holds(diff(m, {.n = 1, .axis = 0}), {6, -4, 6}));
  EXPECT_TRUE(holds(sort(m, 1), {1, 2, 7, 3, 7, 8}));
  EXPECT_TRUE(holds(searchsorted(arange(4), 2, {.side = Side::right}), {3}));
  EXPECT_TRUE(holds(unique_all(m).counts, {1, 1, 1, 2, 1}));
  const auto [counts, edges] = histogram(m, 2, {.range = {0, 10}});
  EXPECT_TRUE(holds(counts, {3, 3}));
  EXPECT_TRUE(holds(edges, {0, 5, 10}));
}

TEST(Dense, ShapesIndicesAndProducts) {
  const auto a = asarray<double>({1, 2, 3});
  EXPECT_TRUE(holds(concatenate({a, flip(a)}), {1, 2, 3, 3, 2, 1}));
  EXPECT_EQ(stack({a, a}, {.axis = 1}).shape(), Shape(3, 2));
  EXPECT_TRUE(holds(pad(a, {1, 0}, {.mode = PadMode::wrap}), {3, 1, 2, 3}));
  EXPECT_TRUE(holds(take(a, {4}, {.mode = IndexMode::wrap}), {2}));
  EXPECT_TRUE(holds(meshgrid(a, a(slice(2)), {.indexing = Indexing::ij})[1], {1, 2, 1, 2, 1, 2}));
  EXPECT_TRUE(holds(matmul(outer(a, a), a), {14, 28, 42}));
  EXPECT_TRUE(holds(einsum("i,ij->j", a, eye(3, 3, 1)), {0, 1, 2}));
  a(a > 2) = 0;
  add_at(a, asarray({0, 0}), 5);
  EXPECT_TRUE(holds(a, {11, 2, 0}));
  EXPECT_TRUE(holds(flatnonzero(a), {0, 1}));
}

TEST(Dense, OwnKernels) {
  const ElementwiseKernel<double(double, double)> gap({"x", "y"}, "return fabs(x - y);");
  const RawKernel twice(R"(extern "C" __global__ void twice(double* x) { x[threadIdx.x] *= 2; })",
                        "twice");
  const auto a = asarray<double>({1, 5});
  EXPECT_EQ(strided_view(a).size(), 2);
  if (a.device().is_cpu()) {
    EXPECT_THROW(eval(gap(a, 3)), DeviceError);
    EXPECT_THROW(twice(1, 2, a), DeviceError);
  } else {
    twice.launch({.grid = 1, .block = 2}, a);
    EXPECT_TRUE(holds(gap(a, 3), {1, 7}));
  }
}

}  // namespace
