#include <cusk/core/error.hpp>

#include "engine/engine.hpp"

namespace cusk::detail::spectral {

std::shared_ptr<const Engine> plan_on_cpu(const Layout& /*layout*/) {
  throw DeviceError("this cusk has no transforms on the CPU: it was built with CUSK_FFTW=OFF");
}

}  // namespace cusk::detail::spectral
