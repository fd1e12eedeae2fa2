// A stand-in for a profiler, which NVTX loads through $NVTX_INJECTION64_PATH. It prints each range
// of the domain "cusk" with those around it, as "outer > inner".

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace {

char own_domain = 0;
thread_local std::vector<std::string> open_ranges;

nvtxDomainHandle_t create_domain(const char* name) {
  return std::string_view(name) == "cusk" ? reinterpret_cast<nvtxDomainHandle_t>(&own_domain)
                                          : nullptr;
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* range) {
  if (domain == nullptr) return 0;
  open_ranges.push_back((open_ranges.empty() ? "" : open_ranges.back() + " > ") +
                        range->message.ascii);
  return 0;
}

int pop(nvtxDomainHandle_t domain) {
  if (domain == nullptr) return 0;
  std::fprintf(stderr, "[%s]\n", open_ranges.back().c_str());
  open_ranges.pop_back();
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
