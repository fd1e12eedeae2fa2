#include "solver/accuracy/subsystems.hpp"

#include <cfloat>

#include <cusk/core/creation.hpp>
#include <cusk/internal/surveys.hpp>
#include <cusk/internal/union_find.hpp>

#include "base/scalars.hpp"
#include "operator/transposed_values.hpp"
#include "solver/accuracy/links.hpp"
#include "solver/accuracy/vectors.hpp"

namespace cusk::detail::accuracy {
namespace {

// Through so many subsystems, an unknown takes over a share of its neighbours' scale.
constexpr int inheritance_steps = 3;

// Among more subsystems than this, such as the lines of an anisotropic grid, x can decay without
// end. Among fewer, only what two words of double precision cannot hold is negligible.
constexpr int64_t few_subsystems = 100;
constexpr double least_negligible = 1e-28;

// A row's leak is the share by which its diagonal entry outweighs the rest. A subsystem with a firm
// leak, as at a Dirichlet boundary, does not hang on its links to others.
constexpr double firm_leak = 1e-3;
constexpr double not_dominant = 2;  // Stands for the leak of a row that has less than none.

// A smoothly graded coefficient has no weak link to split at. So diagonal entries are also put into
// bands that each span a factor of 2^12, and a subsystem stays within one band.
CUSK_HOST_DEVICE int64_t band_of(double diagonal) {
  return (bits_as<int64_t>(diagonal) >> 52) / 12;
}

struct Links : Magnitudes {
  const double *diagonal, *rest, *transposed;
  double epsilon;  // Of the entries.

  CUSK_HOST_DEVICE double forwards(int64_t i, int64_t k) const { return (*this)[k] / diagonal[i]; }
  CUSK_HOST_DEVICE double transposed_at(int64_t i, int64_t k) const {
    return transposed != nullptr ? transposed[k] : at(column(k), i);
  }
  CUSK_HOST_DEVICE double backwards(int64_t i, int64_t k) const {
    return transposed_at(i, k) / diagonal[column(k)];
  }

  // What an assembly leaves of terms that cancel.
  CUSK_HOST_DEVICE bool is_noise_at(int64_t i, int64_t k) const {
    constexpr double noise = 1e-14;
    const int64_t j = column(k);
    return (*this)[k] <= noise * (diagonal[i] + rest[i]) &&
           transposed_at(i, k) <= noise * (diagonal[j] + rest[j]) && is_coupled(j);
  }
  CUSK_HOST_DEVICE bool is_strong_at(int64_t i, int64_t k) const {
    return is_strong(forwards(i, k), backwards(i, k)) &&
           band_of(diagonal[i]) == band_of(diagonal[column(k)]);
  }

  // Penalty rows and identity rows are not, and one Jacobi step solves them.
  CUSK_HOST_DEVICE bool is_coupled(int64_t i) const {
    return rest[i] > least_coupling * diagonal[i];
  }
};

struct RowSums {
  double diagonal = 0, rest = 0, largest = 0;
  friend CUSK_HOST_DEVICE RowSums operator+(RowSums a, RowSums b) {
    return {a.diagonal + b.diagonal, a.rest + b.rest, greater(a.largest, b.largest)};
  }
};

struct MeasureRows : Magnitudes {
  double *diagonal, *rest, *largest;

  CUSK_HOST_DEVICE RowSums term(int64_t i, int64_t k) const {
    const double size = (*this)[k];
    return column(k) == i ? RowSums{size, 0, size} : RowSums{0, size, size};
  }
  CUSK_HOST_DEVICE void store(int64_t i, RowSums sums) const {
    diagonal[i] = sums.diagonal;
    rest[i] = sums.rest;
    largest[i] = sums.largest;
  }
};

struct JoinStrongLinks : Links {
  Forest forest;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): each link once, from below
  CUSK_HOST_DEVICE Span span(int64_t i) const { return {pattern.indptr[i], pattern.place(i, i)}; }
  CUSK_HOST_DEVICE int64_t term(int64_t i, int64_t k) const {
    if (is_strong_at(i, k)) forest.join(i, column(k));
    return 0;
  }
  CUSK_HOST_DEVICE void store(int64_t /*i*/, int64_t /*nothing*/) const {}
};

struct FindRoot {
  Forest forest;
  int64_t first_row;
  int64_t* roots;
  double* labels;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    roots[i] = forest.root_of(i);
    labels[i] = static_cast<double>(first_row + roots[i]);
  }
};

