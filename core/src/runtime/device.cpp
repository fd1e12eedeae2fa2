#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <ostream>

#include <fmt/core.h>

#include <cusk/core/device.hpp>
#include <cusk/core/error.hpp>
#include <cusk/internal/trace.hpp>

#include "runtime/backend.hpp"

namespace cusk {
namespace {

thread_local const Device* scoped_device = nullptr;

std::optional<Device> device_from_environment() {
  const char* name = std::getenv("CUSK_DEVICE");
  if (name == nullptr || *name == '\0') return std::nullopt;
  try {
    const Device device = Device::parse(name);
    detail::log_event("device", [&] { return to_string(device) + ", as CUSK_DEVICE says"; });
    return device;
  } catch (const Error& error) {
    throw DeviceError(fmt::format("CUSK_DEVICE: {}", error.what()));
  }
}

// Warns if the answer would surprise the owner of a GPU.
bool gpu_can_be_default() {
  const std::string cause =
      gpu_count() == 0 ? why_no_gpu()
                       : detail::why_kernels_cannot_run(Device::cuda(detail::current_gpu()));
  detail::log_event("device", [&] {
    return cause.empty() ? "the thread's current CUDA device" : "cpu, because " + cause;
  });
  if (cause.empty()) return true;
  std::error_code ignored;
  const bool gpu_present = std::filesystem::exists("/dev/nvidiactl", ignored);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const bool hidden_on_purpose = visible != nullptr && (*visible == '\0' || *visible == '-');
  if (gpu_present && !hidden_on_purpose) {
    fmt::print(stderr, "cusk: warning: using the CPU although there is a GPU: {}\n", cause);
  }
  return false;
}

}  // namespace

Device Device::cuda(int index) {
  const int count = gpu_count();
  if (count == 0) {
    throw DeviceError(fmt::format("cuda:{} is not available: {}", index, why_no_gpu()));
  }
  if (index < 0 || index >= count) {
    throw DeviceError(
        fmt::format("cuda:{} is not available: the last GPU is cuda:{}", index, count - 1));
  }
  return Device(index);
}

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    int index = 0;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, index);
    if (error == std::errc() && end == last) return cuda(index);
  }
  throw ValueError(fmt::format("unknown device '{}': use cpu, cuda or cuda:N", name));
}

Device Device::current() {
  if (scoped_device != nullptr) return *scoped_device;
  static const std::optional<Device> named = device_from_environment();
  if (named) return *named;
  static const bool use_gpu = gpu_can_be_default();
  return use_gpu ? cuda(detail::current_gpu()) : cpu();
}

std::string to_string(Device device) {
  return device.is_cpu() ? "cpu" : fmt::format("cuda:{}", device.index());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

DeviceScope::DeviceScope(Device device) : device_(device), outer_(scoped_device) {
  scoped_device = &device_;
}

DeviceScope::~DeviceScope() { scoped_device = outer_; }

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all{detail::cpu_backend().info()};
  for (int index = 0; index < gpu_count(); ++index) {
    all.push_back(detail::gpu_backend(Device::cuda(index)).info());
  }
  return all;
}

int gpu_count() { return detail::gpu_census().count; }

std::string why_no_gpu() { return detail::gpu_census().why_none; }

detail::Backend& detail::backend(Device device) {
  return device.is_cpu() ? cpu_backend() : gpu_backend(device);
}

}  // namespace cusk
