#include "factor/parts.hpp"

#include <cusk/internal/reduce.hpp>

#include "factor/pivoting.hpp"

namespace cusk::detail::factor {
namespace {

// Calls `work(matrix, row, column)`.
template <class K, class Work>
struct EachElement {
  StackView<K> a;
  Work work;
  CUSK_HOST_DEVICE void operator()(int64_t at) const {
    const int64_t line = at / a.rows;
    work(a[line / a.columns], static_cast<int>(at % a.rows), static_cast<int>(line % a.columns));
  }
};

template <class T, class Work>
void for_each_element(const Stack<T>& a, const Work& work) {
  for_each(a.device(), a.elements.size(), EachElement<Kernel<T>, Work>{a.view(), work});
}

struct ReduceTo {
  Part part;
  template <class K>
  CUSK_HOST_DEVICE void operator()(MatrixView<K> a, int i, int j) const {
    if (part == Part::hermitian_from_lower || part == Part::hermitian_from_upper) {
      if (i == j) a(i, j) = from_real<K>(real_part(a(i, j)));
      if (part == Part::hermitian_from_lower ? i < j : i > j) a(i, j) = conjugate_of(a(j, i));
    } else if (i == j) {
      if (part != Part::lower && part != Part::upper) a(i, j) = from_real<K>(1);
    } else if (i > j ? part != Part::lower && part != Part::unit_lower
                     : part != Part::upper && part != Part::unit_upper) {
      a(i, j) = K{};
    }
  }
};

struct Conjugate {
  template <class K>
  CUSK_HOST_DEVICE void operator()(MatrixView<K> a, int i, int j) const {
    a(i, j) = conjugate_of(a(i, j));
  }
};

struct Transpose {
  template <class K>
  CUSK_HOST_DEVICE void operator()(MatrixView<K> a, int i, int j) const {
    if (i > j) swap_values(a(i, j), a(j, i));
  }
};

template <class K>
struct SwapRows {
  StackView<K> all;
  const int* pivots;
  int steps;
  bool undoes;
  CUSK_HOST_DEVICE void operator()(int64_t line) const {
    const int64_t item = line / all.columns;
    const auto j = static_cast<int>(line % all.columns);
    for (int step = 0; step < steps; ++step) {
      const int k = undoes ? steps - 1 - step : step;
      swap_values(all[item](k, j), all[item](pivots[item * steps + k] - 1, j));
    }
  }
};

template <class K>
struct Determinant {
  StackView<const K> lu;
  const int* pivots;
  K *value, *sign;
  Real<K>* logarithm;

  CUSK_HOST_DEVICE static Wide<K> shifted(Wide<K> x, int exponent) {
    if constexpr (is_complex<K>) {
      return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
    } else {
      return std::ldexp(x, exponent);
    }
  }

  CUSK_HOST_DEVICE static Wide<K> fraction_of(Wide<K> x, int& exponent) {
    int own = 0;
    std::frexp(greater(std::fabs(real_part(x)), std::fabs(imaginary_part(x))), &own);
    exponent += own;
    return shifted(x, -own);
  }

