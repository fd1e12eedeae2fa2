#include "gpu/run.hpp"

#include <bit>
#include <mutex>
#include <unordered_map>

#include <cusk/core/error.hpp>
#include <cusk/internal/launch.hpp>

#include "gpu/compiler.hpp"
#include "gpu/source.hpp"

namespace cusk::detail::dense {
namespace {

// No reducer's State is larger.
constexpr int64_t max_state_bytes = 24;

Source source_for(const Pass& pass, Variant variant) {
  // Without fused multiply-adds, arithmetic gives the same bits as on the CPU and in NumPy.
  return {.text = source_of(pass, variant), .options = {"--fmad=false", "--minimal"}};
}

const void* kernel_for(const Pass& pass, Variant variant) {
  struct Kernels {
    std::mutex mutex;
    std::unordered_map<std::string, const void*> by_signature;
  };
  static auto* const kernels = new Kernels;

  std::string signature(1, static_cast<char>(pass.device.index()));
  signature.reserve(64 + pass.code.size() * (sizeof(Instruction) + 1));
  append_signature(signature, pass, variant);
  std::unique_lock lock(kernels->mutex);
  const auto found = kernels->by_signature.find(signature);
  if (found != kernels->by_signature.end()) return found->second;
  lock.unlock();
  const void* kernel = load_kernel(
      compiled(source_for(pass, variant), architecture_of(pass.device)), "pass", pass.device);
  lock.lock();
  return kernels->by_signature[signature] = kernel;
}

// The words are the Arguments of pass.cuh.
void launch(const void* kernel, const Pass& pass, const Spread& spread, void* partials,
            bool merging) {
  if (spread.blocks > INT32_MAX) throw OverflowError("the arrays are too large for one kernel");
  std::vector<int64_t> words;
  words.reserve((pass.operands.size() + 1) * (1 + pass.kept.size() + pass.reduced.size()) +
                pass.words.size() + 9);
  const auto append = [&](const auto& some) {
    words.insert(words.end(), some.begin(), some.end());
  };
  append(pass.kept);
  append(pass.reduced);
  for (const Stepped& operand : pass.operands) {
    words.push_back(std::bit_cast<int64_t>(operand.address));
    append(operand.kept);
    append(operand.reduced);
  }
  append(pass.words);
  words.insert(words.end(),
               {0, spread.along, spread.outputs, spread.steps, spread.splits,
                spread.steps_per_split, std::bit_cast<int64_t>(partials), merging ? 1 : 0,
                std::bit_cast<int64_t>(pass.reduction ? pass.reduction->divisor : 0)});
  void* arguments = words.data();
  launch_on_gpu(pass.device, kernel, {.blocks = spread.blocks, .threads = pass_threads},
                &arguments);
}

}  // namespace

void run_on_gpu(const Pass& pass) {
  const Variant variant = choose_variant(pass);
  const void* kernel = kernel_for(pass, variant);
  const Spread spread = spread_of(pass, variant);
  if (spread.splits == 1) return launch(kernel, pass, spread, nullptr, false);
  const Buffer partials(max_state_bytes * spread.outputs * spread.splits, pass.device);
  launch(kernel, pass, spread, partials.data(), false);
  launch(kernel, pass, merging_spread(pass, variant, spread), partials.data(), true);
}

void compile_for(int architecture, const Pass& pass) {
  compiled(source_for(pass, choose_variant(pass)), architecture);
}

}  // namespace cusk::detail::dense
