#include <mutex>

#include <fmt/core.h>

#include <cusk/fft/plan.hpp>
#include <cusk/internal/operands.hpp>

#include "fourier/schedule.hpp"

namespace cusk::detail::spectral {

struct UntypedPlan::State {
  State(bool real, DType dtype, const Request& request, fft::Norm norm, Device on)
      : device(on),
        forward(real ? Transform::rfft : Transform::fft, dtype, request, norm, on),
        inverse(real ? Transform::irfft : Transform::ifft, dtype, request, norm, on),
        workspace(on) {
    forward.reserve(workspace, false);
    inverse.reserve(workspace, false);
  }

  void require(std::string_view name, const UntypedArray& array, const Shape& shape) const {
    if (array.shape != shape) {
      throw ShapeError(fmt::format("{} has shape {}, but the plan needs {}", name,
                                   to_string(array.shape), to_string(shape)));
    }
    require_same_device(name, array.buffer.device(), "the plan", device);
  }

  void run(bool is_forward, const UntypedArray& signal, const UntypedArray& spectrum) {
    require("signal", signal, forward.input_shape());
    require("spectrum", spectrum, forward.output_shape());
    const std::lock_guard lock(mutex);
    if (is_forward) {
      forward.run(signal, spectrum, workspace, false);
    } else {
      inverse.run(spectrum, signal, workspace, false);
    }
  }

  Device device;
  Schedule forward;
  Schedule inverse;
  std::mutex mutex;
  Workspace workspace;
};

UntypedPlan::UntypedPlan(DType signal, const Shape& shape, const fft::PlanOptions& options,
                         Device device) {
  checked_size(shape, signal);
  state_ = std::make_shared<State>(signal.kind == DType::Kind::real, signal,
                                   resolve(shape, Shape(), options.axes), options.norm, device);
}

const Shape& UntypedPlan::shape() const { return state_->forward.input_shape(); }

const Shape& UntypedPlan::spectrum_shape() const { return state_->forward.output_shape(); }

Device UntypedPlan::device() const { return state_->device; }

void UntypedPlan::forward(const UntypedArray& signal, const UntypedArray& spectrum) const {
  state_->run(true, signal, spectrum);
}

void UntypedPlan::inverse(const UntypedArray& spectrum, const UntypedArray& signal) const {
  state_->run(false, signal, spectrum);
}

}  // namespace cusk::detail::spectral