  CUSK_HOST_DEVICE void operator()(int64_t item) const {
    auto product = from_real<Wide<K>>(1);
    int exponent = 0;
    for (int k = 0; k < lu.rows; ++k) {
      const double parity = pivots[item * lu.rows + k] == k + 1 ? 1 : -1;
      const Wide<K> pivot = fraction_of(convert<Wide<K>>(lu[item](k, k)), exponent);
      product = fraction_of(parity * (product * pivot), exponent);
    }
    const double size = magnitude(product);
    value[item] = size == 0 ? K{} : convert<K>(shifted(product, exponent));
    sign[item] = size == 0 ? K{} : convert<K>(quotient(product, from_real<Wide<K>>(size)));
    logarithm[item] = static_cast<Real<K>>(std::log(2 * size) + (exponent - 1) * std::log(2.0));
  }
};

template <class R>
struct UnpackPairs {
  StackView<const R> parts, packed;
  StackView<Complex<R>> values, vectors;
  CUSK_HOST_DEVICE void operator()(int64_t at) const {
    const int n = parts.rows;
    const int length = greater(packed.rows, 1);
    const auto i = static_cast<int>(at % length);
    const auto j = static_cast<int>(at / length % n);
    const int64_t item = at / length / n;
    const R imaginary = parts[item](j, 1);
    if (i == 0) values[item](j, 0) = {parts[item](j, 0), imaginary};
    if (packed.rows == 0) return;
    const MatrixView<const R> v = packed[item];
    if (imaginary < 0) {
      vectors[item](i, j) = {v(i, j - 1), -v(i, j)};
    } else {
      vectors[item](i, j) = {v(i, j), imaginary > 0 ? v(i, j + 1) : 0};
    }
  }
};

struct HasFailed {
  const int* info;
  bool by_argument;
  CUSK_HOST_DEVICE bool operator()(int64_t item) const {
    return by_argument ? info[item] < 0 : info[item] != 0;
  }
};

template <class K>
struct IsZeroOnDiagonal {
  StackView<const K> a;
  CUSK_HOST_DEVICE bool operator()(int64_t at) const {
    const auto k = static_cast<int>(at % a.rows);
    return a[at / a.rows](k, k) == K{};
  }
};

}  // namespace

template <class T>
void reduce_to(Part part, const Stack<T>& a) {
  for_each_element(a, ReduceTo{part});
}

template <class T>
void conjugate_in_place(const Stack<T>& a) {
  if constexpr (is_complex<T>) for_each_element(a, Conjugate{});
}

template <class T>
void transpose_in_place(const Stack<T>& a) {
  for_each_element(a, Transpose{});
}

template <class T>
void swap_rows(const Stack<T>& a, const Array<const int>& pivots, bool undoes) {
  for_each(a.device(), a.count() * a.columns(),
           SwapRows<Kernel<T>>{a.view(), pivots.data(), static_cast<int>(pivots.shape(1)), undoes});
}

template <class T>
void determinants(const Stack<T>& lu, const Array<const int>& pivots, const Array<T>& value,
                  const Array<T>& sign, const Array<Real<T>>& logarithm) {
  for_each(lu.device(), lu.count(),
           Determinant<Kernel<T>>{lu.view_to_read(), pivots.data(), pointer(value), pointer(sign),
                                  pointer(logarithm)});
}

template <class R>
void unpack_pairs(const Stack<R>& parts, const Stack<R>& packed,
                  const Stack<std::complex<R>>& values, const Stack<std::complex<R>>& vectors) {
  for_each(
      parts.device(), values.elements.size() * greater(packed.rows(), 1),
      UnpackPairs<R>{parts.view_to_read(), packed.view_to_read(), values.view(), vectors.view()});
}

void require_accepted(const Array<const int>& info) {
  const auto item = find_first(info.device(), info.size(), HasFailed{info.data(), true});
  if (item) require_accepted(info(*item).item());
}

std::optional<Failure> first_failure(const Array<const int>& info) {
  const auto item = find_first(info.device(), info.size(), HasFailed{info.data(), false});
  if (!item) return std::nullopt;
  const int code = info(*item).item();
  require_accepted(code);
  return Failure{*item, code - 1};
}

template <class T>
std::optional<Failure> first_zero_on_diagonal(const Stack<T>& a) {
  const auto at =
      find_first(a.device(), a.count() * a.rows(), IsZeroOnDiagonal<Kernel<T>>{a.view_to_read()});
  if (!at) return std::nullopt;
  return Failure{*at / a.rows(), static_cast<int>(*at % a.rows())};
}

#define CUSK_INSTANTIATE(T)                                                             \
  template void reduce_to(Part, const Stack<T>&);                                       \
  template void conjugate_in_place(const Stack<T>&);                                    \
  template void transpose_in_place(const Stack<T>&);                                    \
  template void swap_rows(const Stack<T>&, const Array<const int>&, bool);              \
  template void determinants(const Stack<T>&, const Array<const int>&, const Array<T>&, \
                             const Array<T>&, const Array<Real<T>>&);                   \
  template std::optional<Failure> first_zero_on_diagonal(const Stack<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

template void unpack_pairs(const Stack<float>&, const Stack<float>&,
                           const Stack<std::complex<float>>&, const Stack<std::complex<float>>&);
template void unpack_pairs(const Stack<double>&, const Stack<double>&,
                           const Stack<std::complex<double>>&, const Stack<std::complex<double>>&);

}  // namespace cusk::detail::factor