struct RaisePeak {
  const int64_t* roots;
  const double* v;
  int64_t* peaks;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { raise_bits(peaks[roots[i]], v[i]); }
};

struct TakePeak {
  const int64_t *roots, *peaks;
  double* v;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { v[i] = bits_as<double>(peaks[roots[i]]); }
};

// Returns 1 if a strongly linked ghost had a larger value.
struct TakeFromGhosts : Links {
  double* v;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    const double before = v[i];
    const csr::PatternView& a = pattern;
    for (int64_t k = a.place(i, a.rows); k < a.indptr[i + 1]; ++k) {
      if (is_strong_at(i, k)) v[i] = greater(v[i], v[column(k)]);
    }
    return v[i] > before ? 1 : 0;
  }
};

struct FindLeak : Links {
  double* leaks;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const double rounding = 8 * epsilon;
    const double leak = 1 - rest[i] / diagonal[i];
    leaks[i] = leak > rounding ? leak : leak >= -rounding ? 0 : not_dominant;
  }
};

struct Weakness {
  double mode = 1;  // The least share of the diagonal that a slow mode's energy may have.
  double hold = 1;
  friend CUSK_HOST_DEVICE Weakness operator+(Weakness a, Weakness b) {
    return {lesser(a.mode, b.mode), lesser(a.hold, b.hold)};
  }
};

struct FindWeakness : Links {
  const double *labels, *leaks;
  Weakness* found;

  CUSK_HOST_DEVICE Weakness term(int64_t i, int64_t k) const {
    const int64_t j = column(k);
    const double out = forwards(i, k);
    if (labels[i] == labels[j] || !(out > 0) || is_noise_at(i, k)) return {};
    // A link below rounding is missing from the diagonal entry, and holds only to second order.
    const double hold = leaks[i] == 0 && out < epsilon / 2 ? out * out : out;
    if (leaks[i] != not_dominant) return leaks[i] < firm_leak ? Weakness{hold, hold} : Weakness{};
    // Scaling may have moved part of the link's weakness to the transposed entry.
    const double back = is_coupled(j) ? backwards(i, k) : 0;
    return {back > 0 ? lesser(out, out * back) : out};
  }
  CUSK_HOST_DEVICE void store(int64_t i, Weakness links) const {
    const double leak = leaks[i] > 0 && leaks[i] < firm_leak ? leaks[i] : 1;
    found[i] = links + Weakness{leak, leak};
  }
};

// 2 where the row's diagonal entry differs from a strongly linked one. Otherwise 1 where the row or
// its column is not dominant, as scaling leaves some of a diffusion's.
struct LookForScaling : Links {
  double* signs;

  struct Sums {
    double column = 0, spread = 0;
    friend CUSK_HOST_DEVICE Sums operator+(Sums a, Sums b) {
      return {a.column + b.column, greater(a.spread, b.spread)};
    }
  };
  CUSK_HOST_DEVICE Sums term(int64_t i, int64_t k) const {
    const int64_t j = column(k);
    if (j == i || !(diagonal[j] > 0)) return {};
    const double back = backwards(i, k);
    const bool is_linked = is_strong(forwards(i, k), back);
    return {back * diagonal[j], is_linked ? diagonal[j] / diagonal[i] : 0};
  }
  CUSK_HOST_DEVICE void store(int64_t i, Sums sums) const {
    const double most = (1 + 8 * epsilon) * diagonal[i];
    const bool is_dominant = sums.column <= most && rest[i] <= most;
    signs[i] = sums.spread > 1.25 ? 2 : sums.spread > 0 && !is_dominant ? 1 : 0;
  }
};

struct Findings {
  Weakness weakness{};
  double least_row = INFINITY, largest_row = 0;  // Among the coupled ones.
  int64_t subsystems = 0;
  int64_t scaled_rows = 0;
  friend CUSK_HOST_DEVICE Findings operator+(Findings a, Findings b) {
    return {a.weakness + b.weakness, lesser(a.least_row, b.least_row),
            greater(a.largest_row, b.largest_row), a.subsystems + b.subsystems,
            a.scaled_rows + b.scaled_rows};
  }
};

