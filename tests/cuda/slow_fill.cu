#include "cuda/user_code.hpp"

namespace {

__global__ void idle() {
  for (int i = 0; i < 40; ++i) __nanosleep(1'000'000);
}

__global__ void set_all(double* values, std::int64_t count, double value) {
  const std::int64_t i = blockIdx.x * std::int64_t{blockDim.x} + threadIdx.x;
  if (i < count) values[i] = value;
}

}  // namespace

void slow_fill(double* values, std::int64_t count, double value, cusk::NativeStream stream) {
  idle<<<1, 1, 0, stream>>>();
  set_all<<<static_cast<unsigned>((count + 255) / 256), 256, 0, stream>>>(values, count, value);
}
