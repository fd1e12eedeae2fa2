#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace cusk {

/// The CPU, or one CUDA GPU that is known to exist.
class Device {
 public:
  static constexpr Device cpu() { return Device(-1); }

  /// Throws DeviceError, with the cause, if there is no such GPU.
  static Device cuda(int index = 0);

  /// Reads "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view name);

  /// Where new arrays go: the innermost DeviceScope of this thread, else $CUSK_DEVICE, else the
  /// thread's current CUDA device, else the CPU.
  static Device current();

  constexpr bool is_cpu() const { return index_ < 0; }
  constexpr bool is_cuda() const { return index_ >= 0; }

  /// The CUDA device number, or -1 for the CPU.
  constexpr int index() const { return index_; }

  friend constexpr bool operator==(Device, Device) = default;

 private:
  explicit constexpr Device(int index) : index_(index) {}
  int index_;
};

/// "cpu" or "cuda:N".
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

/// Sets Device::current() for this thread while it lives. CUDA's own current device is untouched.
class DeviceScope {
 public:
  explicit DeviceScope(Device device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  Device device_;
  const Device* outer_;
};

struct DeviceInfo {
  Device device = Device::cpu();
  std::string name{};
  std::size_t memory_bytes = 0;
  int processors = 0;          ///< OpenMP threads, or streaming multiprocessors.
  int compute_capability = 0;  ///< 90 for sm_90; 0 for the CPU.
};

/// The CPU, then each GPU.
std::vector<DeviceInfo> devices();

/// The number of GPUs that Device::cuda accepts.
int gpu_count();

/// Why gpu_count() is zero; empty if it is not.
std::string why_no_gpu();

}  // namespace cusk

// Code built with `--default-stream per-thread` has a default stream for each thread. Only CUDA's
// legacy stream is in order with all of those, so it becomes cusk's default when such code loads.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
namespace cusk::detail {
bool default_to_legacy_stream() noexcept;
inline const bool defaults_to_legacy_stream = default_to_legacy_stream();
}  // namespace cusk::detail
#endif
