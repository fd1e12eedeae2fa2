#include "multigrid/storage/packed_rows.hpp"

#include <cusk/internal/sliced_entries.hpp>

#include "multigrid/coarsening/prolongator.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

// That leaves a value five bits after the point, and a weight its byte.
constexpr int most_bits_beside_value = 18;
constexpr int most_bits_beside_weight = 24;

struct Extent {
  int64_t low = INT32_MAX;
  int64_t high = INT32_MIN;
  friend CUSK_HOST_DEVICE Extent operator+(Extent a, Extent b) {
    return {lesser(a.low, b.low), greater(a.high, b.high)};
  }
};

struct ExtentOfRow {
  CsrGraph a;
  Band line;
  CUSK_HOST_DEVICE Extent operator()(int64_t i) const {
    if (a.indptr[i] == a.indptr[i + 1]) return {};
    const int64_t origin = line.origin(i);
    return {a.indices[a.indptr[i]] - origin, a.indices[a.indptr[i + 1] - 1] - origin};
  }
};

// Waits, unless any column fits beside a weight as it is.
std::optional<Band> band_for(const csr::Pattern& a, bool holds_weights) {
  constexpr uint32_t widest_mask = (1U << most_bits_beside_weight) - 1;
  if (holds_weights && a.columns() - 1 <= widest_mask) return Band{0, 0, widest_mask};
  const Band line{(static_cast<uint64_t>(a.columns()) << 32) / a.rows(), 0, 0};
  const Extent extent = sum_on_host(a.device(), a.rows(), ExtentOfRow{CsrGraph(a), line});
  const int bits = csr::bits_for(extent.high - extent.low);
  if (bits > (holds_weights ? most_bits_beside_weight : most_bits_beside_value)) {
    return std::nullopt;
  }
  return Band{line.slope, static_cast<int32_t>(extent.low), (1U << bits) - 1};
}

PackedRows lay_out(const csr::Pattern& a, Format format, bool holds_weights) {
  if (format.height * format.width > 1) {
    return {a.rows(), a.nnz(),
            BlockRows{blocks_of(a, format.height, format.width),
                      allocate(format.precision, a.nnz(), a.device())}};
  }
  const auto band = format.is_narrow && a.nnz() > 0 ? band_for(a, holds_weights) : std::nullopt;
  if (!band) {
    return {a.rows(), a.nnz(),
            PlainRows{holds_weights ? a : csr::retained(a),
                      allocate(format.precision, a.nnz(), a.device()), format.is_uneven}};
  }
  const auto words = empty<uint32_t>(4 * divide_up(a.nnz(), 4), a.device());
  words(slice(-4, none)).assign(0);
  return {a.rows(), a.nnz(),
          NarrowRows{holds_weights ? a.indptr : copy(a.indptr, a.device()), words, *band,
                     holds_weights}};
}

// Through a float, so that a pair that differs only by rounding stays symmetric.
CUSK_HOST_DEVICE uint32_t top_of(double value, uint32_t dropped) {
  return (bits_as<uint32_t>(static_cast<float>(value)) + (dropped + 1) / 2) & ~dropped;
}

// Stores an entry, and returns what it was rounded to.
struct Store {
  Reals plain{};
  uint32_t* words = nullptr;
  std::uint16_t* halves = nullptr;
  Band band{};

  CUSK_HOST_DEVICE double operator()(int64_t k, int64_t row, int64_t column, double value) const {
    if (plain.data != nullptr) {
      plain.set(k, value);
      return plain.wide ? value : static_cast<float>(value);
    }
    const uint32_t top = top_of(value, words != nullptr ? band.mask : 0xFFFF);
    if (words != nullptr) {
      words[k] = top | (static_cast<uint32_t>(column) - band.origin(row));
    } else {
      halves[k] = static_cast<std::uint16_t>(top >> 16);
    }
    return bits_as<float>(top);
  }
};

