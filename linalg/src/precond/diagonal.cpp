#include "precond/diagonal.hpp"

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce.hpp>

#include "precond/approximation.hpp"

namespace cusk::detail {
namespace {

constexpr double penalty_ratio = 1e4;

template <class K>
struct Rows {
  explicit Rows(const csr::Matrix& matrix)
      : a(csr::view_of(matrix)), values(csr::values_in<K>(matrix.data)) {}

  CUSK_HOST_DEVICE K diagonal(int64_t row) const {
    const int64_t k = a.find(row, row);
    return k < 0 ? K{} : values[k];
  }

  // An ordinary row ends the loop at once.
  CUSK_HOST_DEVICE bool is_dwarfed_by(double size, int64_t row) const {
    double rest = 0;
    for (int64_t k = a.indptr[row]; k < a.indptr[row + 1] && rest < size / penalty_ratio; ++k) {
      if (a.indices[k] != row) rest += magnitude(values[k]);
    }
    return rest < size / penalty_ratio;
  }

  csr::PatternView a;
  const K* values;
};

struct Findings {
  Earliest not_invertible, not_positive;
  double least_ordinary = INFINITY;
  double largest_dominant = 0;

  friend CUSK_HOST_DEVICE Findings operator+(Findings a, Findings b) {
    return {a.not_invertible + b.not_invertible, a.not_positive + b.not_positive,
            lesser(a.least_ordinary, b.least_ordinary),
            greater(a.largest_dominant, b.largest_dominant)};
  }
};

template <class K>
struct SurveyRow {
  Rows<K> rows;
  CUSK_HOST_DEVICE Findings operator()(int64_t i) const {
    const K entry = rows.diagonal(i);
    if (!is_finite(entry)) return {};
    Findings found{Earliest::where(!is_finite(reciprocal(entry)), i),
                   Earliest::where(real_part(entry) <= 0, i)};
    const double size = magnitude(entry);
    if (size > 0)
      (rows.is_dwarfed_by(size, i) ? found.largest_dominant : found.least_ordinary) = size;
    return found;
  }
};

template <class K>
struct InvertEntry {
  Rows<K> rows;
  bool absolute;
  K* inverses;
  CUSK_HOST_DEVICE bool operator()(int64_t i) const {
    const K entry = rows.diagonal(i);
    const K inverse = reciprocal(absolute ? from_real<K>(magnitude(entry)) : entry);
    inverses[i] = inverse;
    return is_finite(entry) && !is_finite(inverse);
  }
};

template <class K>
struct FindPenalty {
  Rows<K> rows;
  double ordinary_size;
  K* penalties;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const K entry = rows.diagonal(i);
    const double size = magnitude(entry);
    penalties[i] =
        size / penalty_ratio >= ordinary_size && rows.is_dwarfed_by(size, i) ? entry : K{};
  }
};

}  // namespace

template <class T>
DiagonalSurvey survey_diagonal(const csr::Matrix& a) {
  const Findings found =
      sum_on_host(a.device(), a.rows(), SurveyRow<Kernel<T>>{Rows<Kernel<T>>(a)});
  const bool has_penalties = found.largest_dominant / penalty_ratio >= found.least_ordinary;
  return {found.not_invertible.found(), found.not_positive.found(),
          has_penalties ? std::optional(found.least_ordinary) : std::nullopt};
}

template <class T>
void invert_diagonal(const csr::Matrix& a, const Array<T>& inverse, linalg::Precond kind,
                     bool absolute) {
  const InvertEntry<Kernel<T>> invert{Rows<Kernel<T>>(a), absolute, pointer(inverse)};
  if (const auto row = find_first(a.device(), a.rows(), invert)) {
    refuse_pivot(kind, *row, "its diagonal entry is zero, missing or too small");
  }
}

template <class T>
void find_penalties(const csr::Matrix& a, double ordinary_size, const Array<T>& penalties) {
  for_each(a.device(), a.rows(),
           FindPenalty<Kernel<T>>{Rows<Kernel<T>>(a), ordinary_size, pointer(penalties)});
}

#define CUSK_INSTANTIATE(T)                                                                  \
  template DiagonalSurvey survey_diagonal<T>(const csr::Matrix&);                            \
  template void invert_diagonal(const csr::Matrix&, const Array<T>&, linalg::Precond, bool); \
  template void find_penalties(const csr::Matrix&, double, const Array<T>&);
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail
