#include <algorithm>
#include <cfloat>
#include <map>
#include <numeric>
#include <random>

#include <Eigen/Dense>
#include <Eigen/SparseLU>
#include <reference/eigenvalues.hpp>
#include <reference/sparse_algebra.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

using std::int64_t;
using Kind = WantedValues::Kind;

#if LDBL_MANT_DIG >= 113
using Quadruple = long double;
#else
using Quadruple = __float128;
#endif

// Counts the eigenvalues below a point as the negative pivots of A - point M = L D L^H.
template <class R>
class Inertia {
 public:
  Inertia(const Matrix& a, const Matrix& m)
      : a_(triplets_of(triangle(a, 0, true))),
        m_(triplets_of(triangle(m, 0, true))),
        rows_(a.rows),
        width_(std::max(bandwidth(a), bandwidth(m))) {}

  int64_t count_below(double point) {
    const auto [place, is_new] = counts_.try_emplace(point);
    if (is_new) place->second = negative_pivots(static_cast<R>(point));
    return place->second;
  }

  /// The eigenvalue that has `index` others below it.
  double eigenvalue(int64_t index) {
    double low = -1e100;
    double high = 1e100;
    for (const auto& [point, count] : counts_) {
      if (count > index) {
        high = point;
        break;
      }
      low = point;
    }
    while (high - low > std::max(1e-5 * std::abs(high), 1e-100)) {
      const double middle = between(low, high);
      (count_below(middle) > index ? high : low) = middle;
    }
    return (low + high) / 2;
  }

 private:
  // Halves the range of the exponents.
  static double between(double low, double high) {
    if (low < 0 && high > 0) return 0;
    return std::copysign(
        std::sqrt(std::max(std::abs(low), 1e-101) * std::max(std::abs(high), 1e-101)), low + high);
  }

  int64_t at(int64_t row, int64_t column) const { return (row + 1) * width_ + column; }

  int64_t negative_pivots(R point) const {
    std::vector<R> re(rows_ * (width_ + 1));
    std::vector<R> im(re.size());
    bool is_complex = false;
    for (const auto& [entries, factor] : {std::pair(&a_, R(1)), std::pair(&m_, -point)}) {
      for (const auto& [row, column, value] : *entries) {
        re[at(row, column)] += factor * static_cast<R>(value.real());
        im[at(row, column)] += factor * static_cast<R>(value.imag());
        is_complex = is_complex || value.imag() != 0;
      }
    }
    int64_t count = 0;
    for (int64_t j = 0; j < rows_; ++j) {
      const R pivot = re[at(j, j)] == 0 ? static_cast<R>(FLT_MIN) : re[at(j, j)];
      if (pivot < 0) ++count;
      for (int64_t i = j + 1; i <= std::min(j + width_, rows_ - 1); ++i) {
        const R x = re[at(i, j)] / pivot;
        const R y = im[at(i, j)] / pivot;
        for (int64_t c = j + 1; c <= i; ++c) {
          re[at(i, c)] -= x * re[at(c, j)];
          if (!is_complex) continue;
          re[at(i, c)] -= y * im[at(c, j)];
          im[at(i, c)] -= y * re[at(c, j)] - x * im[at(c, j)];
        }
      }
    }
    return count;
  }

  std::vector<Triplet> a_, m_;
  int64_t rows_, width_;
  std::map<double, int64_t> counts_;
};

// Two walks through the spectrum, one upwards and one downwards, of which the better takes a step.
template <class R>
Vector bisect(const Matrix& a, const Matrix& m, const WantedValues& wanted,
              const Vector& guesses = {}) {
  Inertia<R> inertia(a, m);
  for (const Complex guess : guesses) {
    for (const double factor : {1 - 1e-5, 1 + 1e-5}) inertia.count_below(factor * guess.real());
  }
  const int64_t finite = a.rows - std::ranges::count(diagonal(m, 0), Complex(0));
  int64_t up = wanted.kind == Kind::rightmost ? finite : 0;
  int64_t down = wanted.kind == Kind::leftmost ? -1 : finite - 1;
  if (wanted.kind == Kind::nearest) {
    up = inertia.count_below(wanted.sigma.real());
    down = up - 1;
  }
  Vector values;
  while (std::ssize(values) < std::min(wanted.count, finite)) {
    const bool goes_up = down < 0 || (up < finite && wanted.score(inertia.eigenvalue(up)) >
                                                         wanted.score(inertia.eigenvalue(down)));
    values.emplace_back(inertia.eigenvalue(goes_up ? up++ : down--));
  }
  return values;
}

template <class R>
class Arnoldi {
  using C = std::complex<R>;
  using Dense = Eigen::Matrix<C, Eigen::Dynamic, Eigen::Dynamic>;
  using Column = Eigen::Matrix<C, Eigen::Dynamic, 1>;
  using Sparse = Eigen::SparseMatrix<C>;

  static constexpr int length = 40;
  static constexpr int most_restarts = 20;

