#pragma once

#include <cstdint>
#include <memory>

#include <cusk/core/buffer.hpp>

namespace cusk::detail {

/// Streams that only read a buffer need not wait for each other.
enum class Access : std::uint8_t { read, write };

/// What cusk's modules may do with a Buffer beyond its public interface.
struct BufferAccess {
  /// The address, for work on the current stream.
  static void* use(const Buffer& buffer, Access access);

  /// The address, to compare and not to follow: no stream is ordered.
  static const void* address(const Buffer& buffer);

  /// Equal for handles to the same buffer.
  static const void* identity(const Buffer& buffer) { return buffer.storage_.get(); }

  static bool is_last_handle(const Buffer& buffer) { return buffer.storage_.use_count() == 1; }

  /// Holds `owner` until a borrowed buffer's last handle is gone and all work on it is done.
  static void keep_alive(const Buffer& buffer, std::shared_ptr<void> owner);
};

}  // namespace cusk::detail
