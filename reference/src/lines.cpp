#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <tuple>

#include <reference/dense.hpp>

namespace reference {
namespace {

using Real = long double;

Real length_of(const Numbers& line) { return static_cast<Real>(line.size()); }

Number sum(const Numbers& line) { return std::accumulate(line.begin(), line.end(), Number()); }

Real variance(const Numbers& line) {
  const Number mean = sum(line) / length_of(line);
  Real total = 0;
  for (const Number x : line) total += std::norm(x - mean);
  return total / length_of(line);
}

std::size_t place_of_extreme(const Numbers& line, bool greatest) {
  auto found = std::ranges::find_if(line, is_nan);
  if (found == line.end()) {
    found = greatest ? std::ranges::max_element(line, sorts_before)
                     : std::ranges::min_element(line, sorts_before);
  }
  return found - line.begin();
}

Number logsumexp(const Numbers& line) {
  if (std::ranges::any_of(line, is_nan)) return NAN;
  Real peak = -HUGE_VALL;
  for (const Number x : line) peak = std::max(peak, x.real());
  if (std::isinf(peak)) return peak;
  Number total = 0;
  for (const Number x : line) total += std::exp(x - peak);
  return std::log(total) + peak;
}

Number median(const Numbers& line) {
  if (line.empty() || std::ranges::any_of(line, is_nan)) return NAN;
  const Numbers sorted = sort(line);
  return (sorted[(line.size() - 1) / 2] + sorted[line.size() / 2]) / 2.0L;
}

// The slope at x[at] of the polynomial through `count` points from `first`, in Lagrange's form.
Number slope(const Numbers& f, const Numbers& x, std::size_t first, std::size_t count,
             std::size_t at) {
  Number total = 0;
  for (std::size_t j = first; j < first + count; ++j) {
    for (std::size_t k = first; k < first + count; ++k) {
      if (k == j) continue;
      Number term = f[j] / (x[j] - x[k]);
      for (std::size_t m = first; m < first + count; ++m) {
        if (m != j && m != k) term *= (x[at] - x[m]) / (x[j] - x[m]);
      }
      total += term;
    }
  }
  return total;
}

}  // namespace

Number statistic(std::string_view name, const Numbers& line) {
  const auto nonzero = static_cast<Real>(std::ssize(line) - std::ranges::count(line, Number()));
  if (name == "sum") return sum(line);
  if (name == "prod") {
    return std::accumulate(line.begin(), line.end(), Number(1), std::multiplies());
  }
  if (name == "mean") return sum(line) / length_of(line);
  if (name == "var") return variance(line);
  if (name == "stddev") return std::sqrt(variance(line));
  if (name == "min" || name == "max") return line.at(place_of_extreme(line, name == "max"));
  if (name.starts_with("arg")) return static_cast<Real>(place_of_extreme(line, name == "argmax"));
  if (name == "any") return std::min(nonzero, 1.0L);
  if (name == "all") return nonzero == length_of(line) ? 1 : 0;
  if (name == "count_nonzero") return nonzero;
  if (name == "logsumexp") return logsumexp(line);
  if (name == "norm") return vector_norm(line, 2);
  if (name == "median") return median(line);
  throw std::invalid_argument(std::string(name));
}

long double vector_norm(const Numbers& line, long double order) {
  Numbers sizes;
  for (const Number x : line) sizes.emplace_back(std::abs(x));
  if (order == 0) return statistic("count_nonzero", line).real();
  if (std::isinf(order)) return statistic(order > 0 ? "max" : "min", sizes).real();
  Real total = 0;
  for (const Number size : sizes) total += std::pow(size.real(), order);
  return std::pow(total, 1 / order);
}

bool sorts_before(Number a, Number b) {
  const auto key = [](Number x) {
    const bool real_is_nan = std::isnan(x.real());
    const bool imaginary_is_nan = std::isnan(x.imag());
    return std::tuple(real_is_nan, imaginary_is_nan, real_is_nan ? 0 : x.real(),
                      imaginary_is_nan ? 0 : x.imag());
  };
  return key(a) < key(b);
}

Numbers argsort(const Numbers& line) {
  std::vector<int> order(line.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](int i, int j) { return sorts_before(line[i], line[j]); });
  return {order.begin(), order.end()};
}

Numbers sort(Numbers line) {
  std::ranges::stable_sort(line, sorts_before);
  return line;
}

Numbers pad(const Numbers& line, std::int64_t before, std::int64_t after, std::string_view mode) {
  const std::int64_t last = std::ssize(line) - 1;
  const std::int64_t repeated = mode == "symmetric" ? 1 : 0;
  Numbers padded;
  for (std::int64_t place = -before; place <= last + after; ++place) {
    std::int64_t i = mode == "edge" || last == 0 ? std::clamp<std::int64_t>(place, 0, last) : place;
    while (i < 0) i = mode == "wrap" ? i + last + 1 : -i - repeated;
    while (i > last) {
      i = mode == "wrap" ? i - last - 1 : 2 * last - i + repeated;
      if (i < 0) i = -i - repeated;
    }
    padded.push_back(line[i]);
  }
  return padded;
}

Numbers gradient(const Numbers& f, const Numbers& x, int edge_order) {
  const std::size_t n = f.size();
  const std::size_t at_edge = edge_order + 1;
  Numbers slopes{slope(f, x, 0, at_edge, 0)};
  for (std::size_t i = 1; i + 1 < n; ++i) slopes.push_back(slope(f, x, i - 1, 3, i));
  slopes.push_back(slope(f, x, n - at_edge, at_edge, n - 1));
  return slopes;
}

Number interp(long double x, const Numbers& xp, const Numbers& fp) {
  if (std::isnan(x)) return x;
  if (x <= xp.front().real()) return fp.front();
  for (std::size_t i = 1; i < xp.size(); ++i) {
    if (x < xp[i].real()) {
      return fp[i - 1] + (fp[i] - fp[i - 1]) * (x - xp[i - 1]) / (xp[i] - xp[i - 1]);
    }
  }
  return fp.back();
}

}  // namespace reference
