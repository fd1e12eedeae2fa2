#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/core/device.hpp>

#include "commands.hpp"
#include "output.hpp"

namespace cli {
namespace {

void list_as_json() {
  nlohmann::ordered_json result{{"default", to_string(cusk::Device::current())}};
  for (const cusk::DeviceInfo& info : cusk::devices()) {
    auto& entry =
        result["devices"].emplace_back(nlohmann::ordered_json{{"device", to_string(info.device)},
                                                              {"name", info.name},
                                                              {"memory_bytes", info.memory_bytes},
                                                              {"processors", info.processors}});
    if (info.device.is_cuda()) entry["compute_capability"] = info.compute_capability;
  }
  if (cusk::gpu_count() == 0) result["why_no_gpu"] = cusk::why_no_gpu();
  print_json(result);
}

void list_as_text() {
  for (const cusk::DeviceInfo& info : cusk::devices()) {
    const std::string processors =
        info.device.is_cpu()
            ? fmt::format("{} threads", info.processors)
            : fmt::format("sm_{}, {} multiprocessors", info.compute_capability, info.processors);
    fmt::print("{:<7} {}, {}, {:.1f} GiB{}\n", to_string(info.device), info.name, processors,
               static_cast<double>(info.memory_bytes) / (1 << 30),
               info.device == cusk::Device::current() ? " (default)" : "");
  }
  if (cusk::gpu_count() == 0) fmt::print("No GPU: {}.\n", cusk::why_no_gpu());
}

}  // namespace

ExitStatus list_devices(bool json) {
  if (json) {
    list_as_json();
  } else {
    list_as_text();
  }
  return done;
}

}  // namespace cli
