#include <algorithm>
#include <functional>
#include <numbers>
#include <numeric>

#include <reference/fourier.hpp>
#include <unsupported/Eigen/FFT>

namespace reference {
namespace {

using std::int64_t;
using Wide = std::complex<long double>;

int64_t product(Integers::const_iterator first, Integers::const_iterator last) {
  return std::accumulate(first, last, int64_t{1}, std::multiplies());
}

Signal along(const Signal& x, int axis, int64_t length,
             const std::function<Complexes(const Complexes&)>& change) {
  const int64_t outer = product(x.shape.begin(), x.shape.begin() + axis);
  const int64_t inner = product(x.shape.begin() + axis + 1, x.shape.end());
  const int64_t n = x.shape[axis];
  Signal y{x.shape, Complexes(outer * length * inner)};
  y.shape[axis] = length;
  for (int64_t o = 0; o < outer; ++o) {
    for (int64_t i = 0; i < inner; ++i) {
      Complexes line(n);
      for (int64_t j = 0; j < n; ++j) line[j] = x.values[(o * n + j) * inner + i];
      line = change(line);
      for (int64_t k = 0; k < length; ++k) y.values[(o * length + k) * inner + i] = line[k];
    }
  }
  return y;
}

// y[k] is the sum of entry(k, j) x[j].
Signal times_matrix(const Signal& x, int axis, const std::function<Wide(int64_t, int64_t)>& entry) {
  const int64_t n = x.shape[axis];
  std::vector<Wide> matrix(n * n);
  for (int64_t i = 0; i < n * n; ++i) matrix[i] = entry(i / n, i % n);
  return along(x, axis, n, [&](const Complexes& line) {
    Complexes result(n);
    for (int64_t k = 0; k < n; ++k) {
      Wide sum = 0;
      for (int64_t j = 0; j < n; ++j) sum += matrix[k * n + j] * Wide(line[j]);
      result[k] = sum;
    }
    return result;
  });
}

// exp(i pi numerator / denominator)
Wide turn(int64_t numerator, int64_t denominator) {
  return std::polar(
      1.0L, std::numbers::pi_v<long double> * (numerator % (2 * denominator)) / denominator);
}

Integers index_of(int64_t position, const Integers& shape) {
  Integers index(shape.size());
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

}  // namespace

Signal resized(const Signal& x, int axis, int64_t n) {
  return along(x, axis, n, [&](Complexes line) {
    line.resize(n);
    return line;
  });
}

Signal dft(const Signal& x, int axis, int sign) {
  return times_matrix(x, axis,
                      [&](int64_t k, int64_t j) { return turn(2 * j * k * sign, x.shape[axis]); });
}

Signal fast_dft(const Signal& x, int axis) {
  Eigen::FFT<double> fft;
  return along(x, axis, x.shape[axis], [&](const Complexes& line) {
    Complexes spectrum;
    fft.fwd(spectrum, line);
    return spectrum;
  });
}

Signal real_from_half(const Signal& x, int axis, int64_t n) {
  const Signal whole = along(x, axis, n, [&](Complexes line) {
    line.resize(n);
    for (int64_t k = n / 2 + 1; k < n; ++k) line[k] = std::conj(line[n - k]);
    return line;
  });
  Signal y = dft(whole, axis, 1);
  for (auto& value : y.values) value = value.real();
  return y;
}

Signal dct(const Signal& x, int axis, int type, bool orthogonalize) {
  const int64_t n = x.shape[axis];
  const long double root = orthogonalize ? std::sqrt(2.0L) : 1;
  return times_matrix(x, axis, [&](int64_t k, int64_t j) {
    switch (type) {
      case 1:
        return (j % (n - 1) == 0 ? root : 2) * turn(k * j, n - 1).real() /
               (k % (n - 1) == 0 ? root : 1);
      case 2: return 2 * turn(k * (2 * j + 1), 2 * n).real() / (k == 0 ? root : 1);
      case 3: return (j == 0 ? root : 2) * turn((2 * k + 1) * j, 2 * n).real();
      default: return 2 * turn((2 * k + 1) * (2 * j + 1), 4 * n).real();
    }
  });
}

Signal dst(const Signal& x, int axis, int type, bool orthogonalize) {
  const int64_t n = x.shape[axis];
  const long double root = orthogonalize ? std::sqrt(2.0L) : 1;
  return times_matrix(x, axis, [&](int64_t k, int64_t j) {
    switch (type) {
      case 1: return 2 * turn((k + 1) * (j + 1), n + 1).imag();
      case 2: return 2 * turn((k + 1) * (2 * j + 1), 2 * n).imag() / (k == n - 1 ? root : 1);
      case 3: return (j == n - 1 ? root : 2) * turn((2 * k + 1) * (j + 1), 2 * n).imag();
      default: return 2 * turn((2 * k + 1) * (2 * j + 1), 4 * n).imag();
    }
  });
}

Signal convolve(const Signal& a, const Signal& b, const Integers& axes) {
  const auto ndim = std::ssize(a.shape);
  const auto is_convolved = [&](int64_t d) {
    return std::ranges::count(axes, d) > 0 || a.shape[d] == 1 || b.shape[d] == 1;
  };
  Signal y{a.shape, {}};
  for (int64_t d = 0; d < ndim; ++d) y.shape[d] += is_convolved(d) ? b.shape[d] - 1 : 0;
  y.values.resize(product(y.shape.begin(), y.shape.end()));
  for (int64_t p = 0; p < std::ssize(a.values); ++p) {
    for (int64_t q = 0; q < std::ssize(b.values); ++q) {
      const Integers i = index_of(p, a.shape);
      const Integers j = index_of(q, b.shape);
      int64_t position = 0;
      bool meet = true;
      for (int64_t d = 0; d < ndim; ++d) {
        meet = meet && (is_convolved(d) || i[d] == j[d]);
        position = position * y.shape[d] + i[d] + (is_convolved(d) ? j[d] : 0);
      }
      if (meet) y.values[position] += a.values[p] * b.values[q];
    }
  }
  return y;
}

Signal centered(const Signal& x, const Integers& shape) {
  Signal y = x;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    y = resized(roll(y, axis, -((y.shape[axis] - shape[axis]) / 2)), axis, shape[axis]);
  }
  return y;
}

Signal roll(const Signal& x, int axis, int64_t shift) {
  const int64_t n = x.shape[axis];
  return along(x, axis, n, [&](Complexes line) {
    std::rotate(line.begin(), line.begin() + (n - shift) % n, line.end());
    return line;
  });
}

}  // namespace reference
