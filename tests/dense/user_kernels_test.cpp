#include "dense/rehearsal.hpp"
#include "dense/samples.hpp"

namespace {

using namespace cusk;
using namespace support;

constexpr const char* source = R"(
extern "C" __global__ void axpy(double a, const double* x, double* __restrict__ y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

struct Step { float by; int times; };

template <class T>
__global__ void number(cusk::StridedView<T> out, Step step) {
  out(blockIdx.y, threadIdx.x) = (blockIdx.y * blockDim.x + threadIdx.x) * step.by * step.times;
}

__global__ void reverse(cusk::complex<float>* z) {
  extern __shared__ cusk::complex<float> staged[];
  staged[threadIdx.x * 100] = z[threadIdx.x];
  __syncthreads();
  z[threadIdx.x] = staged[(blockDim.x - 1 - threadIdx.x) * 100];
})";

struct Step {
  float by;
  int times;
};

class OnGpu : public testing::Test {
  void SetUp() override {
    if (Device::current().is_cpu()) GTEST_SKIP() << "runs CUDA code";
  }
};

// Compiling needs no GPU.
class WithCompiler : public testing::Test {
  void SetUp() override {
    if (CUSK_WITH_CUDA == 0) GTEST_SKIP() << "needs NVRTC";
  }
  Rehearsal rehearsal_;
};

TEST_F(OnGpu, ARawKernelTakesPointersViewsAndValues) {
  const RawKernel axpy(source, "axpy");
  const auto y = ones<double>(300);
  axpy(3, 128, 2.0, arange<double>(300) + 1, y, 300);
  axpy(0, 128, 2.0, y, y, 300);
  const Graph graph = Graph::record([&] { axpy(3, 128, 1.0, y, y, 300); });
  graph.replay(2);
  EXPECT_EQ(to_string(graph), "0: axpy\n");
  EXPECT_TRUE(array_equal(y, 4 * (2 * arange(300) + 3)));

  const auto m = zeros<float>({3, 2});
  RawKernel(source, "number<float>")({1, 2}, 3, flip(m.transpose(), 0), Step{0.5, 4});
  EXPECT_MATCH(m, Dense{{3, 2}, {6, 0, 8, 2, 10, 4}});

  const auto z = arange<std::complex<float>>(64);
  RawKernel(source, "reverse").launch({.block = 64, .shared_bytes = 51200}, z);
  EXPECT_TRUE(array_equal(z, arange(63, -1, -1)));
}

TEST_F(OnGpu, ABadLaunchLeavesTheGpuUsable) {
  const auto y = ones<double>(4);
  const RawKernel axpy(source, "axpy");
  EXPECT_ERROR(DeviceError, "block (5000,)", axpy(1, 5000, 2.0, y, y, 4));
  EXPECT_ERROR(DeviceError, "is on cpu", axpy(1, 4, 2.0, y, y.to(Device::cpu()), 4));
  EXPECT_EQ(sum(y).item(), 4);
}

TEST_F(OnGpu, AnElementwiseKernelBroadcastsAndFuses) {
  const ElementwiseKernel<double(double, int)> gap(
      {"x", "y"}, "return twice(fabs(x - y));",
      {.name = "gap", .preamble = "double twice(double x) { return 2 * x; }"});
  const Sample<float> a({5, 1});
  const Sample<std::int8_t> b({4});
  EXPECT_MATCH(gap(a.array, b.array) + gap(0.5, b.array * 0),
               reference::combine(a.values, b.values,
                                  [](Number x, Number y) { return 2 * std::abs(x - y) + 1; }));
  EXPECT_EQ(sum(gap(arange(4), 1)).item(), 8);

  using C = std::complex<float>;
  const ElementwiseKernel<float16(C)> parts({"z"}, "return z.real() - z.im;");
  EXPECT_MATCH(parts(asarray<C>({{3, 1}})), line({2}));
}

TEST_F(OnGpu, UsersMacrosStayInTheirOwnCode) {
  const auto x = arange<double>(1000);
  using Unary = ElementwiseKernel<double(double)>;
  const Unary triple({"x"}, "return x * width;", {.preamble = "#define width 3\n # define C(a) a"});
  const Unary finite({"C"}, "return C < INFINITY ? C : M_PI;");
  EXPECT_TRUE(array_equal(finite(triple(x)), 3 * x));

  const char* macros = "#define T double\n__global__ void f(T* x) { *x = N + R; }";
  RawKernel(macros, "f", {.options = {"-DN=4", "-DR", "-std=c++17"}})(1, 1, x);
  EXPECT_EQ(x(0).item(), 5);
}

TEST_F(WithCompiler, ArgumentsAreChecked) {
  const RawKernel axpy(source, "axpy");
  const auto y = ones<double>(4);
  const Array<const double> fixed = y;
  EXPECT_ERROR(ValueError, "axpy takes 4 arguments, not 3", axpy(1, 4, 2.0, y, y));
  EXPECT_ERROR(ValueError, "1 of axpy is float32, and the kernel takes float64",
               axpy(1, 4, 2.0F, y, y, 4));
  EXPECT_ERROR(ValueError, "4 of axpy is int64", axpy(1, 4, 2.0, y, y, y.size()));
  EXPECT_ERROR(ValueError, "2 of axpy is int64", axpy(1, 4, 2.0, arange(4), y, 4));
  EXPECT_ERROR(ValueError, "is an array", axpy(1, 4, y, y, y, 4));
  EXPECT_ERROR(ValueError, "is a number", axpy(1, 4, 2.0, 2.0, y, 4));
  EXPECT_ERROR(ValueError, "read-only", axpy(1, 4, 2.0, fixed, fixed, 4));
  EXPECT_ERROR(ValueError, "not contiguous", axpy(1, 4, 2.0, flip(y), y, 4));
  EXPECT_ERROR(ValueError, "has 4 bytes, and the kernel takes 8",
               RawKernel(source, "number<double>")(1, 1, y, std::array{1}));
  EXPECT_ERROR(ValueError, "is float32", axpy(1, 4, 2.0, ones<float>(4).data(), y, 4));
  EXPECT_ERROR(ValueError, "or a pointer", axpy(1, 4, y.data(), y, y, 4));
  EXPECT_ERROR(ValueError, "2 of f is float64, and the kernel takes elements of 16 bytes",
               RawKernel("__global__ void f(void*, double2*) {}", "f")(1, 1, y, y));
  EXPECT_ERROR(ValueError, "broadcast",
               RawKernel(source, "number<double>")(1, 1, broadcast_to(y, {2, 4}), Step{}));
  EXPECT_ERROR(ValueError, "a block has", axpy(1, 0, 2.0, y, y, 4));
  EXPECT_ERROR(ValueError, "a grid has", axpy({1, 1, 1, 1}, 4, 2.0, y, y, 4));
}

TEST_F(WithCompiler, ErrorsCarryTheCompilersLog) {
  EXPECT_ERROR(CompileError, "source(2): error: identifier \"oops\" is undefined",
               RawKernel("\n__global__ void f() { oops; }", "f").compile());
  EXPECT_ERROR(CompileError, "\"missing\" is undefined", RawKernel(source, "missing").compile());
  EXPECT_ERROR(CompileError, "--no-such",
               RawKernel(source, "axpy", {.options = {"--no-such"}}).compile());
  using Unary = ElementwiseKernel<double(double)>;
  EXPECT_ERROR(CompileError, "body(1): error", eval(Unary({"x"}, "return y;")(ones<double>(1))));
  EXPECT_ERROR(CompileError, "missing return", eval(Unary({"x"}, "x += 1;")(ones<double>(1))));
  EXPECT_EQ(sum(arange(4)).item(), 6);
}

TEST_F(WithCompiler, TheCpuPointsToExpressions) {
  const auto y = ones<double>(4, Device::cpu());
  EXPECT_ERROR(DeviceError, "array expressions", RawKernel(source, "axpy")(1, 4, 2.0, y, y, 4));
  EXPECT_ERROR(DeviceError, "array expressions",
               y.assign(ElementwiseKernel<double(double)>({"x"}, "return 2 * x;")(y)));
}

TEST(UserKernels, TheCpuRefusesWithoutCompiling) {
  EXPECT_ERROR(DeviceError, "array expressions", RawKernel("", "f").compile(Device::cpu()));
  EXPECT_ERROR(DeviceError, "array expressions",
               eval(ElementwiseKernel<int(int)>({"x"}, "")(ones<int>(1, Device::cpu()))));
}

TEST(UserKernels, AStridedViewIndexesAnyArray) {
  const auto a = arange(24, Device::cpu()).reshape({2, 3, 4});
  const auto turned = flip(a.transpose(), 1);
  const StridedView<std::int64_t> view = strided_view(turned);
  const Integers expected = turned.to_vector();
  ASSERT_EQ(view.size(), 24);
  for (int i = 0; i < 24; ++i) EXPECT_EQ(view[i], expected[i]);
  EXPECT_EQ(view(3, 0, 1), 23);
}

}  // namespace