struct Summarize : Links {
  const Weakness* weakness;
  const double *largest, *labels, *signs;
  int64_t first_row;
  CUSK_HOST_DEVICE Findings operator()(int64_t i) const {
    if (!is_coupled(i)) return {weakness[i]};
    // A multiplier has no strong links, but is no subsystem through which x could decay.
    const bool leads = labels[i] == static_cast<double>(first_row + i) && diagonal[i] > 0;
    return {weakness[i], largest[i], largest[i], leads ? 1 : 0, signs[i] == 1 ? 1 : 0};
  }
};

struct IfLinked {
  const int64_t* roots;
  const double* v;
  CUSK_HOST_DEVICE Largest<double> operator()(int64_t i) const {
    return {roots[i] != i ? v[i] : 0};
  }
};

struct RowScale {
  double sum = 0;
  bool reaches_out = false;  // To another subsystem.
  friend CUSK_HOST_DEVICE RowScale operator+(RowScale a, RowScale b) {
    return {a.sum + b.sum, a.reaches_out || b.reaches_out};
  }
};

// The rows' scales, and for each unknown the least scale that its own row allows.
struct ScaleRows : Links {
  ElementMagnitudes b;
  const double *scales, *labels, *largest;
  double inherited_share, negligible_x, negligible_row;
  double *row_scales, *floors, *is_driven;

  CUSK_HOST_DEVICE RowScale term(int64_t i, int64_t k) const {
    const int64_t j = column(k);
    const double size = (*this)[k];
    return {size * scales[j], size > 0 && labels[j] != labels[i]};
  }
  CUSK_HOST_DEVICE void store(int64_t i, RowScale row) const {
    const double scale = row_scales[i] = row.sum + b[i];
    // Dividing by a weak diagonal entry would give far more than the unknown's natural size.
    const bool is_pivot = diagonal[i] > 0 && rest[i] <= 8 * diagonal[i];
    const double inherited = is_pivot ? inherited_share * scale / diagonal[i] : 0;
    const double negligible =
        row.reaches_out ? lesser(negligible_x, negligible_row / largest[i]) : 0;
    floors[i] = greater(inherited, negligible);
    is_driven[i] = row.reaches_out || b[i] != 0 ? 1 : 0;
  }
};

// For each unknown, the largest share that a unit of it has in any row's scale.
struct WeighColumns : Magnitudes {
  const double* row_scales;
  int64_t* weights;

  CUSK_HOST_DEVICE int64_t term(int64_t i, int64_t k) const {
    const double size = (*this)[k];
    if (size > 0) raise_bits(weights[column(k)], size / row_scales[i]);
    return 0;
  }
  CUSK_HOST_DEVICE void store(int64_t /*i*/, int64_t /*nothing*/) const {}
};

struct Inherit {
  const double* floors;
  const int64_t* weights;
  double inherited_share;
  double* scales;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    const auto weight = bits_as<double>(weights[i]);
    scales[i] = greater(greater(scales[i], floors[i]), weight > 0 ? inherited_share / weight : 0);
  }
};

// Where nothing drives a subsystem, its solution is zero, which has no scale. Nor has one that
// underflows.
struct ScaleUndriven {
  const double* is_driven;
  double largest_x, least_normal;
  double* scales;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    scales[i] = is_driven[i] == 0 ? largest_x : greater(scales[i], least_normal);
  }
};

}  // namespace

auto Subsystems::links() const {
  return Links{Magnitudes(a_), pointer(diagonal_), pointer(rest_),
               transposed_ ? pointer(*transposed_) : nullptr, epsilon_for(a_.data.dtype)};
}

Array<double> Subsystems::new_vector() const { return empty<double>(a_.columns(), a_.device()); }

void Subsystems::complete(const Array<double>& v) const {
  if (halo_) halo_->complete(v.untyped());
}

Subsystems::Subsystems(const SparseOperator& a)
    : a_(a.entries()),
      space_(a.space()),
      halo_(a.halo() != nullptr ? std::optional(*a.halo()) : std::nullopt),
      diagonal_(new_vector()),
      rest_(new_vector()),
      largest_(empty<double>(a_.rows(), a_.device())),
      roots_(empty<int64_t>(a_.rows(), a_.device())),
      labels_(new_vector()) {
  reduce_ranges(a_.device(), a_.rows(),
                MeasureRows{Magnitudes(a_), pointer(diagonal_), pointer(rest_), pointer(largest_)});
  complete(diagonal_);
  complete(rest_);
  if (halo_) {
    const auto sizes = empty<double>(a_.nnz(), a_.device());
    take_magnitudes(a_.data, sizes);
    transposed_ = Array<double>(transposed_values({a_, sizes.untyped()}, &*halo_));
  }
  find_subsystems();
  find_contrast();
}

