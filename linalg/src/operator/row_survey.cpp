#include <cusk/internal/surveys.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "operator/graph.hpp"

namespace cusk::detail {
namespace {

constexpr uint32_t positive = 1;
constexpr uint32_t negative = 2;
constexpr int when_coupled = 2;  // A shift of those.
constexpr uint32_t has_row_sum = 16;
constexpr uint32_t fixed = 32;
constexpr uint32_t negative_row_sum = 64;

// The marks from this bit on stand for a weakest entry of 1, 1/4, 1/16 and so on. The last takes in
// all below it.
constexpr int first_weakness = 7;
constexpr int last_weakness = 31;
constexpr double noise = 1e-15;     // Of the diagonal entry.
constexpr double weak_link = 0.01;  // Likewise.

constexpr std::int16_t past_exponents = 2000;

// Without padding, which would be copied to the host unwritten.
struct Findings {
  Earliest not_finite{}, zero_diagonal{};
  uint32_t longest = 0;
  uint32_t weak_links = 0;
  uint32_t marks = 0;
  std::int16_t least_exponent = past_exponents, largest_exponent = -past_exponents;
  std::int16_t least_coupled = past_exponents, largest_coupled = -past_exponents;
  float largest_coupling = 0;
  double couplings = 0, row_sums = 0;
  uint64_t asymmetry = 0;

  friend CUSK_HOST_DEVICE Findings operator+(Findings a, Findings b) {
    return {a.not_finite + b.not_finite,
            a.zero_diagonal + b.zero_diagonal,
            greater(a.longest, b.longest),
            a.weak_links + b.weak_links,
            a.marks | b.marks,
            lesser(a.least_exponent, b.least_exponent),
            greater(a.largest_exponent, b.largest_exponent),
            lesser(a.least_coupled, b.least_coupled),
            greater(a.largest_coupled, b.largest_coupled),
            greater(a.largest_coupling, b.largest_coupling),
            a.couplings + b.couplings,
            a.row_sums + b.row_sums,
            a.asymmetry + b.asymmetry};
  }
};

template <class K>
struct SurveyRow {
  CsrGraph a;
  const K* values;
  double epsilon;
  int64_t first_row;
  SymmetryMarks<K> mark;
  bool has_mirror_image;

  struct SecondLook {
    uint64_t asymmetry;
    uint32_t weak_links;
    double weakest;
  };

  // While the row is still in the cache.
  CUSK_HOST_DEVICE SecondLook look_again(int64_t i, const Lanes& lanes, double diagonal,
                                         double largest) const {
    uint64_t sum = 0;
    uint32_t weak_links = 0;
    double weakest = diagonal;
    CUSK_NO_UNROLL
    for (Position k = a.indptr[i] + lanes.lane; k < a.indptr[i + 1]; k += lanes.count) {
      const K value = values[k];
      if (has_mirror_image) sum += mark(static_cast<uint32_t>(i), a.indices[k], value, largest);
      const double size = std::fabs(value);
      if (size > noise * diagonal) weakest = lesser(weakest, size);
      const auto place = static_cast<uint32_t>(k);
      if (size < weak_link * diagonal) weak_links += place * place + 1;
    }
    return {lanes.sum(sum), lanes.sum(weak_links), lanes.least(weakest)};
  }

  CUSK_HOST_DEVICE static int exponent_of(double value) {
    return static_cast<int>((bits_as<uint64_t>(value) >> 52) & 0x7FF) - 1023;
  }

