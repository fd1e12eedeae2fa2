#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <cusk/dense/user_kernels.hpp>

namespace cusk::detail::dense {

struct RawParameter {
  /// As gpu/signature.cuh counts.
  enum class Form : std::uint8_t { value, pointer, const_pointer, view, const_view };

  Form form;
  std::size_t bytes;
  std::optional<DType> dtype;  ///< Of the value or its elements, if that is a number.
  std::size_t element_bytes;   ///< Zero for void.
};

struct RawFunction {
  const void* kernel = nullptr;
  std::vector<RawParameter> parameters{};
};

struct RawSource {
  std::string text;
  std::string name;
  RawKernelOptions options;
  std::mutex mutex{};
  std::map<int, RawFunction> by_device{};
};

// Only in a CUDA build.

/// The kernel's parameters, which needs no GPU.
std::vector<RawParameter> parameters_of(const RawSource& source, int architecture);
const RawFunction& function_on(Device device, RawSource& source);
void launch_raw(Device device, const void* kernel, const LaunchOptions& options, void** arguments);

}  // namespace cusk::detail::dense
