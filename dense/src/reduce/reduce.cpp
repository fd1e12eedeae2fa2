#include "reduce/reduce.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/reductions.hpp>

namespace cusk::detail::dense {
namespace {

// The number of elements behind each result.
double count_of(const Term& x, const AxisSelection& axis) {
  const AxisSet kept = ~axis_set(axis, x.shape().size());
  return static_cast<double>(checked_size(reduced_shape(x.shape(), kept, false), boolean));
}

double result_of_nothing(Reducer reducer, const Shape& shape) {
  switch (reducer) {
    case Reducer::Sum:
    case Reducer::Length: return 0;
    case Reducer::Product: return 1;
    case Reducer::Mean:
    case Reducer::RootMean: return not_a_number;
    default:
      throw ValueError(fmt::format("an empty axis of shape {} has no least or greatest element",
                                   to_string(shape)));
  }
}

Term squared_magnitude(const Term& x) {
  if (x.dtype().kind != Kind::complex) return x * x;
  return squared_magnitude(apply(Op::real, x)) + squared_magnitude(apply(Op::imag, x));
}

// Deviations from the mean, because the mean of the squares less the squared mean cancels.
UntypedArray spread(Reducer reducer, const Term& x, const VarOptions& options) {
  const DType wide = promote(x.dtype(), float64);
  const Term values = cast(x, wide);
  const Term deviations = values - mean(values, {.axis = options.axis, .keepdims = true});
  return reduce(reducer, squared_magnitude(deviations), magnitude_type(x.dtype()),
                {.axis = options.axis, .keepdims = options.keepdims},
                std::max(count_of(x, options.axis) - options.ddof, 0.0));
}

}  // namespace

UntypedArray reduce(Reducer reducer, const Term& x, DType dtype, const ReduceOptions& options,
                    double divisor) {
  const AxisSet axes = axis_set(options.axis, x.shape().size());
  const Shape shape = reduced_shape(x.shape(), axes, options.keepdims);
  if (count_of(x, options.axis) == 0) {
    return evaluate(result_of_nothing(reducer, x.shape()), dtype, shape, x.device());
  }
  UntypedArray result = allocate(dtype, shape, x.device());
  if (x.size() > 0) {
    run_reduction(reshape(result, reduced_shape(x.shape(), axes, true)), widened(x),
                  {reducer, axes, divisor});
  }
  return result;
}

UntypedArray sum(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::Sum, x, total_type(x.dtype()), options);
}

UntypedArray prod(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::Product, x, total_type(x.dtype()), options);
}

UntypedArray mean(const Term& x, const ReduceOptions& options) {
  const DType dtype = inexact_or_double(x.dtype());
  return reduce(Reducer::Mean, cast(x, dtype), dtype, options, count_of(x, options.axis));
}

UntypedArray var(const Term& x, const VarOptions& options) {
  return spread(Reducer::Mean, x, options);
}

UntypedArray stddev(const Term& x, const VarOptions& options) {
  return spread(Reducer::RootMean, x, options);
}

UntypedArray min(const Term& x, const ReduceOptions& options) {
  const bool nans_differ = x.dtype().kind == Kind::complex;
  return reduce(nans_differ ? Reducer::FirstLeast : Reducer::Least, x, x.dtype(), options);
}

UntypedArray max(const Term& x, const ReduceOptions& options) {
  const bool nans_differ = x.dtype().kind == Kind::complex;
  return reduce(nans_differ ? Reducer::FirstGreatest : Reducer::Greatest, x, x.dtype(), options);
}

UntypedArray argmin(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::PositionOfLeast, x, int64, options);
}

UntypedArray argmax(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::PositionOfGreatest, x, int64, options);
}

UntypedArray any(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::Sum, cast(x, boolean), boolean, options);
}

UntypedArray all(const Term& x, const ReduceOptions& options) {
  return reduce(Reducer::Product, cast(x, boolean), boolean, options);
}

UntypedArray count_nonzero(const Term& x, const ReduceOptions& options) {
  return sum(cast(x, boolean), options);
}

UntypedArray logsumexp(const Term& x, const ReduceOptions& options) {
  const DType dtype = inexact_or_double(x.dtype());
  const Term values = widened(cast(x, dtype));
  if (count_of(x, options.axis) == 0) {
    return evaluate(cast(apply(Op::log, sum(values, options)), dtype));
  }
  const auto if_finite = [](const Term& peak) { return where(apply(Op::isfinite, peak), peak, 0); };
  const UntypedArray peak = max(apply(Op::real, values), {.axis = options.axis, .keepdims = true});
  const Term shifted = values - if_finite(peak);
  const auto finish = [&](const Term& logarithm) {
    return evaluate(cast(logarithm + if_finite(reshape(peak, logarithm.shape())), dtype));
  };
  if (dtype.kind == Kind::complex) {
    return finish(apply(Op::log, sum(apply(Op::exp, shifted), options)));
  }
  // The peaks are counted apart, in the imaginary part, so that they do not swallow small terms.
  const UntypedArray total =
      sum(where(shifted == 0, std::complex(0.0, 1.0), apply(Op::exp, shifted)), options);
  return finish(apply(Op::log1p, apply(Op::real, total) + (apply(Op::imag, total) - 1)));
}

}  // namespace cusk::detail::dense