  CUSK_HOST_DEVICE Findings operator()(int64_t i, const Lanes& lanes) const {
    double diagonal = 0;
    double rest = 0;
    double sum = 0;
    double largest = 0;
    a.each(i, lanes, values, [&](Position, int32_t j, double value) {
      diagonal += j == i ? value : 0;
      const double other = j == i ? 0 : std::fabs(value);
      rest += other;
      largest = greater(largest, other);
      sum += value;
    });
    diagonal = lanes.sum(diagonal);
    const SecondLook second = look_again(i, lanes, std::fabs(diagonal), lanes.largest(largest));
    rest = lanes.sum(rest);
    sum = lanes.sum(sum);
    if (!lanes.leads()) return {};
    const double inverse = 1 / std::fabs(diagonal);
    if (!std::isfinite(diagonal) || !std::isfinite(rest)) return {.not_finite = {first_row + i}};
    const Position length = a.indptr[i + 1] - a.indptr[i];
    if (!std::isfinite(inverse)) return {.zero_diagonal = {first_row + i}, .longest = length};

    const double coupling = rest * inverse;
    uint32_t marks = diagonal > 0 ? positive : negative;
    const bool is_coupled = coupling > least_coupling;
    if (is_coupled) marks |= marks << when_coupled;
    if (coupling < 2 / penalty_ratio) marks |= fixed;
    if (std::fabs(sum) * inverse > 64 * epsilon) marks |= has_row_sum;
    if ((diagonal > 0 ? sum : -sum) * inverse < -64 * epsilon) marks |= negative_row_sum;
    const int weakness = first_weakness + (1 - exponent_of(second.weakest * inverse)) / 2;
    if (is_coupled) marks |= 1U << lesser(weakness, int{last_weakness});
    const auto exponent = static_cast<std::int16_t>(exponent_of(diagonal));
    return {.longest = length,
            .weak_links = second.weak_links,
            .marks = marks,
            .least_exponent = exponent,
            .largest_exponent = exponent,
            .least_coupled = is_coupled ? exponent : past_exponents,
            .largest_coupled = is_coupled ? exponent : std::int16_t{-past_exponents},
            .largest_coupling = static_cast<float>(coupling),
            .couplings = coupling,
            .row_sums = sum * inverse,
            .asymmetry = second.asymmetry};
  }
};

}  // namespace

RowSurvey survey_rows(const csr::Matrix& a, const Space& space, int64_t longest_row) {
  const bool is_float = a.data.dtype.bytes == 4;
  const double epsilon = is_float ? 0x1p-23 : 0x1p-52;
  const bool is_whole = !space.is_distributed();
  const auto survey = [&]<class K>(K /*type*/) {
    return sum_rows_on_host(teams_for(a).suited_to(longest_row),
                            SurveyRow<K>{CsrGraph(a),
                                         csr::values_in<K>(a.data),
                                         epsilon,
                                         space.first_row,
                                         {a.rows(), symmetry_tolerance<K>()},
                                         is_whole});
  };
  const Findings found = space.allreduce(is_float ? survey(0.0F) : survey(0.0));
  const auto rows = static_cast<double>(space.whole_rows(a.rows()));
  const auto has = [&](uint32_t mark) { return (found.marks & mark) != 0; };
  const int weakness = static_cast<int>(std::bit_width(found.marks | 1U << first_weakness)) - 1;
  const bool is_sound = !found.not_finite.found() && !found.zero_diagonal.found() && rows > 0;
  return {.not_finite = found.not_finite.found(),
          .zero_diagonal = found.zero_diagonal.found(),
          .longest = found.longest,
          .least_exponent = is_sound ? found.least_exponent : 0,
          .largest_exponent = is_sound ? found.largest_exponent : 0,
          .coupled_span = found.largest_coupled - found.least_coupled,
          .has_positive = has(positive),
          .has_negative = has(negative),
          .couples_positive = has(positive << when_coupled),
          .couples_negative = has(negative << when_coupled),
          .largest_coupling = found.largest_coupling,
          .mean_coupling = found.couplings / rows,
          .has_fixed_rows = has(fixed),
          .weakest_entry =
              weakness == last_weakness ? noise : std::ldexp(1.0, 2 * (first_weakness - weakness)),
          .weak_links = found.weak_links,
          .has_negative_row_sum = has(negative_row_sum),
          // A small shift of the diagonal does not average out, as rounding does.
          .annihilates_constant =
              is_sound && !has(has_row_sum) && std::fabs(found.row_sums) <= epsilon * rows,
          .is_surely_symmetric = is_whole && is_sound && found.asymmetry == 0};
}

}  // namespace cusk::detail
