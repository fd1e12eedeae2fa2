#include "gpu/compiler.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <unordered_map>

#include <fmt/format.h>
#include <nvrtc.h>

#include <cusk/dense/user_kernels.hpp>
#include <cusk/internal/cuda_status.hpp>
#include <cusk/internal/nvrtc_builtins.hpp>
#include <cusk/internal/trace.hpp>

#include "gpu/embedded.hpp"

namespace cusk::detail::dense {
namespace {

struct Loaded {
  std::mutex mutex;
  std::unordered_map<std::string, Binary> binaries;
  std::map<const Binary*, cudaLibrary_t> libraries;
};

Loaded& loaded() {
  static auto* const instance = new Loaded;
  return *instance;
}

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS) {
    throw CompileError(fmt::format("NVRTC failed: {}", nvrtcGetErrorString(status)));
  }
}

[[noreturn]] void throw_with_log(nvrtcProgram program, nvrtcResult status) {
  std::size_t size = 0;
  check_nvrtc(nvrtcGetProgramLogSize(program, &size));
  std::vector<char> log(size + 1);
  check_nvrtc(nvrtcGetProgramLog(program, log.data()));
  std::istringstream lines(log.data());
  std::string cause;
  while (std::getline(lines, cause) && cause.find("error") == std::string::npos) {
  }
  throw CompileError(fmt::format("the kernel does not compile: {}\n{}",
                                 lines ? cause : nvrtcGetErrorString(status), log.data()));
}

// The newest architecture up to the given one that NVRTC knows. If it knows none that old, the
// given one, which NVRTC will refuse by name.
int nearest_known(int architecture) {
  int count = 0;
  check_nvrtc(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> ascending(count);
  check_nvrtc(nvrtcGetSupportedArchs(ascending.data()));
  const auto newer = std::ranges::upper_bound(ascending, architecture);
  return newer == ascending.begin() ? architecture : *(newer - 1);
}

Binary run_nvrtc(const Source& source, const std::vector<std::string>& options, bool as_ptx) {
  const Phase phase("kernel compilation");
  load_nvrtc_builtins();
  nvrtcProgram program = nullptr;
  check_nvrtc(nvrtcCreateProgram(&program, source.text.c_str(), "kernel.cu",
                                 static_cast<int>(embedded_names.size()), embedded_texts.data(),
                                 embedded_names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  for (const std::string& name : source.names) {
    check_nvrtc(nvrtcAddNameExpression(program, name.c_str()));
  }
  std::vector<const char*> flags;
  flags.reserve(options.size());
  for (const std::string& option : options) flags.push_back(option.c_str());
  const nvrtcResult status =
      nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  if (status != NVRTC_SUCCESS) throw_with_log(program, status);

  Binary binary;
  std::size_t size = 0;
  check_nvrtc((as_ptx ? nvrtcGetPTXSize : nvrtcGetCUBINSize)(program, &size));
  if (size == 0) throw CompileError("the kernel's options leave no machine code");
  binary.image.resize(size);
  check_nvrtc((as_ptx ? nvrtcGetPTX : nvrtcGetCUBIN)(program, binary.image.data()));
  for (const std::string& name : source.names) {
    const char* mangled = nullptr;
    check_nvrtc(nvrtcGetLoweredName(program, name.c_str(), &mangled));
    binary.names.emplace_back(mangled);
  }
  return binary;
}

}  // namespace

int architecture_of(Device device) {
  int major = 0;
  int minor = 0;
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device.index()),
        "querying a device");
  check(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device.index()),
        "querying a device");
  return 10 * major + minor;
}

const Binary& compiled(const Source& source, int architecture) {
  // A GPU that is newer than NVRTC gets PTX, which its driver compiles.
  const int target = nearest_known(architecture);
  const bool as_ptx = target != architecture;
  // NVRTC's own cache would only duplicate ours.
  std::vector<std::string> options{fmt::format("-arch={}_{}", as_ptx ? "compute" : "sm", target),
                                   "-std=c++20", "-default-device", "--no-cache"};
  options.insert(options.end(), source.options.begin(), source.options.end());
  int major = 0;
  int minor = 0;
  check_nvrtc(nvrtcVersion(&major, &minor));
  const std::string key =
      fmt::format("NVRTC {}.{}\n{}\n{:?}\n{:?}\n{}", major, minor, embedded_digest,
                  fmt::join(options, " "), fmt::join(source.names, " "), source.text);

  std::unique_lock lock(loaded().mutex);
  const auto found = loaded().binaries.find(key);
  if (found != loaded().binaries.end()) return found->second;
  // Other threads may launch and compile meanwhile.
  lock.unlock();
  Binary binary = cached_on_disk(key, !source.reads_other_files,
                                 [&] { return run_nvrtc(source, options, as_ptx); });
  lock.lock();
  return loaded().binaries.try_emplace(key, std::move(binary)).first->second;
}

const void* load_kernel(const Binary& binary, const std::string& name, Device device) {
  const OnGpu on(device);
  const std::lock_guard lock(loaded().mutex);
  cudaLibrary_t& library = loaded().libraries[&binary];
  if (library == nullptr) {
    check(cudaLibraryLoadData(&library, binary.image.data(), nullptr, nullptr, 0, nullptr, nullptr,
                              0),
          "loading a compiled kernel");
  }
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library, name.c_str()), "finding a compiled kernel");
  return kernel;
}

}  // namespace cusk::detail::dense
