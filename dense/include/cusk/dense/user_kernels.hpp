#pragma once

// Users' own CUDA code. On the CPU, calling either kind of kernel throws DeviceError.

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/expression.hpp>
#include <cusk/dense/strided_view.hpp>

namespace cusk {

/// CUDA source did not compile. The message's first line has the first error; the log follows.
class CompileError : public Error {
 public:
  using Error::Error;
};

struct RawKernelOptions {
  detail::ByName by_name{};

  /// For NVRTC, such as "-DN=4" or "-I/usr/local/cuda/include". The language is always C++20.
  std::vector<std::string> options{};
};

struct LaunchOptions {
  detail::ByName by_name{};
  Shape grid = 1;  ///< Up to three numbers, x first.
  Shape block = 1;
  std::size_t shared_bytes = 0;
};

struct ElementwiseOptions {
  detail::ByName by_name{};
  std::string name = "elementwise";  ///< For messages, and for a Graph's listing.
  std::string preamble{};            ///< Functions that the body calls.
};

namespace detail::dense {

struct RawSource;
struct UserFunction;

/// An array, or the bytes of a value.
struct RawArgument {
  std::optional<UntypedArray> array{};
  bool read_only = false;
  const void* value = nullptr;
  std::size_t bytes = 0;
  std::optional<DType> dtype{};  ///< Of a number, or of what a pointer points to.
  bool is_pointer = false;
};

template <class X>
RawArgument raw_argument(X&& x) {
  using Plain = std::remove_cvref_t<X>;
  if constexpr (ArrayLike<X>) {
    return {array_of(std::forward<X>(x)), !std::is_same_v<ViewOf<X>, CopyOf<X>>};
  } else {
    static_assert(std::is_trivially_copyable_v<Plain>, "a kernel takes arrays and plain values");
    RawArgument argument{.value = &x, .bytes = sizeof(Plain)};
    using Number = std::remove_const_t<std::remove_pointer_t<Plain>>;
    if constexpr (Element<Number>) argument.dtype = dtype_of<Number>();
    argument.is_pointer = std::is_pointer_v<Plain>;
    return argument;
  }
}

std::shared_ptr<const UserFunction> define(DType result, const std::vector<DType>& types,
                                           const std::vector<std::string>& names,
                                           const std::string& body,
                                           const ElementwiseOptions& options);
Term call(const std::shared_ptr<const UserFunction>& function, const std::vector<Term>& arguments);

template <class T>
StridedView<T> view_at(T* data, const UntypedArray& array) {
  static_assert(sizeof(StridedView<T>::shape) == max_ndim * sizeof(long long));
  StridedView<T> view{data, array.shape.size()};
  for (int axis = 0; axis < view.ndim; ++axis) {
    view.shape[axis] = array.shape[axis];
    view.strides[axis] = array.strides[axis];
  }
  return view;
}

}  // namespace detail::dense

/// For a kernel in a .cu file that is launched on Stream::current(). The array must outlive the
/// launch call.
template <class T>
StridedView<T> strided_view(const Array<T>& array) {
  return detail::dense::view_at(array.data(), array.untyped());
}

/// A __global__ function that is compiled on first use, as a shared handle.
///
/// The source sees `cusk::StridedView<T>` and `cusk::complex<T>`. `name` may be any C++ name, such
/// as "scale<float>".
class RawKernel {
 public:
  RawKernel(std::string source, std::string name, RawKernelOptions options = {});

  // Moving copies the handle, so the source stays usable.
  RawKernel(const RawKernel&) = default;
  RawKernel& operator=(const RawKernel&) = default;

  /// Compiles now. Throws CompileError.
  void compile(Device device = Device::current()) const;

  /// Launches on the current stream of the arrays' device. A pointer parameter takes a contiguous
  /// array, and a StridedView any. Throws ValueError unless the arguments match the parameters in
  /// number, size and element type; a `void*` takes any element.
  template <class... Arguments>
  void launch(const LaunchOptions& options, Arguments&&... arguments) const {
    launch_with(options, {detail::dense::raw_argument(std::forward<Arguments>(arguments))...});
  }

  template <class... Arguments>
  void operator()(const Shape& grid, const Shape& block, Arguments&&... arguments) const {
    launch({.grid = grid, .block = block}, std::forward<Arguments>(arguments)...);
  }

 private:
  void launch_with(const LaunchOptions& options,
                   const std::vector<detail::dense::RawArgument>& arguments) const;
  std::shared_ptr<detail::dense::RawSource> source_;
};

template <class Signature>
class ElementwiseKernel;

/// A scalar CUDA function that broadcasts and fuses like any other:
///
///     ElementwiseKernel<double(double, double)> gap({"x", "y"}, "return fabs(x - y);");
///     Array<double> d = 2 * gap(a, b);
///
/// The body sees float16 as float, and a complex number as `cusk::complex<T>`. It is compiled with
/// the expression around it, which is when CompileError is thrown.
template <detail::Element Result, detail::Element... Parameters>
class ElementwiseKernel<Result(Parameters...)> {
 public:
  ElementwiseKernel(const std::array<std::string, sizeof...(Parameters)>& names,
                    const std::string& body, const ElementwiseOptions& options = {})
      : function_(detail::dense::define(detail::dtype_of<Result>(),
                                        {detail::dtype_of<Parameters>()...},
                                        {names.begin(), names.end()}, body, options)) {}

  ElementwiseKernel(const ElementwiseKernel&) = default;
  ElementwiseKernel& operator=(const ElementwiseKernel&) = default;

  /// Each argument is converted to its parameter's type, which must not be of a lesser kind.
  template <Operand... Arguments>
  requires(sizeof...(Arguments) == sizeof...(Parameters)) Expression<Result>
  operator()(Arguments&&... arguments) const {
    using namespace detail::dense;
    static_assert(((category(dtype<Arguments>) <= category(dtype<Parameters>)) && ...),
                  "an argument would lose its fraction or imaginary part: use astype");
    return Expression<Result>(call(function_, {term_of(std::forward<Arguments>(arguments))...}));
  }

 private:
  std::shared_ptr<const detail::dense::UserFunction> function_;
};

}  // namespace cusk
