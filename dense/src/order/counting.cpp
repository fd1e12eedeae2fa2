// unique, bincount and histogram.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <cusk/core/error.hpp>
#include <cusk/dense/calculus.hpp>
#include <cusk/dense/creation.hpp>
#include <cusk/dense/reductions.hpp>
#include <cusk/dense/sorting.hpp>

#include "indexing/places.hpp"
#include "indexing/scatter_kernels.hpp"

namespace cusk::detail::dense {
namespace {

// Whether each element of a sorted array differs from the one before, with true past the end.
UntypedArray group_starts(const UntypedArray& sorted) {
  const int64_t count = sorted.size();
  UntypedArray starts = evaluate(true, boolean, count + 1, sorted.buffer.device());
  if (count > 1) {
    const Term before = along(sorted, 0, 0, count - 1);
    const Term after = along(sorted, 0, 1, count - 1);
    store(along(starts, 0, 1, count - 1), before != after && apply(Op::isnan, before) == false);
  }
  return starts;
}

// How often each label below `bins` occurs, or the sum of its weights.
UntypedArray tally(const Term& labels, int64_t bins, const std::optional<Term>& weights) {
  const Device device = labels.device();
  if (weights) {
    if (weights->shape() != labels.shape()) {
      throw ShapeError(fmt::format("weights of shape {} do not fit values of shape {}",
                                   to_string(weights->shape()), to_string(labels.shape())));
    }
    UntypedArray sums = evaluate(0, float64, bins, device);
    Places{sums, 0, 1, labels}.add(*weights);
    return sums;
  }
  // Threads that run together count into different copies, or a few bins would serialize them.
  const int copies = bins <= 1024 ? 256 : 1;
  const Term counting = position(labels.shape(), row_major_strides(labels.shape()));
  const Term copy = apply(Op::bitwise_and,
                          apply(Op::right_shift, counting, device.is_cpu() ? 12 : 0), copies - 1);
  const UntypedArray counts = evaluate(0, int64, {copies, bins}, device);
  count_slots(flat(copy * bins + labels), counts);
  return sum(counts, {.axis = 0});
}

std::pair<double, double> range_of(const Term& x, const HistogramOptions& options) {
  std::pair range(0.0, 1.0);
  if (const auto& given = options.range.ends()) {
    range = *given;
  } else if (x.size() > 0) {
    range = {value_of<double>(min(x)), value_of<double>(max(x))};
  }
  const auto [low, high] = range;
  if (!std::isfinite(high - low) || low > high) {
    throw ValueError(
        fmt::format("a histogram needs a finite, rising range, not [{}, {}]", low, high));
  }
  return low == high ? std::pair(low - 0.5, high + 0.5) : range;
}

}  // namespace

UntypedArray unique(const Term& x) {
  const UntypedArray sorted = sort(x, none);
  return evaluate(gather(sorted, flatnonzero(along(group_starts(sorted), 0, 0, sorted.size()))));
}

Groups unique_all(const Term& x) {
  const UntypedArray elements = flat(x);
  const UntypedArray order = argsort(elements, none);
  const UntypedArray sorted = evaluate(gather(elements, order));
  const UntypedArray starts = group_starts(sorted);
  const UntypedArray bounds = flatnonzero(starts);
  const UntypedArray firsts = along(bounds, 0, 0, bounds.size() - 1);

  const UntypedArray inverse = allocate(int64, elements.size(), x.device());
  const UntypedArray ranks = cumulate(Op::add, along(starts, 0, 0, sorted.size()), none);
  Places{inverse, 0, 1, order, true}.write(ranks - Term(1));
  return {evaluate(gather(sorted, firsts)), evaluate(gather(order, firsts)),
          reshape(inverse, x.shape()), diff(bounds, {})};
}

UntypedArray bincount(const Term& x, const std::optional<Term>& weights, int64_t minlength) {
  if (x.shape().size() != 1) {
    throw ShapeError(fmt::format("bincount needs one axis, not shape {}", to_string(x.shape())));
  }
  if (minlength < 0) throw ValueError(fmt::format("minlength cannot be {}", minlength));
  int64_t bins = minlength;
  if (x.size() > 0) {
    const auto least = value_of<double>(min(x));
    const auto greatest = value_of<double>(max(x));
    if (least < 0 || greatest >= 0x1p53) {
      throw ValueError(fmt::format("bincount has no bin for {}", least < 0 ? least : greatest));
    }
    bins = std::max(bins, static_cast<int64_t>(greatest) + 1);
  }
  return tally(cast(x, int64), bins, weights);
}

UntypedArray bin_edges(const Term& x, const Term& bins, const HistogramOptions& options) {
  if (bins.shape().empty() && is_integer(bins.dtype())) {
    const auto count = value_of<int64_t>(bins);
    if (count < 1 || count == INT64_MAX) {
      throw ValueError(fmt::format("a histogram cannot have {} bins", count));
    }
    const auto [low, high] = range_of(x, options);
    const double width = (high - low) / static_cast<double>(count);
    if (low + width / 2 == low || high - width / 2 == high) {
      throw ValueError(fmt::format("[{}, {}] is too narrow for {} bins", low, high, count));
    }
    return linspace(low, high, count + 1, true, float64, x.device());
  }
  if (bins.shape().size() != 1 || bins.size() < 2) {
    throw ShapeError(fmt::format("bin edges need one axis and two elements, not shape {}",
                                 to_string(bins.shape())));
  }
  UntypedArray edges = evaluate(cast(bins, float64));
  const int64_t count = edges.size() - 1;
  if (!value_of<bool>(all(Term(along(edges, 0, 0, count)) <= along(edges, 0, 1, count)))) {
    throw ValueError("bin edges must rise");
  }
  return edges;
}

UntypedArray count_between(const Term& x, const UntypedArray& edges,
                           const std::optional<Term>& weights) {
  // One more bin on each side takes what lies outside, and NaN.
  const int64_t bins = edges.size() - 1;
  const Term at = cast(x, float64);
  const Term labels = where(at == gather(edges, bins), bins, search(Op::search_right, edges, at));
  return evaluate(along(tally(labels, bins + 2, weights), 0, 1, bins));
}

}  // namespace cusk::detail::dense
