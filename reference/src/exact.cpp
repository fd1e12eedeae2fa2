#include <algorithm>
#include <cmath>

#include <Eigen/QR>
#include <Eigen/SparseLU>
#include <reference/exact.hpp>
#include <reference/sparse_algebra.hpp>

#include "eigen_types.hpp"

namespace reference {
namespace {

using Long = std::complex<long double>;
template <class S>
using Column = Eigen::Matrix<S, Eigen::Dynamic, 1>;

// A real matrix is factored as a complex one. Its imaginary parts stay zero, and round nothing.
template <class S>
Eigen::SparseMatrix<S> converted(const Matrix& a) {
  return Eigen::SparseMatrix<Complex>(as_eigen(a)).cast<S>();
}

// A sum of exact products, with Knuth's two-sum.
class ExactSum {
 public:
  void add(long double term) {
    const long double sum = high_ + term;
    const long double from_term = sum - high_;
    low_ += (high_ - (sum - from_term)) + (term - from_term);
    high_ = sum;
  }

  void add_product(double a, long double b) {
    const auto leading = static_cast<double>(b);
    for (const double part : {leading, static_cast<double>(b - leading)}) {
      const double rounded = a * part;
      add(rounded);
      add(std::fma(a, part, -rounded));
    }
  }

  long double value() const { return high_ + low_; }

