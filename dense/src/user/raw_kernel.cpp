#include <algorithm>

#include <fmt/core.h>

#include <cusk/internal/cuda_built.hpp>
#include <cusk/internal/frozen_scalars.hpp>
#include <cusk/internal/operands.hpp>
#include <cusk/internal/portable.hpp>
#include <cusk/internal/rehearsal.hpp>
#include <cusk/internal/step.hpp>

#include "user/cpu_refusal.hpp"
#include "user/raw_source.hpp"

namespace cusk {
namespace {

using namespace detail;
using namespace detail::dense;
using Form = RawParameter::Form;

bool writes(Form form) { return form == Form::pointer || form == Form::view; }

// What is wrong with an argument, or nothing.
std::string fault_of(const RawArgument& argument, const RawParameter& parameter) {
  const auto& array = argument.array;
  const std::optional<DType> dtype = array ? array->dtype : argument.dtype;
  if ((array || argument.is_pointer) && parameter.form == Form::value) {
    return "is an array or a pointer, and the kernel takes a value";
  }
  if (!array && !argument.is_pointer && dtype && parameter.form != Form::value) {
    return "is a number, and the kernel takes an array";
  }
  if (dtype && parameter.dtype && dtype != parameter.dtype) {
    return fmt::format("is {}, and the kernel takes {}", name_of(*dtype),
                       name_of(*parameter.dtype));
  }
  if (dtype && parameter.element_bytes != 0 && dtype->bytes != parameter.element_bytes) {
    return fmt::format("is {}, and the kernel takes elements of {} bytes", name_of(*dtype),
                       parameter.element_bytes);
  }
  if (!array) {
    if (argument.bytes == parameter.bytes) return {};
    return fmt::format("has {} bytes, and the kernel takes {}", argument.bytes, parameter.bytes);
  }
  if (argument.read_only && writes(parameter.form)) {
    return "is read-only, and the kernel's parameter is not const";
  }
  if (parameter.form < Form::view && !array->is_contiguous()) {
    return "is not contiguous: take a cusk::StridedView, or pass ascontiguousarray of it";
  }
  return {};
}

[[maybe_unused]] void require_fitting(const std::string& name,
                                      const std::vector<RawArgument>& arguments,
                                      const std::vector<RawParameter>& parameters) {
  if (arguments.size() != parameters.size()) {
    throw ValueError(
        fmt::format("{} takes {} arguments, not {}", name, parameters.size(), arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string fault = fault_of(arguments[i], parameters[i]);
    if (!fault.empty()) throw ValueError(fmt::format("argument {} of {} {}", i + 1, name, fault));
    if (arguments[i].array && writes(parameters[i].form)) prepare_to_write(*arguments[i].array);
  }
}

void require_dimensions(std::string_view name, const Shape& shape, std::int64_t least) {
  const auto fits = [&](std::int64_t extent) { return extent >= least && extent <= INT32_MAX; };
  if (shape.empty() || shape.size() > 3 || !std::ranges::all_of(shape, fits)) {
    throw ValueError(fmt::format("a {} has one to three numbers from {} to 2^31 - 1, not {}", name,
                                 least, to_string(shape)));
  }
}

Device device_of(const std::vector<RawArgument>& arguments) {
  std::optional<Device> device;
  for (const RawArgument& argument : arguments) {
    if (!argument.array) continue;
    const Device own = argument.array->buffer.device();
    require_same_device("one argument", device.value_or(own), "another", own);
    device = own;
  }
  return device ? *device : Device::current();
}

// A view begins with its pointer, so it serves for either form of parameter.
[[maybe_unused]] StridedView<const std::byte> view_for(const UntypedArray& array, Form form) {
  return view_at<const std::byte>(writes(form) ? array.data() : array.data_to_read(), array);
}

[[noreturn]] void refuse(const RawSource& source, const std::vector<RawArgument>* arguments) {
  if constexpr (cuda_built) {
    if (const int architecture = rehearsed_architecture()) {
      const std::vector<RawParameter> parameters = parameters_of(source, architecture);
      if (arguments != nullptr) require_fitting(source.name, *arguments, parameters);
    }
  }
  refuse_on_cpu("the RawKernel " + source.name);
}

}  // namespace

RawKernel::RawKernel(std::string source, std::string name, RawKernelOptions options)
    : source_(new RawSource{std::move(source), std::move(name), std::move(options)}) {}

void RawKernel::compile(Device device) const {
  if (device.is_cpu()) refuse(*source_, nullptr);
  if constexpr (cuda_built) function_on(device, *source_);
}

void RawKernel::launch_with(const LaunchOptions& options,
                            const std::vector<RawArgument>& arguments) const {
  require_dimensions("grid", options.grid, 0);
  require_dimensions("block", options.block, 1);
  const Device device = device_of(arguments);
  if (device.is_cpu()) refuse(*source_, &arguments);
  if constexpr (cuda_built) {
    const RawFunction& function = function_on(device, *source_);
    require_fitting(source_->name, arguments, function.parameters);
    if (std::ranges::count(options.grid, 0) > 0) return;

    const Step step(device, source_->name);
    std::vector<StridedView<const std::byte>> views(arguments.size());
    std::vector<void*> addresses(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto& array = arguments[i].array;
      if (array) views[i] = view_for(*array, function.parameters[i].form);
      // A struct's padding may differ between equal values.
      const bool is_number = !array && arguments[i].dtype && !arguments[i].is_pointer;
      if (is_number) note_frozen_scalar(arguments[i].value, arguments[i].bytes);
      addresses[i] = array ? &views[i] : const_cast<void*>(arguments[i].value);
    }
    launch_raw(device, function.kernel, options, addresses.data());
  }
}

}  // namespace cusk
