// Whether a matrix is symmetric but for rounding. An entry that cancels in assembly is left with
// noise of the size of its neighbours' rounding, so it cannot be judged by its own size alone. Nor
// can it by its diagonal entries: a penalty there would excuse anything, and a zero nothing.

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_inspect.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/csr_view.hpp>
#include <cusk/internal/reduce_ranges.hpp>
#include <cusk/internal/row_teams.hpp>
#include <cusk/internal/segments.hpp>
#include <cusk/internal/short_product.hpp>
#include <cusk/internal/symmetry_marks.hpp>

#include "formats/inspect_kernels.hpp"

namespace cusk::detail {
namespace {

// What rounding can leave of a sum of terms of size one.
template <class K>
constexpr double noise = 256 * std::numeric_limits<Real<K>>::epsilon();

// An entry's difference from its mirror image, or zero if their own size excuses it.
struct Mismatch {
  int64_t i, j;
  double difference;
  bool has_image = true;
};

template <class K, class Index>
struct Compare {
  CsrView<K, Index> a;
  Mirror mirror;
  double tolerance;

  CUSK_HOST_DEVICE Mismatch operator()(int64_t k) const {
    return in_row(segment_of(a.indptr, a.rows, k), k);
  }

  CUSK_HOST_DEVICE Mismatch in_row(int64_t i, int64_t k) const {
    const int64_t j = a.indices[k];
    const int64_t end = a.indptr[j + 1];
    const int64_t across = lower_bound(a.indices, a.indptr[j], end, i);
    const double size = size_of_parts(a.data[k]);
    if (across == end || a.indices[across] != i) return {i, j, size, false};
    if (mirror == Mirror::stored) return {i, j, 0};
    const K image = mirror == Mirror::conjugate ? conjugate_of(a.data[across]) : a.data[across];
    const double difference = size_of_parts(a.data[k] - image);
    return {i, j, difference > tolerance * size ? difference : 0};
  }
};

struct Screening {
  Earliest certain{};  // No scale can excuse it.
  Earliest doubtful{};
  friend CUSK_HOST_DEVICE Screening operator+(Screening a, Screening b) {
    return {a.certain + b.certain, a.doubtful + b.doubtful};
  }
};

// Settles most matrices from the pair's diagonal entries, without work memory.
template <class K, class Index>
struct Screen {
  Compare<K, Index> compare;

  CUSK_HOST_DEVICE Screening operator()(int64_t k) const { return judge(compare(k), k); }

  CUSK_HOST_DEVICE Screening judge(const Mismatch& pair, int64_t k) const {
    if (!(pair.difference > 0)) return {};
    const double first = size_of_parts(compare.a.at(pair.i, pair.i));
    const double second = size_of_parts(compare.a.at(pair.j, pair.j));
    const double least = lesser(first, second);
    if (pair.difference <= noise<K> * least) return {};
    const bool is_certain =
        least > 0 && pair.difference > compare.tolerance * greater(first, second);
    return {Earliest::where(is_certain, k), Earliest{k}};
  }
};

// Where the pattern is symmetric, the entries above the diagonal settle it. By rows, they also need
// no search for their own row.
template <class K, class Index>
struct ScreenUpperTriangle {
  Screen<K, Index> screen;

  struct Counts {
    int64_t doubts = 0, unpaired = 0;
    friend CUSK_HOST_DEVICE Counts operator+(Counts a, Counts b) {
      return {a.doubts + b.doubts, a.unpaired + b.unpaired};
    }
  };

  CUSK_HOST_DEVICE Counts operator()(int64_t i, const Lanes& lanes) const {
    const CsrView<K, Index>& a = screen.compare.a;
    const int64_t last = lanes.is_spare ? 0 : a.indptr[i + 1];
    Counts own;
    for (int64_t k = int64_t{a.indptr[i]} + lanes.lane; k < last; k += lanes.count) {
      if (a.indices[k] < i) {
        ++own.unpaired;
        continue;
      }
      const Mismatch pair = screen.compare.in_row(i, k);
      own.unpaired -= pair.j > i && pair.has_image ? 1 : 0;
      own.doubts += screen.judge(pair, k).doubtful.position == k ? 1 : 0;
    }
    return own;
  }
};

// Three passes over the rows, each of which needs the neighbours' results of the one before.
enum class Pass : std::uint8_t { roots, scales, couplings };

template <class K, class Index>
struct MeasureRows {
  CsrView<K, Index> a;
  Pass pass;

  // The root of the diagonal entry. If that is lost in its row, minus the root of the largest.
  double* roots;

  // The same, but for a constraint the root of the diagonal entry that elimination would give it.
  double* scales;

  // The largest entry off the diagonal, once rows and columns are divided by the scales.
  double* couplings;

  CUSK_HOST_DEVICE Span span(int64_t i) const { return {a.indptr[i], a.indptr[i + 1]}; }

  CUSK_HOST_DEVICE Largest<double> term(int64_t i, int64_t k) const {
    const int64_t j = a.indices[k];
    const double divisor = pass == Pass::roots ? 1 : pass == Pass::scales ? roots[j] : scales[j];
    return {j != i && divisor > 0 ? size_of_parts(a.data[k]) / divisor : 0};
  }

