#pragma once

namespace cusk::detail {

/// Makes CUDA's legacy stream the default one of every GPU, from now on, and returns true.
bool default_to_legacy_stream() noexcept;

}  // namespace cusk::detail