CUSK_HOST_DEVICE double smoothing_diagonal(double diagonal, double rest, double l1_share) {
  const double size = std::fabs(diagonal);
  return std::copysign(greater(size, l1_share * (size + rest)), diagonal);
}

struct Splitting {
  Store store;
  double scale, l1_share;
  Reals m;
  const double* outside;

  struct Row {
    double diagonal = 0, rest = 0, rounding = 0;
    int64_t diagonal_place = -1;
  };

  CUSK_HOST_DEVICE void take(Row& row, int64_t k, int64_t i, int64_t j, double given) const {
    const double value = scale * given;
    const double other = j == i ? 0 : value;
    row.diagonal += value - other;
    row.diagonal_place = j == i ? k : row.diagonal_place;
    row.rest += std::fabs(other);
    row.rounding += other - store(k, i, j, other);
  }

  CUSK_HOST_DEVICE void finish(const Row& row, int64_t i) const {
    const double rest = outside != nullptr ? row.rest + outside[i] : row.rest;
    const double wanted = smoothing_diagonal(row.diagonal, rest, l1_share);
    m.set(i, row.diagonal + row.rounding - store(row.diagonal_place, i, i, row.diagonal - wanted));
  }
};

struct SplitCsrRow : Splitting {
  CsrEntries a;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    Row row;
    if (!lanes.is_spare) {
      a.each(i, lanes, a.values,
             [&](Position k, int32_t j, double value) { take(row, k, i, j, value); });
    }
    const Row all{lanes.sum(row.diagonal), lanes.sum(row.rest), lanes.sum(row.rounding),
                  row.diagonal_place};
    if (row.diagonal_place >= 0) finish(all, i);
  }
};

struct SplitSlicedRow : Splitting {
  SlicedEntries entries;
  Reals values;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    Row row;
    entries.for_each_slot(i, [&](int64_t j, int64_t k) { take(row, k, i, j, values[k]); });
    finish(row, i);
  }
};

// The same for the usual case, with a batch's loads in flight at once.
struct SplitToHalves : Splitting {
  SlicedPatternView pattern;
  const double* values;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    constexpr int batch = 8;
    const Splitting narrow{{.halves = store.halves}, scale, l1_share, m, outside};
    Row row;
    pattern.visit_row(i, [&](const auto& slots) {
      for (int first = 0; first < slots.width; first += batch) {
        double given[batch] = {};
        bool is_diagonal[batch] = {};
        CUSK_UNROLL
        for (int n = 0; n < batch; ++n) {
          if (first + n >= slots.width) continue;
          const auto entry = slots.entry(first + n);
          given[n] = load_once(values + slots.value_position(first + n));
          is_diagonal[n] = entry.present && entry.column == i;
        }
        CUSK_UNROLL
        for (int n = 0; n < batch; ++n) {
          if (first + n >= slots.width) continue;
          narrow.take(row, slots.value_position(first + n), i, is_diagonal[n] ? i : -1, given[n]);
        }
      }
    });
    narrow.finish(row, i);
  }
};

struct SplitComplexRow {
  CsrEntries a;
  const double *imaginary, *outside;
  double scale, l1_share;
  Reals values, m;
  double* real_m;

  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    int64_t place = -1;
    double rest = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      const Complex<double> value{scale * a.values[k], scale * imaginary[k]};
      if (j == i) {
        place = k;
      } else if (!lanes.is_spare) {
        rest += std::sqrt(value.re * value.re + value.im * value.im);
        values.set(k, value);
      }
    });
    rest = lanes.sum(rest) + (outside != nullptr ? outside[i] : 0);
    if (place < 0 || lanes.is_spare) return;
    const double diagonal = scale * a.values[place];
    real_m[i] = smoothing_diagonal(diagonal, rest, l1_share);
    m.set(i, Complex<double>{real_m[i], scale * imaginary[place]});
    values.set(place, Complex<double>{diagonal - real_m[i], 0});
  }
};

