#include "boundary.hpp"

#include <array>
#include <cstdio>

#include <cusk/internal/legacy_stream.hpp>
#include <cusk/linalg/error.hpp>

#if CUSK_WITH_IO
#include <cusk/io/error.hpp>
#endif

namespace cusk::detail::c {
namespace {

// Of a fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 4096> last_error{};

thread_local std::optional<Device> chosen_device;
thread_local std::optional<Stream> chosen_stream;

template <class... Kinds>
bool is(const std::exception& error) {
  return (... || (dynamic_cast<const Kinds*>(&error) != nullptr));
}

cusk_status status_of(const std::exception& error) {
  if (const auto* own = dynamic_cast<const StatusError*>(&error)) return own->status;
  if (is<ValueError>(error)) return CUSK_ERROR_VALUE;
  if (is<ShapeError>(error)) return CUSK_ERROR_SHAPE;
  if (is<IndexError>(error)) return CUSK_ERROR_INDEX;
  if (is<OverflowError>(error)) return CUSK_ERROR_OVERFLOW;
  if (is<DeviceError>(error)) return CUSK_ERROR_DEVICE;
  if (is<OutOfMemoryError, std::bad_alloc>(error)) return CUSK_ERROR_OUT_OF_MEMORY;
  if (is<linalg::LinAlgError>(error)) return CUSK_ERROR_LINALG;
#if CUSK_WITH_IO
  if (is<io::FileError>(error)) return CUSK_ERROR_FILE;
  if (is<io::FormatError>(error)) return CUSK_ERROR_FORMAT;
#endif
  return CUSK_ERROR_OTHER;
}

void keep_message(const char* function, const char* cause) {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, cause);
}

}  // namespace

cusk_status note_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    keep_message(function, is<std::bad_alloc>(error) ? "out of host memory" : error.what());
    return status_of(error);
  } catch (...) {
    keep_message(function, "an allocator or a callback threw something that is no std::exception");
    return CUSK_ERROR_OTHER;
  }
}

ThreadSettings::ThreadSettings() {
  if (chosen_stream) stream_.emplace(*chosen_stream);
  if (chosen_device) {
    device_.emplace(*chosen_device);
  } else if (chosen_stream) {
    device_.emplace(chosen_stream->device());
  }
}

}  // namespace cusk::detail::c

using namespace cusk;
using namespace cusk::detail::c;

const char* cusk_last_error() { return last_error.data(); }

const char* cusk_version() { return CUSK_VERSION; }

void cusk_detail_default_to_legacy_stream() { detail::default_to_legacy_stream(); }

// These two open no scope, because the stream so far may be gone.

cusk_status cusk_set_device(const char* name) try {
  chosen_device = name != nullptr ? std::optional(Device::parse(name)) : std::nullopt;
  return CUSK_SUCCESS;
} catch (...) {
  return note_failure("cusk_set_device");
}

cusk_status cusk_set_stream(void* stream) try {
  chosen_stream = stream != nullptr
                      ? std::optional(Stream::borrow(static_cast<NativeStream>(stream)))
                      : std::nullopt;
  return CUSK_SUCCESS;
} catch (...) {
  return note_failure("cusk_set_stream");
}