 public:
  Arnoldi(const Matrix& a, const Matrix& m, const WantedValues& wanted, std::uint64_t seed)
      : wanted_(wanted), v_(a.rows, length + 1), h_(Dense::Zero(length + 1, length)) {
    std::mt19937_64 engine(seed);
    const auto draw = [&] { return static_cast<R>(engine() >> 40) / R(0x1p23) - 1; };
    Sparse left = as_eigen(a).template cast<C>();
    Sparse right = as_eigen(m).template cast<C>();
    for (C& entry : left.coeffs()) entry *= 1 + static_cast<R>(2 * LDBL_EPSILON) * draw();
    // Powers of two that bring M's diagonal near one, so that no light part hides from the start.
    Column scales = right.diagonal();
    for (C& scale : scales) {
      scale = scale == C(0) ? 1 : std::ldexp(R(1), -std::ilogb(scale.real()) / 2);
    }
    left = scales.asDiagonal() * left * scales.asDiagonal();
    right = scales.asDiagonal() * right * scales.asDiagonal();
    const bool inverts = wanted.kind == Kind::nearest;
    numerator_ = inverts ? right : left;
    denominator_.compute(inverts ? Sparse(left - C(wanted.sigma) * right) : right);
    for (C& element : v_.col(0)) element = draw();
    v_.col(0).normalize();
  }

  Vector run(R tolerance) {
    if (denominator_.info() != Eigen::Success) return {};
    const int64_t kept = wanted_.count + 8;
    for (int restart = 0; restart < most_restarts; ++restart) {
      for (int64_t j = restart == 0 ? 0 : kept; j < length; ++j) extend(j);
      if (!h_.allFinite()) break;
      const Eigen::ComplexEigenSolver<Dense> ritz(h_.topRows(length));
      std::vector<int> order(length);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::sort(order, std::greater<>(),
                        [&](int i) { return wanted_.score(value_of(ritz.eigenvalues()(i))); });
      order.resize(kept);
      const Dense best = ritz.eigenvectors()(Eigen::all, order);
      Vector values;
      for (int64_t i = 0; i < wanted_.count; ++i) {
        const C theta = ritz.eigenvalues()(order[i]);
        const R residual = std::abs(h_(length, length - 1) * best(length - 1, i));
        if (residual <= tolerance * std::abs(theta)) values.push_back(value_of(theta));
      }
      if (std::ssize(values) == wanted_.count) return values;
      shrink_to(best.householderQr().householderQ() * Dense::Identity(length, kept));
    }
    return {};
  }

 private:
  Complex value_of(C theta) const {
    // In the widest type, since a value far below sigma cancels in this sum.
    using Wide = std::complex<long double>;
    return wanted_.kind == Kind::nearest ? Complex(Wide(wanted_.sigma) + 1.0L / Wide(theta))
                                         : Complex(theta);
  }

  void extend(int64_t j) {
    Column w = denominator_.solve(Column(numerator_ * v_.col(j)));
    // Few masses exhaust the space. What then remains of w is rounding, and needs more passes.
    R before = 0;
    for (int pass = 0; pass < 2 || w.stableNorm() < before / 2; ++pass) {
      before = w.stableNorm();
      const Column overlaps = v_.leftCols(j + 1).adjoint() * w;
      w -= v_.leftCols(j + 1) * overlaps;
      h_.col(j).head(j + 1) += overlaps;
    }
    h_(j + 1, j) = w.stableNorm();
    v_.col(j + 1) = w / h_(j + 1, j).real();
  }

  void shrink_to(const Dense& q) {
    const Dense moved = h_ * q;
    h_.setZero();
    h_.topLeftCorner(q.cols(), q.cols()) = q.adjoint() * moved.topRows(length);
    h_.row(q.cols()).head(q.cols()) = moved.row(length);
    v_.leftCols(q.cols()) = Dense(v_.leftCols(length) * q);
    v_.col(q.cols()) = v_.col(length);
  }

  WantedValues wanted_;
  Sparse numerator_;
  Eigen::SparseLU<Sparse> denominator_;
  Dense v_, h_;  // Op V = [V v] H.
};

}  // namespace

double WantedValues::score(Complex value) const {
  switch (kind) {
    case Kind::largest_magnitude: return std::abs(value);
    case Kind::rightmost: return value.real();
    case Kind::leftmost: return -value.real();
    default: return -std::abs(value - sigma);
  }
}

Vector WantedValues::best_of(Vector values) const {
  std::ranges::stable_sort(values, std::greater<>(), [&](Complex value) { return score(value); });
  values.resize(std::min<std::size_t>(values.size(), count));
  return values;
}

Vector eigenvalues_by_bisection(const Matrix& a, const Matrix& m, const WantedValues& wanted,
                                Precision precision) {
  if (precision == Precision::of_float) return bisect<float>(a, m, wanted);
  // Counts in software are slow, and a good guess spares most of them.
  const Vector guesses = bisect<double>(a, m, wanted);
  return precision == Precision::of_double ? guesses : bisect<Quadruple>(a, m, wanted, guesses);
}

Vector eigenvalues_by_arnoldi(const Matrix& a, const Matrix& m, const WantedValues& wanted,
                              Precision precision, std::uint64_t seed) {
  switch (precision) {
    case Precision::of_float: return Arnoldi<float>(a, m, wanted, seed).run(1e-5F);
    case Precision::of_double: return Arnoldi<double>(a, m, wanted, seed).run(1e-8);
    default: return Arnoldi<long double>(a, m, wanted, seed).run(1e-10L);
  }
}

}  // namespace reference