  CUSK_HOST_DEVICE void store(int64_t i, Largest<double> largest) const {
    if (pass == Pass::roots) {
      const double diagonal = size_of_parts(a.at(i, i));
      roots[i] =
          diagonal > noise<K> * largest.value ? std::sqrt(diagonal) : -std::sqrt(largest.value);
    } else if (pass == Pass::scales) {
      scales[i] = roots[i] <= 0 && largest.value > 0 ? largest.value : std::fabs(roots[i]);
    } else {
      couplings[i] = scales[i] > 0 ? lesser(largest.value / scales[i], 1.0) : 1;
    }
  }
};

template <class K, class Index>
struct BreaksSymmetry {
  Screen<K, Index> screen;
  const double *scales, *couplings;

  CUSK_HOST_DEVICE bool operator()(int64_t k) const {
    if (screen(k).doubtful.position != k) return false;
    const Mismatch pair = screen.compare(k);
    const double first = scales[pair.i];
    const double second = scales[pair.j];
    // A row of zeros has no scale of its own.
    const double product = (first > 0 ? first : second) * (second > 0 ? second : first);
    return pair.difference >
           screen.compare.tolerance * product * lesser(couplings[pair.i], couplings[pair.j]);
  }
};

template <class K, class Index>
struct Fingerprint {
  CsrView<K, Index> a;
  SymmetryMarks<K> mark;

  CUSK_HOST_DEVICE uint64_t operator()(int64_t i, const Lanes& lanes) const {
    uint64_t sum = 0;
    const int64_t last = lanes.is_spare ? 0 : a.indptr[i + 1];
    const int64_t first = int64_t{a.indptr[i]} + lanes.lane;
    double largest = 0;
    for (int64_t k = first; k < last; k += lanes.count) {
      const double size = size_of_parts(a.data[k]);
      largest = greater(largest, a.indices[k] == i ? 0 : size);
    }
    largest = lanes.largest(largest);
    for (int64_t k = first; k < last; k += lanes.count) {
      sum +=
          mark(static_cast<uint32_t>(i), static_cast<uint32_t>(a.indices[k]), a.data[k], largest);
    }
    return sum;
  }
};

template <class K, class Index>
class SymmetryTest {
 public:
  SymmetryTest(const csr::Matrix& a, Mirror mirror, double tolerance)
      : a_(a),
        view_{a.rows(), a.nnz(), csr::values_in<Index>(a.indptr), csr::values_in<Index>(a.indices),
              csr::values_in<K>(a.data)},
        screen_{{view_, mirror, tolerance}} {}

  std::optional<int64_t> run(const AcrossRanks& ranks) const {
    const Screening found = screen();
    const std::optional<int64_t> certain = found.certain.found();
    if (!ranks.any(found.doubtful.found().has_value()) || ranks.any(certain.has_value())) {
      return certain;
    }
    const auto measures = empty<double>({3, a_.rows()}, a_.device());
    double* const first = measures.data();
    MeasureRows<K, Index> rows{view_, Pass::roots, first, first + a_.rows(), first + 2 * a_.rows()};
    for (const Pass pass : {Pass::roots, Pass::scales, Pass::couplings}) {
      rows.pass = pass;
      reduce_ranges(a_.device(), a_.rows(), rows);
      ranks.complete(measures(static_cast<int>(pass)).untyped());
    }
    return find_first(a_.device(), a_.nnz(),
                      BreaksSymmetry<K, Index>{screen_, rows.scales, rows.couplings});
  }

 private:
  Screening screen() const {
    // Most matrices that are not symmetric show it at once.
    constexpr int64_t first_look = 1 << 16;
    const Screening early = sum_on_host(a_.device(), lesser(first_look, a_.nnz()), screen_);
    if (early.certain.found() || a_.nnz() <= first_look) return early;
    // One team walks a row.
    constexpr int64_t longest_row = 4096;
    const bool is_cleared =
        csr::longest_row(a_) <= longest_row && (marks_cancel() || upper_triangle_passes());
    return is_cleared ? Screening{} : sum_on_host(a_.device(), a_.nnz(), screen_);
  }

  bool upper_triangle_passes() const {
    const auto counts = sum_rows_on_host(RowTeams::of(a_.device(), a_.rows(), a_.nnz(), 8),
                                         ScreenUpperTriangle<K, Index>{screen_});
    return counts.doubts == 0 && counts.unpaired == 0;
  }

  bool marks_cancel() const {
    const Compare<K, Index>& compare = screen_.compare;
    return compare.mirror == Mirror::conjugate && a_.rows() <= INT32_MAX &&
           sum_rows_on_host(RowTeams::of(a_.device(), a_.rows(), a_.nnz()),
                            Fingerprint<K, Index>{view_, {a_.rows(), compare.tolerance}}) == 0;
  }

  const csr::Matrix& a_;
  CsrView<K, Index> view_;
  Screen<K, Index> screen_;
};

}  // namespace

std::optional<Coordinates> find_asymmetry(const csr::Matrix& a, Mirror mirror, double tolerance,
                                          const AcrossRanks& ranks) {
  return csr::coordinates_of(
      a, with_kernel_type(a.data.dtype, [&]<class K>(K /*type*/) {
        return a.index_type() == csr::int32
                   ? SymmetryTest<K, int32_t>(a, mirror, tolerance).run(ranks)
                   : SymmetryTest<K, int64_t>(a, mirror, tolerance).run(ranks);
      }));
}

}  // namespace cusk::detail
