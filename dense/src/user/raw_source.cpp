#include "user/raw_source.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <cusk/internal/cuda_launch.hpp>
#include <cusk/internal/cuda_status.hpp>

#include "gpu/compiler.hpp"

namespace cusk::detail::dense {
namespace {

// "N=4" of "-DN=4", or nothing for another option.
std::optional<std::string> definition_in(const std::string& option) {
  for (const std::string_view flag : {"-D", "--define-macro="}) {
    if (option.starts_with(flag)) return option.substr(flag.size());
  }
  return std::nullopt;
}

// The user's macros follow our headers, which they would break. So would an older standard.
const Binary& binary_of(const RawSource& raw, int architecture) {
  Source source{
      .text = "#include \"gpu/user.cuh\"\n#include \"gpu/signature.cuh\"\n",
      .names = {"&" + raw.name, fmt::format("&{0}::signature<decltype({0}::describe(&{1}))>",
                                            "cusk::detail::scalar", raw.name)},
      .reads_other_files = raw.text.find("include") != std::string::npos};
  for (const std::string& option : raw.options.options) {
    if (const auto macro = definition_in(option)) {
      const std::size_t equals = macro->find('=');
      source.text += fmt::format("#define {} {}\n", macro->substr(0, equals),
                                 equals == std::string::npos ? "1" : macro->substr(equals + 1));
    } else if (!option.starts_with("-std=") && !option.starts_with("--std=")) {
      source.options.push_back(option);
      source.reads_other_files |= option.find("include") != std::string::npos;
    }
  }
  source.text += fmt::format("#line 1 \"source\"\n{}\n", raw.text);
  return compiled(source, architecture);
}

dim3 dimensions(const Shape& shape) {
  const auto along = [&](int axis) {
    return axis < shape.size() ? static_cast<unsigned>(shape[axis]) : 1;
  };
  return {along(0), along(1), along(2)};
}

}  // namespace

std::vector<RawParameter> parameters_of(const RawSource& source, int architecture) {
  // An int template argument is mangled as Li<number>E.
  const std::string& mangled = binary_of(source, architecture).names[1];
  std::vector<int> numbers;
  for (auto at = mangled.find("Li", mangled.find("List") + 1); at != std::string::npos;
       at = mangled.find("Li", at + 1)) {
    numbers.push_back(std::stoi(mangled.substr(at + 2)));
  }
  std::vector<RawParameter> parameters;
  for (std::size_t i = 0; i < numbers.size(); i += 4) {
    const auto kind = static_cast<Kind>(numbers[i + 2]);
    parameters.push_back(
        {static_cast<RawParameter::Form>(numbers[i]), static_cast<std::size_t>(numbers[i + 1]),
         kind <= Kind::complex ? std::optional(sized(kind, numbers[i + 3])) : std::nullopt,
         static_cast<std::size_t>(numbers[i + 3])});
  }
  return parameters;
}

const RawFunction& function_on(Device device, RawSource& source) {
  const std::lock_guard lock(source.mutex);
  RawFunction& function = source.by_device[device.index()];
  if (function.kernel == nullptr) {
    const int architecture = architecture_of(device);
    const Binary& binary = binary_of(source, architecture);
    function = {load_kernel(binary, binary.names[0], device), parameters_of(source, architecture)};
  }
  return function;
}

// A plain launch: the user's kernel does not wait for the one before it by itself.
void launch_raw(Device device, const void* kernel, const LaunchOptions& options, void** arguments) {
  constexpr std::size_t shared_without_asking = std::size_t{48} << 10;
  const OnGpu on(device);
  if (options.shared_bytes > shared_without_asking) {
    check(cudaFuncSetAttribute(
              kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
              static_cast<int>(std::min<std::size_t>(options.shared_bytes, INT32_MAX))),
          "reserving a RawKernel's shared memory");
  }
  const cudaError_t status =
      submit_kernel(device, {kernel, dimensions(options.grid), dimensions(options.block),
                             options.shared_bytes, arguments});
  if (status == cudaSuccess) return;
  check(status, fmt::format("launching a RawKernel with grid {} and block {}",
                            to_string(options.grid), to_string(options.block))
                    .c_str());
}

}  // namespace cusk::detail::dense
