#include "multigrid/source/waves.hpp"

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

constexpr double damping = 0.5;

// Of a sample of the real part's rows. Each is taken over its diagonal entry.
struct RowSums {
  double rows = 0;
  double like_wave = 0;    // Those that add up to a little less than zero.
  double unlike_wave = 0;  // To more than zero, or to far less.
  double mass = 0;

  friend CUSK_HOST_DEVICE RowSums operator+(RowSums a, RowSums b) {
    return {a.rows + b.rows, a.like_wave + b.like_wave, a.unlike_wave + b.unlike_wave,
            a.mass + b.mass};
  }
};

struct RowsOfWave {
  RowsOfWave(const csr::Matrix& real, const std::optional<UntypedArray>& parts)
      : a(real), imaginary(parts ? csr::values_in<double>(*parts) : nullptr) {}

  CsrEntries a;
  const double* imaginary;

  struct Sums {
    double diagonal, real, imaginary;
  };
  CUSK_HOST_DEVICE Sums sums(int64_t i, const Lanes& lanes) const {
    Sums own{};
    a.each(i, lanes, [&](Position k, int32_t j) {
      own = {own.diagonal + (j == i ? a.values[k] : 0), own.real + a.values[k],
             own.imaginary + (imaginary != nullptr ? imaginary[k] : 0)};
    });
    return {lanes.sum(own.diagonal), lanes.sum(own.real), lanes.sum(own.imaginary)};
  }
};

struct AddUpRow : RowsOfWave {
  Sample sample;

  CUSK_HOST_DEVICE RowSums operator()(int64_t number, const Lanes& lanes) const {
    // Above the rounding of floats.
    constexpr double least = 1e-6;
    const Sums row = sums(sample[number], lanes);
    const double share = row.real / row.diagonal;
    if (!lanes.leads() || !std::isfinite(share) || share > 1 - least) return {};
    return {1, share < -least && share > -0.5 ? 1.0 : 0.0,
            share > least || share <= -0.5 ? 1.0 : 0.0, lesser(greater(-share, 0.0), 1.0)};
  }
};

// Adds to the diagonal of the imaginary part, or without a sign, to that of the real one.
struct ShiftRow : RowsOfWave {
  Reals mass;
  int64_t mass_step;
  double sign;
  double* shifted;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const Sums row = sums(i, lanes);
    if (!lanes.leads()) return;
    const double side = row.diagonal > 0 ? 1 : -1;
    const double own =
        mass.data != nullptr ? std::fabs(mass[i * mass_step]) : greater(0.0, -side * row.real);
    const double lacking = greater(0.0, damping * own - greater(0.0, sign * row.imaginary));
    shifted[a.find(i, i)] += sign != 0 ? sign * lacking : 2 * side * own;
  }
};

struct Element {
  const double* values;
  CUSK_HOST_DEVICE double operator()(int64_t k) const { return values[k]; }
};

RowSums add_up_rows(const csr::Matrix& real, const Space& space) {
  const Sample sample(real.rows());
  return space.allreduce(
      sum_rows_on_host(RowTeams::of(real.device(), sample.count, 32 * sample.count),
                       AddUpRow{{real, std::nullopt}, sample}));
}

void shift_rows(const csr::Matrix& real, const std::optional<UntypedArray>& imaginary,
                const std::optional<UntypedArray>& mass, double sign, const UntypedArray& shifted) {
  for_each_row(teams_for(real, 4),
               ShiftRow{{real, imaginary},
                        mass ? Reals(*mass) : Reals(),
                        mass && mass->dtype.kind == DType::Kind::complex ? 2 : 1,
                        sign,
                        csr::values_out<double>(shifted)});
}

}  // namespace

bool is_wave(const MatrixInfo& a, bool has_mass) {
  // A real cycle needs symmetry, and a damped one would lose it.
  if (!a.row_survey().has_negative_row_sum || a.is_complex() == a.is_hermitian()) return false;
  if (has_mass) return true;
  std::optional<RowSums>& sums = a.finding<RowSums>();
  if (!sums) sums = add_up_rows(a.in_double_precision(), a.given().space());
  // A scaled definite matrix has many rows of both kinds.
  return sums->like_wave > 3 * sums->unlike_wave && sums->like_wave > 0.5 * sums->rows;
}

bool is_coarsest_for_wave(const csr::Matrix& real, const Space& space) {
  const RowSums sums = add_up_rows(real, space);
  return sums.mass > 0.1 * sums.rows;
}

void damp(const csr::Matrix& real, const UntypedArray& imaginary,
          const std::optional<UntypedArray>& mass, const Space& space) {
  // Codes differ in the sign of time, and so in that of absorption. Few rows may have any.
  const double sum = space.allreduce(
      sum_on_host(real.device(), real.nnz(), Element{csr::values_in<double>(imaginary)}));
  shift_rows(real, imaginary, mass, sum > 0 ? 1 : -1, imaginary);
}

csr::Matrix with_positive_mass(const csr::Matrix& a, const std::optional<UntypedArray>& mass) {
  csr::Matrix shifted{a, copy(a.data, a.device())};
  shift_rows(a, std::nullopt, mass, 0, shifted.data);
  return shifted;
}

}  // namespace cusk::detail::amg
