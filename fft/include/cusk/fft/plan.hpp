#pragma once

#include <complex>
#include <memory>

#include <cusk/core/array.hpp>
#include <cusk/core/detail/by_name.hpp>
#include <cusk/fft/options.hpp>

namespace cusk {

namespace fft {

struct PlanOptions {
  detail::ByName by_name{};
  AxisSelection axes{};  ///< All by default.
  Norm norm = Norm::backward;
};

}  // namespace fft

namespace detail::spectral {

class UntypedPlan {
 public:
  UntypedPlan(DType signal, const Shape& shape, const fft::PlanOptions& options, Device device);

  // Moving copies the handle, so the source stays usable.
  UntypedPlan(const UntypedPlan&) = default;
  UntypedPlan& operator=(const UntypedPlan&) = default;

  const Shape& shape() const;
  const Shape& spectrum_shape() const;
  Device device() const;
  void forward(const UntypedArray& signal, const UntypedArray& spectrum) const;
  void inverse(const UntypedArray& spectrum, const UntypedArray& signal) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace detail::spectral

namespace fft {

/// Transforms of signals of one shape, into given arrays: fftn and ifftn for a complex T, rfftn and
/// irfftn for a real one. A shared handle; calls from several threads or streams take turns.
///
/// It owns its work memory, so a call neither allocates nor waits, and can be recorded in a Graph.
/// A view that is strided, not aligned to 16 bytes, or overlaps the other operand in part goes
/// through a work array, which is allocated at the first such call and then kept.
template <detail::Scalar T>
class Plan {
 public:
  using Complex = std::complex<detail::Real<T>>;

  explicit Plan(const Shape& shape, const PlanOptions& options = {},
                Device device = Device::current())
      : plan_(detail::dtype_of<T>(), shape, options, device) {}

  const Shape& shape() const { return plan_.shape(); }
  /// For a real T, the last of the axes has n / 2 + 1 elements.
  const Shape& spectrum_shape() const { return plan_.spectrum_shape(); }
  Device device() const { return plan_.device(); }

  /// The first argument is unchanged, unless the second overlaps it.
  template <ArrayLikeOf<T> X>
  void forward(X&& signal, const Array<Complex>& spectrum) const {
    plan_.forward(std::forward<X>(signal).eval().untyped(), spectrum.untyped());
  }
  template <ArrayLikeOf<Complex> X>
  void inverse(X&& spectrum, const Array<T>& signal) const {
    plan_.inverse(std::forward<X>(spectrum).eval().untyped(), signal.untyped());
  }

  /// In place.
  void forward(const Array<T>& x) const requires detail::is_complex<T> { forward(x, x); }
  void inverse(const Array<T>& x) const requires detail::is_complex<T> { inverse(x, x); }

 private:
  detail::spectral::UntypedPlan plan_;
};

/// Drops the cached plans of all devices. A Plan or a Graph keeps those that it uses. Waits.
void clear_plan_cache();

/// How many plans are cached: the 64 that were used last, at most.
int plan_cache_size();

}  // namespace fft
}  // namespace cusk
