#include <nvtx3/nvToolsExt.h>

#include <cusk/internal/trace.hpp>

namespace cusk::detail {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("cusk");
  return handle;
}

}  // namespace

Phase::Phase(const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

Phase::~Phase() { nvtxDomainRangePop(domain()); }

}  // namespace cusk::detail
