#pragma once

#include <string>

#include <cusk/core/error.hpp>

namespace cusk::detail::dense {

[[noreturn]] inline void refuse_on_cpu(const std::string& kernel) {
  throw DeviceError(kernel +
                    " is CUDA code and cannot run on the CPU: write the work as array "
                    "expressions, which run on both devices");
}

}  // namespace cusk::detail::dense
