#include "eigen/balance.hpp"

#include <cusk/dense.hpp>
#include <cusk/linalg/solver.hpp>
#include <cusk/sparse.hpp>

namespace cusk::detail::eigen {
namespace {

using Sizes = sparse::Csr<double, int64_t>;

Sizes with_values(const Sizes& pattern, const Array<double>& values) {
  return {Unchecked{}, pattern.shape(), pattern.indptr(), pattern.indices(), values};
}

template <class T>
Sizes sizes_of(const linalg::LinearOperator<T>& a) {
  const csr::Matrix entries = csr::without_zeros(entries_of(a));
  const Array<double> sizes = astype<double>(abs(Array<T>(entries.data)));
  return Sizes(
      csr::astype(csr::Matrix{entries, sizes.untyped()}, dtype_of<double>(), dtype_of<int64_t>()));
}

// For each entry, its column's exponent less its row's.
Array<double> rises(const csr::Matrix& a, const Array<double>& exponents) {
  const csr::Triplets places = csr::to_triplets(a);
  const auto at = [&](const UntypedArray& indices) -> Array<double> {
    return indices.dtype.bytes == 4 ? take(exponents, Array<int32_t>(indices))
                                    : take(exponents, Array<int64_t>(indices));
  };
  return at(places.col) - at(places.row);
}

// The exponents that bring the logarithms of all entries nearest to their mean, by least squares:
// R. C. Ward, "Balancing the Generalized Eigenvalue Problem" (1981). That makes an entry and its
// mirror image equal wherever a scaling can, however far apart the rows are that must move. An
// entry without a mirror image says less, and has little weight.
Array<double> fitted_exponents(const Sizes& sizes) {
  const Sizes ones = with_values(sizes, ones_like(sizes.data()));
  const Sizes paired = ones.multiply(ones.transpose());
  const Sizes weights = paired + 1e-3 * ones;
  const Array<double> logarithms = log2(sizes.data());
  const Sizes pulls = with_values(sizes, weights.data() * (logarithms - mean(logarithms).item()));
  const Array<double> imbalance = pulls.sum(1) - pulls.sum(0);
  const auto exponents = zeros_like(imbalance);
  if (max(abs(imbalance)).item() < 1e-9) return exponents;

  // The graph's Laplacian, which a slight shift makes definite.
  const Sizes links = weights + weights.transpose();
  const Array<double> degrees = (1 + 1e-13) * links.sum(1) + 1e-13;
  const Sizes laplacian = sparse::diags<double, int64_t>(degrees) - links;
  linalg::Solver<double>(laplacian, {.method = linalg::Method::cg, .rtol = 1e-6, .maxiter = 10'000})
      .solve(imbalance, exponents);
  return exponents;
}

struct Scaling {
  Array<double> exponents;
  double total;  ///< The sum of the scaled entries off the diagonal.
};

// E. E. Osborne, "On Pre-Conditioning of Matrices" (1960): each row's sum is made equal to its
// column's. All move at once, and so only half of the way. As in LAPACK, the diagonal counts too.
Scaling relaxed(const Sizes& sizes, const Array<double>& diagonal, const Array<double>& start) {
  constexpr int most_sweeps = 40;
  const Sizes b = with_values(sizes, sizes.data() * exp2(rises(sizes.untyped(), start)));
  const Sizes mirrored = b.transpose();
  const auto d = ones_like(start);
  for (int sweep = 0;; ++sweep) {
    const Array<double> rows = matmul(b, d) / d;
    const Array<double> columns = matmul(mirrored, eval(1 / d)) * d;
    const Array<double> steps = where(minimum(rows, columns) + diagonal > 0,
                                      sqrt(sqrt((rows + diagonal) / (columns + diagonal))), 1.0);
    if (sweep == most_sweeps || !(max(abs(steps - 1)).item() > 0.02)) {
      return {start + log2(d), sum(rows).item()};
    }
    d *= steps;
  }
}

// Osborne's sweeps only pass an imbalance on to the next rows, so they would not undo a drift. The
// fit does, but tiny entries can mislead it, and the sum of the entries then shows that.
Array<double> balancing_exponents(Sizes sizes) {
  const Array<double> diagonal = sizes.diagonal();
  sizes = sparse::tril(sizes, -1) + sparse::triu(sizes, 1);
  const Scaling local = relaxed(sizes, diagonal, zeros_like(diagonal));
  const int64_t n = diagonal.size();
  const bool is_dense = n > 1000 && sizes.nnz() / n > n / 4;
  if (is_dense || sizes.nnz() == 0) return local.exponents;
  const Scaling fitted = relaxed(sizes, diagonal, fitted_exponents(sizes));
  return fitted.total <= 1.05 * local.total ? fitted.exponents : local.exponents;
}

// The block times two to these powers, and times a factor that brings its largest element near one.
template <class T>
Array<T> scaled_into_range(const Array<T>& block, const Array<double>& exponents) {
  const double top = max(exponents + log2(astype<double>(abs(block)))).item();
  if (!std::isfinite(top)) return block;
  return astype<T>(block * exp2(minimum(exponents - std::round(top), 1000.0)));
}

}  // namespace

template <class T>
std::optional<Balance<T>> Balance<T>::of(const Pencil<T>& pencil, std::optional<Eigenvalue> sigma) {
  if (pencil.is_hermitian || !pencil.has_entries()) return std::nullopt;
  Sizes sizes = sizes_of(pencil.given_a);
  if (const double lambda = std::abs(sigma.value_or(pencil.scale)); pencil.m && lambda > 0) {
    sizes += lambda * sizes_of(*pencil.given_m);
  }
  const Array<double> exponents = rint(balancing_exponents(sizes));
  constexpr double least_span = 3;
  const double span = (max(exponents) - min(exponents)).item();
  if (!std::isfinite(span) || span <= least_span) return std::nullopt;
  const auto similar = [&](const linalg::LinearOperator<T>& a) {
    const csr::Matrix entries = csr::without_zeros(entries_of(a));
    const Array<T> values = astype<T>(Array<T>(entries.data) * exp2(rises(entries, exponents)));
    return operator_of<T>({entries, values.untyped()});
  };
  return Balance(pencil.transformed(similar), exponents);
}

template <class T>
double Balance<T>::spread() const {
  return std::exp2((max(exponents_) - min(exponents_)).item());
}

template <class T>
Array<T> Balance<T>::balanced(const Array<T>& v) const {
  return scaled_into_range<T>(v, -exponents_);
}

template <class T>
void Balance<T>::restore(Pairs<T>& pairs) const {
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const Array<T> x = scaled_into_range(pairs.parts_of(i), exponents_);
    x /= balanced_.weighted_norm(x);
    pairs.vectors(i) = x(0);
    if (pairs.imaginary_parts) (*pairs.imaginary_parts)(i) = x(1);
  }
}

#define CUSK_INSTANTIATE(T) template class Balance<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::eigen
