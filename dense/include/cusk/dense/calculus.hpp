#pragma once

// Running totals, differences and interpolation. None of them waits.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <cusk/core/detail/by_name.hpp>
#include <cusk/dense/axis_options.hpp>
#include <cusk/dense/expression.hpp>

namespace cusk {

struct DiffOptions {
  detail::ByName by_name{};
  std::int64_t n = 1;  ///< How many times to take differences.
  std::int64_t axis = -1;
};

struct GradientOptions {
  detail::ByName by_name{};
  AxisSelection axis{};  ///< May be left out for one dimension.
  int edge_order = 1;    ///< 1 or 2.
};

struct InterpOptions {
  detail::ByName by_name{};
  std::optional<double> left{};   ///< The value below xp; fp's first by default.
  std::optional<double> right{};  ///< The value above xp; fp's last by default.
};

namespace detail::dense {

UntypedArray cumulate(Op op, const Term& x, const AxisSelection& axis);
UntypedArray diff(const UntypedArray& x, const DiffOptions& options);
UntypedArray gradient(const UntypedArray& f, const Term& spacing, const GradientOptions& options);
UntypedArray interp(const Term& x, const Term& xp, const Term& fp, const InterpOptions& options);

}  // namespace detail::dense

/// Along an axis, or of the flattened array. Floats accumulate in double precision, in an order
/// that repeats bit for bit.
template <ArrayLike X>
auto cumsum(X&& x, const AxisOptions& options = {}) {
  using namespace detail::dense;
  return ArrayOf<id_of(total_type(dtype<X>))>(
      cumulate(Op::add, term_of(std::forward<X>(x)), options.axis));
}
CUSK_POSITIONAL_AXIS(cumsum, AxisOptions)

template <ArrayLike X>
auto cumprod(X&& x, const AxisOptions& options = {}) {
  using namespace detail::dense;
  return ArrayOf<id_of(total_type(dtype<X>))>(
      cumulate(Op::multiply, term_of(std::forward<X>(x)), options.axis));
}
CUSK_POSITIONAL_AXIS(cumprod, AxisOptions)

template <ArrayLike X>
auto diff(X&& x, const DiffOptions& options = {}) {
  using namespace detail::dense;
  return CopyOf<X>(detail::dense::diff(array_of(std::forward<X>(x)), options));
}
template <ArrayLike X, std::integral N>
auto diff(X&& x, N n, std::int64_t axis = -1) {
  return cusk::diff(std::forward<X>(x), {.n = detail::to_int64(n), .axis = axis});
}

/// The derivative along one axis, by central differences. `spacing` is a distance, or a
/// one-dimensional array of coordinates.
template <ArrayLike F, Operand Spacing>
auto gradient(F&& f, Spacing&& spacing, const GradientOptions& options = {}) {
  using namespace detail::dense;
  static_assert(dtype<Spacing>.kind != Kind::complex, "a spacing is real");
  return ArrayOf<id_of(inexact_or_double(dtype<F>))>(detail::dense::gradient(
      array_of(std::forward<F>(f)), term_of(std::forward<Spacing>(spacing)), options));
}
template <ArrayLike F>
auto gradient(F&& f, const GradientOptions& options = {}) {
  return cusk::gradient(std::forward<F>(f), 1.0, options);
}

/// The piecewise linear function through (xp, fp), at `x`. All is NaN if xp falls anywhere.
template <Operand X, detail::dense::RealArray Xp, ArrayLike Fp>
auto interp(X&& x, Xp&& xp, Fp&& fp, const InterpOptions& options = {}) {
  using namespace detail::dense;
  static_assert(dtype<X>.kind != Kind::complex, "the points to interpolate at are real");
  return ArrayOf<id_of(promote(dtype<Fp>, float64))>(
      detail::dense::interp(term_of(std::forward<X>(x)), term_of(std::forward<Xp>(xp)),
                            term_of(std::forward<Fp>(fp)), options));
}

}  // namespace cusk
