#include "accuracy/subsystems.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/union_find.hpp>

#include "accuracy/links.hpp"
#include "accuracy/vectors.hpp"
#include "amg/other_ranks.hpp"
#include "amg/strength.hpp"
#include "krylov/iteration.hpp"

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

// Non-negative doubles sort as their bits do.
CUSK_HOST_DEVICE void raise_bits(int64_t& word, double value) {
  const auto bits = bits_as<int64_t>(value);
  if (bits > load_relaxed(word)) raise_to(word, bits);
}

template <class K>
struct Links : Magnitudes<K> {
  const double *diagonal, *rest, *mirrored;

  CUSK_HOST_DEVICE double forwards(int64_t i, int64_t k) const { return (*this)[k] / diagonal[i]; }
  CUSK_HOST_DEVICE double mirror_image(int64_t i, int64_t k) const {
    return mirrored != nullptr ? mirrored[k] : this->at(this->column(k), i);
  }
  CUSK_HOST_DEVICE double backwards(int64_t i, int64_t k) const {
    return mirror_image(i, k) / diagonal[this->column(k)];
  }

  // What an assembly leaves of terms that cancel.
  CUSK_HOST_DEVICE bool is_noise_at(int64_t i, int64_t k) const {
    constexpr double noise = 1e-14;
    const int64_t j = this->column(k);
    return (*this)[k] <= noise * (diagonal[i] + rest[i]) &&
           mirror_image(i, k) <= noise * (diagonal[j] + rest[j]) && is_coupled(j);
  }
  CUSK_HOST_DEVICE bool is_strong_at(int64_t i, int64_t k) const {
    return is_strong(forwards(i, k), backwards(i, k)) &&
           band_of(diagonal[i]) == band_of(diagonal[this->column(k)]);
  }

  // Penalty rows and identity rows are not, and one Jacobi step solves them.
  CUSK_HOST_DEVICE bool is_coupled(int64_t i) const {
    return rest[i] > amg::least_coupling * diagonal[i];
  }
};

struct RowSums {
  double diagonal = 0, rest = 0, largest = 0;
  friend CUSK_HOST_DEVICE RowSums operator+(RowSums a, RowSums b) {
    return {a.diagonal + b.diagonal, a.rest + b.rest, greater(a.largest, b.largest)};
  }
};

template <class K>
struct MeasureRows : Magnitudes<K> {
  double *diagonal, *rest, *largest;

  CUSK_HOST_DEVICE RowSums term(int64_t i, int64_t k) const {
    const double size = (*this)[k];
    return this->column(k) == i ? RowSums{size, 0, size} : RowSums{0, size, size};
  }
  CUSK_HOST_DEVICE void store(int64_t i, RowSums sums) const {
    diagonal[i] = sums.diagonal;
    rest[i] = sums.rest;
    largest[i] = sums.largest;
  }
};

template <class K>
struct JoinStrongLinks : Links<K> {
  Forest forest;

  CUSK_HOST_DEVICE Span span(int64_t i) const {
    return {this->pattern.indptr[i], this->pattern.place(i, i)};
  }
  CUSK_HOST_DEVICE int64_t term(int64_t i, int64_t k) const {
    if (this->is_strong_at(i, k)) forest.join(i, this->column(k));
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
template <class K>
struct TakeFromGhosts : Links<K> {
  double* v;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    const double before = v[i];
    const csr::PatternView& a = this->pattern;
    for (int64_t k = a.place(i, a.rows); k < a.indptr[i + 1]; ++k) {
      if (this->is_strong_at(i, k)) v[i] = greater(v[i], v[this->column(k)]);
    }
    return v[i] > before ? 1 : 0;
  }
};

template <class K>
struct FindLeak : Links<K> {
  double* leaks;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    constexpr double rounding = 8 * epsilon_of<K>;
    const double leak = 1 - this->rest[i] / this->diagonal[i];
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

template <class K>
struct FindWeakness : Links<K> {
  const double *labels, *leaks;
  Weakness* found;

  CUSK_HOST_DEVICE Weakness term(int64_t i, int64_t k) const {
    const int64_t j = this->column(k);
    const double out = this->forwards(i, k);
    if (labels[i] == labels[j] || !(out > 0) || this->is_noise_at(i, k)) return {};
    // A link below rounding is missing from the diagonal entry, and holds only to second order.
    const double hold = leaks[i] == 0 && out < epsilon_of<K> / 2 ? out * out : out;
    if (leaks[i] != not_dominant) return leaks[i] < firm_leak ? Weakness{hold, hold} : Weakness{};
    // Scaling may have moved part of the link's weakness to its mirror image.
    const double back = this->is_coupled(j) ? this->backwards(i, k) : 0;
    return {back > 0 ? lesser(out, out * back) : out};
  }
  CUSK_HOST_DEVICE void store(int64_t i, Weakness links) const {
    const double leak = leaks[i] > 0 && leaks[i] < firm_leak ? leaks[i] : 1;
    found[i] = links + Weakness{leak, leak};
  }
};

// 2 where the row's diagonal entry differs from a strongly linked one. Otherwise 1 where the row or
// its column is not dominant, as scaling leaves some of a diffusion's.
template <class K>
struct LookForScaling : Links<K> {
  double* signs;