struct StoreWeights {
  CsrEntries p;
  Band band;
  uint32_t* words;
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const uint32_t origin = band.origin(i);
    p.each(i, lanes, p.values, [&](Position k, int32_t j, double weight) {
      const auto steps = static_cast<uint32_t>(std::rint(weight * weight_steps));
      words[k] = (steps << most_bits_beside_weight) | (static_cast<uint32_t>(j) - origin);
    });
  }
};

struct CopyValue {
  const double* from;
  Reals to;
  CUSK_HOST_DEVICE void operator()(int64_t k) const { to.set(k, from[k]); }
};

// Of any layout but the narrow one.
const UntypedArray& values_of(const PackedRows& packed) {
  if (const auto* sliced = std::get_if<SlicedRows>(&packed.storage)) return sliced->values;
  if (const auto* blocks = std::get_if<BlockRows>(&packed.storage)) return blocks->values;
  return std::get<PlainRows>(packed.storage).values;
}

Store store_into(const PackedRows& packed) {
  if (const auto* narrow = std::get_if<NarrowRows>(&packed.storage)) {
    return {.words = pointer(narrow->words), .band = narrow->band};
  }
  const UntypedArray& values = values_of(packed);
  if (values.dtype.bytes == 2) return {.halves = csr::values_out<std::uint16_t>(values)};
  return {.plain = Reals(values)};
}

}  // namespace

PackedRows lay_out_weights(const csr::Pattern& p, Format format) {
  return lay_out(p, format, true);
}

void fill_weights(const PackedRows& packed, const csr::Matrix& p) {
  if (const auto* narrow = std::get_if<NarrowRows>(&packed.storage)) {
    return for_each_row(teams_for(p, 4),
                        StoreWeights{CsrEntries(p), narrow->band, pointer(narrow->words)});
  }
  for_each(p.device(), p.nnz(),
           CopyValue{csr::values_in<double>(p.data), Reals(values_of(packed))});
}

PackedRows lay_out_system(const csr::Pattern& a, Format format, const SlicedRows* sliced) {
  if (sliced == nullptr) return lay_out(a, format, false);
  const DType type =
      format.is_narrow && sliced->block == 1 ? dtype_of<std::uint16_t>() : format.precision;
  return {a.rows(), a.nnz(),
          SlicedRows{sliced->pattern, sliced->block,
                     allocate(type, sliced->values.size(), a.device())}};
}

void fill_system(const PackedRows& packed, const csr::Matrix& a, const SlicedRows* sliced,
                 double scale, double l1_share, const UntypedArray& m, const double* outside) {
  const Splitting splitting{store_into(packed), scale, l1_share, Reals(m), outside};
  if (sliced == nullptr) return for_each_row(teams_for(a), SplitCsrRow{splitting, CsrEntries(a)});
  if (splitting.store.halves != nullptr && sliced->values.dtype.bytes == 8) {
    return for_each(
        a.device(), a.rows(),
        SplitToHalves{splitting, sliced->pattern.view(), csr::values_in<double>(sliced->values)});
  }
  for_each(
      a.device(), a.rows(),
      SplitSlicedRow{splitting, {sliced->pattern.view(), sliced->block}, Reals(sliced->values)});
}

Array<double> fill_complex_system(const PackedRows& packed, const csr::Matrix& real,
                                  const UntypedArray& imaginary, double scale, double l1_share,
                                  const UntypedArray& m, const double* outside) {
  auto real_m = empty<double>(real.rows(), real.device());
  for_each_row(teams_for(real, 4),
               SplitComplexRow{CsrEntries(real), csr::values_in<double>(imaginary), outside, scale,
                               l1_share, Reals(values_of(packed)), Reals(m), pointer(real_m)});
  return real_m;
}

}  // namespace cusk::detail::amg
