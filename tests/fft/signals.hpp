#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include <reference/fourier.hpp>

#include <cusk/fft.hpp>

#include "support/checks.hpp"

namespace support {

using reference::Signal;

template <class T>
using ComplexOf = std::complex<cusk::detail::Real<T>>;

template <class T>
cusk::Array<T> noise(const cusk::Shape& shape, unsigned seed = 1) {
  const auto host = cusk::empty<T>(shape, cusk::Device::cpu());
  std::mt19937 bits(seed);
  std::uniform_real_distribution<cusk::detail::Real<T>> uniform(-1, 1);
  std::generate_n(reinterpret_cast<cusk::detail::Real<T>*>(host.data()),
                  host.size() * (cusk::detail::is_complex<T> ? 2 : 1),
                  [&] { return uniform(bits); });
  return host.to(cusk::Device::current());
}

template <class T>
Signal signal_of(const cusk::Array<T>& array) {
  const auto values = array.to_vector();
  Signal signal;
  signal.shape.assign(array.shape().begin(), array.shape().end());
  signal.values.assign(values.begin(), values.end());
  return signal;
}

inline Signal scaled(Signal signal, double factor) {
  for (auto& value : signal.values) value *= factor;
  return signal;
}

/// A transform's error, in the 2-norm, grows with the logarithm of its size.
template <class T>
testing::AssertionResult matches(const cusk::Array<T>& found, const Signal& expected) {
  if (found.shape() != cusk::Shape(expected.shape)) {
    return testing::AssertionFailure()
           << found.shape() << " is not " << cusk::Shape(expected.shape);
  }
  const Signal values = signal_of(found);
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < values.values.size(); ++i) {
    error += std::norm(values.values[i] - expected.values[i]);
    size += std::norm(expected.values[i]);
  }
  const double bound =
      4 * epsilon<std::remove_const_t<T>> * (2 + std::log2(static_cast<double>(found.size()) + 1));
  // The inputs are of order one, and a short sum of them may cancel.
  if (std::sqrt(error) <= bound * std::max(std::sqrt(size), 1.0)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the relative error is " << std::sqrt(error / size);
}

/// Arrays that equal x, each in another layout.
template <class T>
std::vector<cusk::Array<T>> layouts_of(const cusk::Array<T>& x) {
  using namespace cusk;
  std::vector<Array<T>> views{x.transpose().copy().transpose(),
                              empty<T>(x.size() + 1)(slice(1, none)).reshape(x.shape()),
                              empty<T>(2 * x.size())(slice(none, none, -2)).reshape(x.shape())};
  for (const Array<T>& view : views) view.assign(x);
  return views;
}

struct Arrangement {
  cusk::Shape shape;
  cusk::Axes axes;
  cusk::Shape lengths{};
};

inline std::vector<Arrangement> arrangements() {
  std::vector<Arrangement> all{{{5, 6}, {0, 1}, {8, 3}},
                               {{5, 6}, {1, 0}, {4, 2}},
                               {{3, 4, 5}, {2, 0}, {9, 4}},
                               {{3, 4, 5}, {0, 1}, {2, 1}},
                               {{3, 4, 5}, {0, 1, 2}, {1, 1, 1}},
                               {{4, 1, 6}, {0, 1, 2}},
                               {{4, 1, 6}, {0, 2, 1}},
                               {{4, 1, 6, 1}, {2}},
                               {{1, 7, 1, 4}, {3, 1}},
                               {{3, 2, 3, 4, 5}, {1, 2, 3, 4}},
                               {{3, 2, 3, 4, 5}, {0, 1, 2, 3}},
                               {{2, 3, 2, 2, 3, 2, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 7}},
                               {{2, 3, 2, 2, 3, 2, 2, 3}, {7, 1, 2, 3, 4, 6, 5}}};
  // Every subset of four axes, with each of its members last.
  for (int subset = 1; subset < 16; ++subset) {
    std::vector<int> axes;
    for (int axis = 0; axis < 4; ++axis) {
      if ((subset >> axis & 1) != 0) axes.push_back(axis);
    }
    for (std::size_t turn = 0; turn < axes.size(); ++turn) {
      all.push_back({{4, 3, 5, 6}, axes});
      std::rotate(axes.begin(), axes.begin() + 1, axes.end());
    }
  }
  return all;
}

inline std::ostream& operator<<(std::ostream& out, const Arrangement& a) {
  return out << "shape " << a.shape << ", axes " << a.axes << ", lengths " << a.lengths;
}

inline constexpr cusk::fft::Norm norms[] = {cusk::fft::Norm::backward, cusk::fft::Norm::ortho,
                                            cusk::fft::Norm::forward};

inline double factor_of(cusk::fft::Norm norm, bool inverse, double length) {
  if (norm == cusk::fft::Norm::ortho) return 1 / std::sqrt(length);
  return inverse == (norm == cusk::fft::Norm::backward) ? 1 / length : 1;
}

}  // namespace support