  struct Sums {
    double column = 0, spread = 0;
    friend CUSK_HOST_DEVICE Sums operator+(Sums a, Sums b) {
      return {a.column + b.column, greater(a.spread, b.spread)};
    }
  };
  CUSK_HOST_DEVICE Sums term(int64_t i, int64_t k) const {
    const int64_t j = this->column(k);
    if (j == i || !(this->diagonal[j] > 0)) return {};
    const double back = this->backwards(i, k);
    const bool is_linked = is_strong(this->forwards(i, k), back);
    return {back * this->diagonal[j], is_linked ? this->diagonal[j] / this->diagonal[i] : 0};
  }
  CUSK_HOST_DEVICE void store(int64_t i, Sums sums) const {
    const double most = (1 + 8 * epsilon_of<K>)*this->diagonal[i];
    const bool is_dominant = sums.column <= most && this->rest[i] <= most;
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

template <class K>
struct Summarize : Links<K> {
  const Weakness* weakness;
  const double *largest, *labels, *signs;
  int64_t first_row;
  CUSK_HOST_DEVICE Findings operator()(int64_t i) const {
    if (!this->is_coupled(i)) return {weakness[i]};
    // A multiplier has no strong links, but is no subsystem through which x could decay.
    const bool leads = labels[i] == static_cast<double>(first_row + i) && this->diagonal[i] > 0;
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
template <class K>
struct ScaleRows : Links<K> {
  const K* b;
  const double *scales, *labels, *largest;
  double inherited_share, negligible_x, negligible_row;
  double *row_scales, *floors, *is_driven;

  CUSK_HOST_DEVICE RowScale term(int64_t i, int64_t k) const {
    const int64_t j = this->column(k);
    const double size = (*this)[k];
    return {size * scales[j], size > 0 && labels[j] != labels[i]};
  }
  CUSK_HOST_DEVICE void store(int64_t i, RowScale row) const {
    const double scale = row_scales[i] = row.sum + magnitude(b[i]);
    // Dividing by a weak diagonal entry would give far more than the unknown's natural size.
    const bool is_pivot = this->diagonal[i] > 0 && this->rest[i] <= 8 * this->diagonal[i];
    const double inherited = is_pivot ? inherited_share * scale / this->diagonal[i] : 0;
    const double negligible =
        row.reaches_out ? lesser(negligible_x, negligible_row / largest[i]) : 0;
    floors[i] = greater(inherited, negligible);
    is_driven[i] = row.reaches_out || !(b[i] == K{}) ? 1 : 0;
  }
};

// For each unknown, the largest share that a unit of it has in any row's scale.
template <class K>
struct WeighColumns : Magnitudes<K> {
  const double* row_scales;
  int64_t* weights;

  CUSK_HOST_DEVICE int64_t term(int64_t i, int64_t k) const {
    const double size = (*this)[k];
    if (size > 0) raise_bits(weights[this->column(k)], size / row_scales[i]);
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

template <class T>
auto Subsystems<T>::links() const {
  return Links<Kernel<T>>{Magnitudes<Kernel<T>>(a_), pointer(diagonal_), pointer(rest_),
                          mirrored_ ? pointer(*mirrored_) : nullptr};
}

template <class T>
Array<double> Subsystems<T>::new_vector() const {
  return empty<double>(a_.columns(), a_.device());
}

template <class T>
void Subsystems<T>::complete(const Array<double>& v) const {
  if (others_) others_->complete(v);
}

template <class T>
Subsystems<T>::Subsystems(const SparseOperator<T>& a)
    : a_(a.entries()),
      space_(a.space()),
      others_(a.as_spread() != nullptr ? a.as_spread()->other_ranks() : nullptr),
      diagonal_(new_vector()),
      rest_(new_vector()),
      largest_(empty<double>(a_.rows(), a_.device())),
      roots_(empty<int64_t>(a_.rows(), a_.device())),
      labels_(new_vector()) {
  reduce_ranges(a_.device(), a_.rows(),
                MeasureRows<Kernel<T>>{Magnitudes<Kernel<T>>(a_), pointer(diagonal_),
                                       pointer(rest_), pointer(largest_)});
  complete(diagonal_);
  complete(rest_);
  if (others_) {
    const auto sizes = empty<double>(a_.nnz(), a_.device());
    take_magnitudes<T>(Array<const T>(a_.data), sizes);
    mirrored_ = Array<double>(others_->mirrored_values({a_, sizes.untyped()}));
  }
  find_subsystems();
  find_contrast();
}

template <class T>
void Subsystems<T>::find_subsystems() {
  const UntypedArray parents = csr::counting(a_.rows(), csr::int64, a_.device());
  const Forest forest{csr::values_out<int64_t>(parents)};
  reduce_ranges(a_.device(), a_.rows(), JoinStrongLinks<Kernel<T>>{links(), forest});
  for_each(a_.device(), a_.rows(),
           FindRoot{forest, space_.first_row, pointer(roots_), pointer(labels_)});
  if (others_) share_largest(labels_);
}

template <class T>
void Subsystems<T>::find_contrast() {
  using K = Kernel<T>;
  const Device device = a_.device();
  const Array<double> leaks = new_vector();
  for_each(device, a_.rows(), FindLeak<K>{links(), pointer(leaks)});
  share_largest(leaks);
  const Buffer weakness(sizeof(Weakness) * a_.rows(), device);
  reduce_ranges(
      device, a_.rows(),
      FindWeakness<K>{links(), pointer(labels_), pointer(leaks), pointer_to<Weakness>(weakness)});
  const Array<double>& signs = leaks;
  reduce_ranges(device, a_.rows(), LookForScaling<K>{links(), pointer(signs)});
  share_largest(signs);
  const Findings found = space_.allreduce(
      sum_on_host(device, a_.rows(),
                  Summarize<K>{links(), pointer_to<Weakness>(weakness), pointer(largest_),
                               pointer(labels_), pointer(signs), space_.first_row}));
  count_ = found.subsystems;
  contrast_ = {greater(found.largest_row / found.least_row, 1 / found.weakness.mode),
               found.weakness.hold, found.scaled_rows > 0};
}

template <class T>
void Subsystems<T>::share_largest(const Array<double>& v) const {
  const Device device = a_.device();
  const auto peaks = zeros<int64_t>(a_.rows(), device);
  do {
    for_each(device, a_.rows(), RaisePeak{pointer(roots_), pointer(v), pointer(peaks)});
    for_each(device, a_.rows(), TakePeak{pointer(roots_), pointer(peaks), pointer(v)});
    complete(v);
  } while (others_ && space_.any(sum_on_host(device, a_.rows(),
                                             TakeFromGhosts<Kernel<T>>{links(), pointer(v)}) > 0));
}

// A lone unknown may stand far above all others, as in a penalty row.
template <class T>
double Subsystems<T>::largest_among_linked(const Array<double>& v) const {
  const double largest = space_.largest(
      sum_on_host(a_.device(), a_.rows(), IfLinked{pointer(roots_), pointer(v)}).value);
  return largest > 0 ? largest : largest_of(v(slice(a_.rows())), space_);
}

template <class T>
Scales Subsystems<T>::scales(const Array<const T>& x, const Array<const T>& b,
                             LeastScale least) const {
  using K = Kernel<T>;
  const Device device = a_.device();
  const int64_t rows = a_.rows();
  const Array<double> scales = new_vector();
  const auto row_scales = empty<double>(rows, device);
  const auto floors = empty<double>(rows, device);
  const Array<double> is_driven = new_vector();
  const auto weights = empty<int64_t>(a_.columns(), device);
  const auto scale_rows = [&](double negligible_x, double negligible_row) {
    reduce_ranges(device, rows,
                  ScaleRows<K>{links(), pointer(b), pointer(scales), pointer(labels_),
                               pointer(largest_), least.of_neighbours, negligible_x, negligible_row,
                               pointer(row_scales), pointer(floors), pointer(is_driven)});
  };
  take_magnitudes<T>(x, scales(slice(rows)));
  share_largest(scales);
  scale_rows(0, 0);
  // An unknown in other units is small, but its row is not. So both must be.
  const double share = count_ > few_subsystems ? least.of_largest : least_negligible;
  const double largest_x = largest_among_linked(scales);
  scale_rows(share * largest_x, share * largest_among_linked(row_scales));
  for (int step = 0; step < inheritance_steps; ++step) {
    weights.assign(0);
    reduce_ranges(device, rows,
                  WeighColumns<K>{Magnitudes<K>(a_), pointer(row_scales), pointer(weights)});
    for_each(device, rows,
             Inherit{pointer(floors), pointer(weights), least.of_neighbours, pointer(scales)});
    share_largest(scales);
    scale_rows(0, 0);
  }
  share_largest(is_driven);
  for_each(device, rows,
           ScaleUndriven{pointer(is_driven), largest_x, std::numeric_limits<Real<T>>::min(),
                         pointer(scales)});
  return {scales(slice(rows)), row_scales};
}

#define CUSK_INSTANTIATE(T) template class Subsystems<T>;
CUSK_FOR_EACH_SCALAR(CUSK_INSTANTIATE)

}  // namespace cusk::detail::accuracy