void Subsystems::find_subsystems() {
  const UntypedArray parents = csr::counting(a_.rows(), csr::int64, a_.device());
  const Forest forest{csr::values_out<int64_t>(parents)};
  reduce_ranges(a_.device(), a_.rows(), JoinStrongLinks{links(), forest});
  for_each(a_.device(), a_.rows(),
           FindRoot{forest, space_.first_row, pointer(roots_), pointer(labels_)});
  if (halo_) share_largest(labels_);
}

void Subsystems::find_contrast() {
  const Device device = a_.device();
  const Array<double> leaks = new_vector();
  for_each(device, a_.rows(), FindLeak{links(), pointer(leaks)});
  share_largest(leaks);
  const Buffer weakness(sizeof(Weakness) * a_.rows(), device);
  reduce_ranges(
      device, a_.rows(),
      FindWeakness{links(), pointer(labels_), pointer(leaks), pointer_to<Weakness>(weakness)});
  const Array<double>& signs = leaks;
  reduce_ranges(device, a_.rows(), LookForScaling{links(), pointer(signs)});
  share_largest(signs);
  const Findings found = space_.allreduce(
      sum_on_host(device, a_.rows(),
                  Summarize{links(), pointer_to<Weakness>(weakness), pointer(largest_),
                            pointer(labels_), pointer(signs), space_.first_row}));
  count_ = found.subsystems;
  contrast_ = {greater(found.largest_row / found.least_row, 1 / found.weakness.mode),
               found.weakness.hold, found.scaled_rows > 0};
}

void Subsystems::share_largest(const Array<double>& v) const {
  const Device device = a_.device();
  const auto peaks = zeros<int64_t>(a_.rows(), device);
  do {
    for_each(device, a_.rows(), RaisePeak{pointer(roots_), pointer(v), pointer(peaks)});
    for_each(device, a_.rows(), TakePeak{pointer(roots_), pointer(peaks), pointer(v)});
    complete(v);
  } while (halo_ &&
           space_.any(sum_on_host(device, a_.rows(), TakeFromGhosts{links(), pointer(v)}) > 0));
}

// A lone unknown may stand far above all others, as in a penalty row.
double Subsystems::largest_among_linked(const Array<double>& v) const {
  const double largest = space_.largest(
      sum_on_host(a_.device(), a_.rows(), IfLinked{pointer(roots_), pointer(v)}).value);
  return largest > 0 ? largest : largest_of(v(slice(a_.rows())), space_);
}

Scales Subsystems::scales(const Vector& x, const Vector& b, LeastScale least) const {
  const Device device = a_.device();
  const int64_t rows = a_.rows();
  const Array<double> scales = new_vector();
  const auto row_scales = empty<double>(rows, device);
  const auto floors = empty<double>(rows, device);
  const Array<double> is_driven = new_vector();
  const auto weights = empty<int64_t>(a_.columns(), device);
  const auto scale_rows = [&](double negligible_x, double negligible_row) {
    reduce_ranges(device, rows,
                  ScaleRows{links(), ElementMagnitudes(b), pointer(scales), pointer(labels_),
                            pointer(largest_), least.of_neighbours, negligible_x, negligible_row,
                            pointer(row_scales), pointer(floors), pointer(is_driven)});
  };
  take_magnitudes(x, scales(slice(rows)));
  share_largest(scales);
  scale_rows(0, 0);
  // An unknown in other units is small, but its row is not. So both must be.
  const double share = count_ > few_subsystems ? least.of_largest : least_negligible;
  const double largest_x = largest_among_linked(scales);
  scale_rows(share * largest_x, share * largest_among_linked(row_scales));
  for (int step = 0; step < inheritance_steps; ++step) {
    weights.assign(0);
    reduce_ranges(device, rows,
                  WeighColumns{Magnitudes(a_), pointer(row_scales), pointer(weights)});
    for_each(device, rows,
             Inherit{pointer(floors), pointer(weights), least.of_neighbours, pointer(scales)});
    share_largest(scales);
    scale_rows(0, 0);
  }
  share_largest(is_driven);
  for_each(device, rows,
           ScaleUndriven{pointer(is_driven), largest_x,
                         is_single_precision(x.dtype) ? FLT_MIN : DBL_MIN, pointer(scales)});
  return {scales(slice(rows)), row_scales};
}

}  // namespace cusk::detail::accuracy
