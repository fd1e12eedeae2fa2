// D. Ruiz, "A Scaling Algorithm to Equilibrate Both Rows and Columns Norms in Matrices" (2001). It
// keeps symmetry, and powers of two round nothing.

#include "direct/balance.hpp"

#include <cfloat>

#include <cusk/core/creation.hpp>
#include <cusk/internal/atomics.hpp>
#include <cusk/internal/csr_indices.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/scalar_math.hpp>

namespace cusk::detail::direct {
namespace {

constexpr int most_passes = 12;

// `factors` and `largest` have the rows first, and then the columns.
template <class K>
struct ScaleAndMeasure {
  CsrView<K, int32_t> a;
  K* data;
  const double* factors;
  int64_t* largest;  // A size's bits, which sort as it does.

  CUSK_HOST_DEVICE Span span(int64_t row) const { return {a.indptr[row], a.indptr[row + 1]}; }
  CUSK_HOST_DEVICE Largest<int64_t> term(int64_t row, int64_t k) const {
    const int64_t column = a.rows + a.indices[k];
    data[k] = factors[column] * (factors[row] * data[k]);
    const auto size = bits_as<int64_t>(size_of(data[k]));
    raise_to(largest[column], size);
    return {size};
  }
  CUSK_HOST_DEVICE void store(int64_t row, Largest<int64_t> size) const {
    largest[row] = size.value;
  }
};

struct ChooseFactor {
  int64_t* largest;
  double* factors;
  double* scales;
  int64_t rows;
  bool is_hermitian;

  CUSK_HOST_DEVICE Largest<int64_t> operator()(int64_t row) const {
    const int64_t column = rows + row;
    // Rounding may leave a row's largest and its column's on either side of a power of two.
    if (is_hermitian) largest[row] = largest[column] = greater(largest[row], largest[column]);
    return choose(row) + choose(column);
  }

  CUSK_HOST_DEVICE Largest<int64_t> choose(int64_t i) const {
    const auto size = bits_as<double>(largest[i]);
    double factor = size == 0 ? 1 : ldexp(1.0, -ilogb(size) / 2);
    if (scales[i] * factor < DBL_MIN || scales[i] * factor > DBL_MAX) factor = 1;
    scales[i] *= factor;
    factors[i] = factor;
    largest[i] = 0;
    return {factor == 1 ? 0 : 1};
  }
};

template <class K>
struct IsWeak {
  CsrView<K, int32_t> a;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const { return size_of(a.at(i, i)) < weak_diagonal; }
};

template <class K>
struct Rescale {
  K* x;
  const double* scales;
  bool conjugates;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    x[i] = scales[i] * (conjugates ? conjugate_of(x[i]) : x[i]);
  }
};

}  // namespace

template <class W>
Balanced<W>::Balanced(const csr::Matrix& given, Device device, bool known_hermitian)
    : matrix(csr::astype(csr::to(given, device), dtype_of<W>(), csr::int32)),
      is_hermitian(known_hermitian) {
  const int64_t n = given.rows();
  const auto scales = ones<double>(2 * n, device);
  const auto factors = ones<double>(2 * n, device);
  const auto largest = zeros<int64_t>(2 * n, device);
  const ChooseFactor choose{pointer(largest), pointer(factors), pointer(scales), n, is_hermitian};
  int pass = 0;
  do {
    reduce_ranges(device, n,
                  ScaleAndMeasure<Kernel<W>>{view_of(matrix), pointer(matrix.data()),
                                             pointer(factors), pointer(largest)});
  } while (pass++ < most_passes && sum_on_host(device, n, choose).value != 0);
  row_scales = scales(slice(n));
  column_scales = scales(slice(n, none));
}

template <class W>
bool Balanced<W>::has_weak_diagonal() const {
  return find_first(matrix.device(), matrix.shape(0), IsWeak<Kernel<W>>{view_of(matrix)})
      .has_value();
}

template <class W>
sparse::Csr<W> with_shifted_diagonal(const sparse::Csr<W>& a) {
  constexpr double shift = 0x1p-33;
  std::vector<W> diagonal = a.diagonal().to_vector();
  for (W& value : diagonal) value += std::real(value) > 0 ? shift : -shift;
  sparse::Csr<W> shifted = a.copy();
  shifted.setdiag(asarray(diagonal, a.device()));
  return shifted;
}

template <class W>
void rescale(const Array<W>& x, const Array<const double>& scales, bool conjugates) {
  for_each(x.device(), x.size(), Rescale<Kernel<W>>{pointer(x), pointer(scales), conjugates});
}

#define CUSK_INSTANTIATE(W)                                             \
  template struct Balanced<W>;                                          \
  template sparse::Csr<W> with_shifted_diagonal(const sparse::Csr<W>&); \
  template void rescale(const Array<W>&, const Array<const double>&, bool);
CUSK_INSTANTIATE(double)
CUSK_INSTANTIATE(std::complex<double>)

}  // namespace cusk::detail::direct
