#include <cusk/internal/host_access.hpp>
#include <cusk/internal/operands.hpp>

#include "graph/recording.hpp"
#include "runtime/backend.hpp"

namespace cusk::detail {

void produce_on_host(const UntypedArray& target, const Producer& produce) {
  Recording::forbid("a copy from the host");
  prepare_to_write(target);
  const Device device = target.buffer.device();
  const auto bytes = static_cast<std::size_t>(target.size()) * target.dtype.bytes;
  const bool fits = device.is_cpu() || bytes <= pinned_block_bytes;
  if (fits && target.is_contiguous()) return backend(device).produce(target.data(), bytes, produce);
  const UntypedArray packed = allocate(target.dtype, target.shape, fits ? device : Device::cpu());
  produce_on_host(packed, produce);
  assign(target, packed);
}

void consume_on_host(const UntypedArray& source, const Consumer& consume) {
  Recording::forbid("reading a value on the host");
  const auto bytes = static_cast<std::size_t>(source.size()) * source.dtype.bytes;
  const bool fits = source.buffer.device().is_cpu() || bytes <= pinned_block_bytes;
  const UntypedArray packed = fits ? contiguous(source) : copy(source, Device::cpu());
  backend(packed.buffer.device()).consume(packed.data_to_read(), bytes, consume);
}

}  // namespace cusk::detail