 private:
  long double high_ = 0, low_ = 0;
};

Column<Long> residual(const Matrix& a, const Column<Long>& x, const Vector& b) {
  Column<Long> r(a.rows);
  for (std::int64_t i = 0; i < a.rows; ++i) {
    ExactSum re;
    ExactSum im;
    re.add(b[i].real());
    im.add(b[i].imag());
    for (auto k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      const Long factor = x[a.indices[k]];
      re.add_product(-a.data[k].real(), factor.real());
      re.add_product(a.data[k].imag(), factor.imag());
      im.add_product(-a.data[k].real(), factor.imag());
      im.add_product(-a.data[k].imag(), factor.real());
    }
    r[i] = {re.value(), im.value()};
  }
  return r;
}

// Each unknown must settle on its own scale, unless it is below the residual's precision.
template <class Solve>
std::optional<Vector> refined(const Matrix& a, const Vector& b, const Solve& solve) {
  Column<Long> x = Column<Long>::Zero(a.columns);
  for (int step = 0; step < 30; ++step) {
    const Column<Long> d = solve(residual(a, x, b));
    x += d;
    const Column<long double> sizes = x.cwiseAbs();
    if (!sizes.allFinite()) break;
    if ((d.cwiseAbs().array() <= 1e-7L * sizes.array() + 1e-45L * sizes.maxCoeff()).all()) {
      return to_vector(x.cast<Complex>());
    }
  }
  return std::nullopt;
}

// [I A; A^H 0] [r; x] = [b; 0], or for a wide A, [I A^H; A 0] [x; y] = [0; b].
template <class Solve>
auto by_augmented_system(const Matrix& a, const Vector& b, const Solve& solve) {
  const bool is_tall = a.rows >= a.columns;
  const Matrix tall = is_tall ? a : conjugate(transpose(a));
  std::vector<Triplet> triplets = triplets_of(tall, 0, tall.rows);
  std::ranges::copy(triplets_of(conjugate(transpose(tall)), tall.rows, 0),
                    std::back_inserter(triplets));
  // The least row's size keeps the pivots off this diagonal, where they would square the condition.
  double size = INFINITY;
  for (const double norm : row_norms(tall, 2)) size = norm > 0 ? std::min(size, norm) : size;
  for (std::int64_t i = 0; i < tall.rows; ++i) {
    triplets.push_back({i, i, std::ldexp(1.0, std::ilogb(size))});
  }
  const std::int64_t n = a.rows + a.columns;
  Vector rhs(n);
  std::ranges::copy(b, rhs.begin() + (is_tall ? 0 : a.columns));
  std::optional<Vector> both = solve(from_triplets(n, n, triplets), rhs);
  if (both) {
    both = Vector(both->begin() + (is_tall ? a.rows : 0), both->end() - (is_tall ? 0 : a.rows));
  }
  return both;
}

template <class S>
Vector by_lu(const Matrix& a, const Vector& b) {
  const Eigen::SparseLU<Eigen::SparseMatrix<S>> factors(converted<S>(a));
  if (factors.info() != Eigen::Success) return to_vector(Column<Complex>::Constant(a.columns, NAN));
  const Column<S> x = factors.solve(Column<S>(as_eigen(b).cast<S>()));
  return to_vector(x.template cast<Complex>());
}

template <class S>
using DenseOf = Eigen::Matrix<S, Eigen::Dynamic, Eigen::Dynamic>;

template <class S>
Vector by_orthogonal_factors(const Matrix& a, const Vector& b) {
  const DenseOf<S> dense = converted<S>(a);
  const Column<S> x = dense.completeOrthogonalDecomposition().solve(as_eigen(b).cast<S>());
  return to_vector(x.template cast<Complex>());
}

bool is_narrow(const Matrix& a) { return a.columns <= 60 && a.rows >= a.columns; }

}  // namespace

std::optional<Vector> exact_solution(const Matrix& a, const Vector& b) {
  // Partial pivoting needs rows of one size.
  const std::vector<double> norms = row_norms(a, INFINITY);
  const Column<Long> scales =
      Eigen::Map<const Eigen::VectorXd>(norms.data(), a.rows).cwiseInverse().cast<Long>();
  const Eigen::SparseLU<Eigen::SparseMatrix<Long>> factors(
      Eigen::SparseMatrix<Long>(scales.asDiagonal() * converted<Long>(a)));
  if (factors.info() != Eigen::Success) return std::nullopt;
  return refined(a, b, [&](const Column<Long>& r) -> Column<Long> {
    return factors.solve(Column<Long>(scales.cwiseProduct(r)));
  });
}

std::optional<Vector> exact_least_squares(const Matrix& a, const Vector& b) {
  if (!is_narrow(a)) return by_augmented_system(a, b, exact_solution);
  // Dense columns would fill the LU factors, so A = Q R serves in their place (A. Bjorck, 1967).
  const Eigen::HouseholderQR<DenseOf<Long>> factors{DenseOf<Long>(converted<Long>(a))};
  const auto upper = factors.matrixQR().topRows(a.columns).triangularView<Eigen::Upper>();
  return by_augmented_system(a, b, [&](const Matrix& augmented, const Vector& rhs) {
    const Long weight = augmented.data.front();
    return refined(augmented, rhs, [&](const Column<Long>& r) {
      Column<Long> turned = factors.householderQ().adjoint() * r.head(a.rows);
      const Column<Long> leading = weight * upper.adjoint().solve(r.tail(a.columns));
      Column<Long> d(r.size());
      d.tail(a.columns) = upper.solve(turned.head(a.columns) - leading);
      turned.head(a.columns) = leading;
      d.head(a.rows) = factors.householderQ() * (turned / weight);
      return d;
    });
  });
}

Vector lu_solution(const Matrix& a, const Vector& b, bool is_single) {
  return is_single ? by_lu<std::complex<float>>(a, b) : by_lu<Complex>(a, b);
}

Vector direct_least_squares(const Matrix& a, const Vector& b, bool is_single) {
  if (is_narrow(a) || a.rows * a.columns <= 200'000) {
    return is_single ? by_orthogonal_factors<std::complex<float>>(a, b)
                     : by_orthogonal_factors<Complex>(a, b);
  }
  return *by_augmented_system(a, b, [&](const Matrix& augmented, const Vector& rhs) {
    return std::optional(lu_solution(augmented, rhs, is_single));
  });
}

}  // namespace reference
