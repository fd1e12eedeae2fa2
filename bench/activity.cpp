// Says what the GPU did during any CUDA program, and for how long it did nothing:
//
//   CUDA_INJECTION64_PATH=libcusk_activity.so PROGRAM
//
// The driver loads it before any graph is built, which CUPTI needs to see each pass of a loop node.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <cupti.h>
#include <cxxabi.h>
#include <fmt/core.h>

namespace {

struct Operation {
  std::uint64_t start;
  std::uint64_t end;
  const char* name;  // CUPTI keeps it.
};

struct Trace {
  std::mutex mutex;
  std::vector<Operation> operations;
};

Trace& trace() {
  static Trace only;
  return only;
}

void check(CUptiResult result) {
  if (result == CUPTI_SUCCESS) return;
  const char* cause = "an unknown error";
  cuptiGetResultString(result, &cause);
  fmt::print(stderr, "CUPTI cannot trace this program: {}\n", cause);
  std::_Exit(EXIT_FAILURE);
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *size = std::size_t{16} << 20;
  *buffer = new std::uint8_t[*size];
  *most_records = 0;
}

Operation operation_in(const CUpti_Activity* record) {
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto* copy = reinterpret_cast<const CUpti_ActivityMemcpy6*>(record);
    return {copy->start, copy->end, "memcpy"};
  }
  if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto* fill = reinterpret_cast<const CUpti_ActivityMemset4*>(record);
    return {fill->start, fill->end, "memset"};
  }
  const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel10*>(record);
  return {kernel->start, kernel->end, kernel->name};
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t filled) {
  const std::unique_ptr<std::uint8_t[]> owned(buffer);
  const std::scoped_lock lock(trace().mutex);
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS) {
    const Operation operation = operation_in(record);
    if (operation.start != 0) trace().operations.push_back(operation);
  }
}

std::string readable(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  std::string text = plain ? plain.get() : name;
  for (const std::string_view noise : {"void ", "cusk::", "detail::", "(anonymous namespace)::"}) {
    for (std::size_t at = 0; (at = text.find(noise, at)) != std::string::npos;) {
      text.erase(at, noise.size());
    }
  }
  return text.substr(0, 90);
}

// In nanoseconds. Where operations overlap, the time goes to the one that started first.
struct Share {
  const char* name = "";
  double calls = 0;
  double busy = 0;
  double idle_before = 0;
};

void print_shares(std::span<const Operation> operations) {
  std::map<std::string_view, Share> by_name;
  std::uint64_t busy_until = operations.front().start;
  double idle = 0;
  for (const auto& [start, end, name] : operations) {
    const std::uint64_t from = std::max(start, busy_until);
    Share& share = by_name[name];
    share.name = name;
    share.calls += 1;
    share.idle_before += static_cast<double>(from - busy_until);
    idle += static_cast<double>(from - busy_until);
    busy_until = std::max(end, from);
    share.busy += static_cast<double>(busy_until - from);
  }
  const auto span = static_cast<double>(busy_until - operations.front().start);
  fmt::print("The GPU was idle for {:.1f}% of {:.1f} ms, over {} operations.\n\n",
             100 * idle / span, span / 1e6, operations.size());

  std::vector<Share> shares;
  shares.reserve(by_name.size());
  for (const auto& named : by_name) shares.push_back(named.second);
  std::ranges::sort(shares, std::greater(), [](const Share& s) { return s.busy + s.idle_before; });
  shares.resize(std::min<std::size_t>(shares.size(), 24));
  fmt::print("| operation | calls | µs each | busy | idle before it |\n|---|---|---|---|---|\n");
  for (const auto& [name, calls, busy, idle_before] : shares) {
    fmt::print("| {} | {} | {:.1f} | {:.1f}% | {:.1f}% |\n", readable(name), calls,
               busy / calls / 1e3, 100 * busy / span, 100 * idle_before / span);
  }
}

// The first and the last tenth of the operations are left out, as a program's start and end.
void report() {
  check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::scoped_lock lock(trace().mutex);
  std::vector<Operation>& operations = trace().operations;
  if (operations.empty()) return;
  std::ranges::sort(operations, {}, &Operation::start);
  const std::size_t tenth = operations.size() / 10;
  print_shares(std::span(operations).subspan(tenth, operations.size() - 2 * tenth));
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver's name
  trace();                              // Now, so that it outlives the report.
  check(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
  for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET}) {
    check(cuptiActivityEnable(kind));
  }
  return std::atexit(report) == 0 ? 1 : 0;
}
