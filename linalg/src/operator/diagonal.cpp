#include "operator/diagonal.hpp"

#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/reduce.hpp>

#include "base/validation.hpp"

namespace cusk::detail {
namespace {

template <class K>
struct Rows {
  explicit Rows(const csr::Matrix& matrix)
      : a(csr::view_of(matrix)), values(csr::values_in<K>(matrix.data)) {}

  CUSK_HOST_DEVICE K diagonal(int64_t row) const {
    const int64_t k = a.find(row, row);
    return k < 0 ? K{} : values[k];
  }

  // The sum of the other entries' magnitudes, until it reaches `enough`.
  CUSK_HOST_DEVICE double rest(int64_t row, double enough) const {
    double sum = 0;
    for (int64_t k = a.indptr[row]; k < a.indptr[row + 1] && sum < enough; ++k) {
      if (a.indices[k] != row) sum += magnitude(values[k]);
    }
    return sum;
  }

  csr::PatternView a;
  const K* values;
};

// A dominant row's diagonal entry dwarfs its rest, and a lone row has no rest.
struct DiagonalFindings {
  Earliest not_invertible, not_positive, positive;
  double least_coupled = INFINITY;
  double least_lone = INFINITY;
  double largest_dominant = 0;
  double largest_other = 0;
  double largest_coupling = 0;  // Only up to where it passes `dominant_coupling`.

  friend CUSK_HOST_DEVICE DiagonalFindings operator+(DiagonalFindings a, DiagonalFindings b) {
    return {a.not_invertible + b.not_invertible,
            a.not_positive + b.not_positive,
            a.positive + b.positive,
            lesser(a.least_coupled, b.least_coupled),
            lesser(a.least_lone, b.least_lone),
            greater(a.largest_dominant, b.largest_dominant),
            greater(a.largest_other, b.largest_other),
            greater(a.largest_coupling, b.largest_coupling)};
  }
};

template <class K>
struct SurveyDiagonalEntry {
  Rows<K> rows;
  int64_t first_row;
  CUSK_HOST_DEVICE DiagonalFindings operator()(int64_t i) const {
    const K entry = rows.diagonal(i);
    if (!is_finite(entry)) return {};
    DiagonalFindings found{Earliest::where(!is_finite(reciprocal(entry)), first_row + i),
                           Earliest::where(real_part(entry) <= 0, first_row + i),
                           Earliest::where(real_part(entry) > 0, first_row + i)};
    const double size = magnitude(entry);
    if (size == 0) return found;
    const double rest = rows.rest(i, size);
    found.largest_coupling = rest / size;
    found.least_coupled = rest > 0 ? size : INFINITY;
    found.least_lone = rest > 0 ? INFINITY : size;
    found.largest_dominant = rest < size / penalty_ratio ? size : 0;
    found.largest_other = size - found.largest_dominant;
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
struct FindRow {
  Rows<K> rows;
  double least_size;
  bool lone;
  K* entries;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const K entry = rows.diagonal(i);
    const double size = magnitude(entry);
    const double rest = rows.rest(i, size / penalty_ratio);
    entries[i] =
        size >= least_size && (lone ? rest == 0 : rest < size / penalty_ratio) ? entry : K{};
  }
};

std::optional<RowRule> penalty_rule(const DiagonalFindings& found) {
  // Rows without a rest often differ in size for no such reason, so they need a wider gap.
  const double least =
      lesser(found.least_coupled, found.least_lone * penalty_ratio * penalty_ratio);
  if (found.largest_dominant / penalty_ratio < least) return std::nullopt;
  const double ordinary =
      found.largest_other > 0 ? found.largest_other : lesser(found.least_coupled, found.least_lone);
  RowRule rule{least * penalty_ratio};
  if (found.largest_dominant / penalty_ratio >= ordinary) rule.ordinary_size = ordinary;
  return rule;
}

}  // namespace

DiagonalSurvey survey_diagonal(const csr::Matrix& a, const Space& space) {
  const DiagonalFindings found = space.allreduce(with_kernel_type(a.data.dtype, [&]<class K>(
                                                                                    K /*type*/) {
    return sum_on_host(a.device(), a.rows(), SurveyDiagonalEntry<K>{Rows<K>(a), space.first_row});
  }));
  return {found.not_invertible.found(),
          found.not_positive.found(),
          penalty_rule(found),
          std::isfinite(found.least_lone) ? std::optional(RowRule{.lone = true}) : std::nullopt,
          found.positive.found() && found.not_positive.found(),
          !found.not_invertible.found() && found.largest_coupling <= dominant_coupling};
}

void invert_diagonal(const csr::Matrix& a, const Vector& inverse, std::string_view kind,
                     bool absolute) {
  const auto row = with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    return find_first(a.device(), a.rows(), InvertEntry<K>{Rows<K>(a), absolute, inverse.out<K>()});
  });
  if (row) {
    refuse_pivot(kind, *row, "its diagonal entry is zero, missing or too small");
  }
}

void find_rows(const csr::Matrix& a, const RowRule& rule, const Vector& entries) {
  with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
    for_each(a.device(), a.rows(),
             FindRow<K>{Rows<K>(a), rule.least_size, rule.lone, entries.out<K>()});
  });
}

}  // namespace cusk::detail
