#pragma once

// What a pass does with one row, for each layout of its matrix.

#include <cusk/internal/reduce_ranges.hpp>

#include "krylov/float_cycle.hpp"
#include "multigrid/block_view.hpp"
#include "multigrid/coarsening/prolongator.hpp"
#include "multigrid/storage/passes.hpp"
#include "operator/graph.hpp"

namespace cusk::detail::amg {

template <class V>
struct Outcome {
  Action action;
  const V *x, *m, *base;
  V* b;
  Reals out;
  const double *weight_place, *factor_at;
  V weight{};

  CUSK_HOST_DEVICE bool begin() {
    if (weight_place != nullptr) weight = weight_at<V>(weight_place);
    return true;
  }

  struct Operands {
    V x{}, b{}, m{};
  };

  // Before the product, to be in flight during it.
  template <bool IsSystem>
  CUSK_HOST_DEVICE Operands load(uint32_t i) const {
    if (IsSystem && m == nullptr) return {.b = (from_real<V>(1) - weight) * b[i]};
    if (IsSystem) return {x[i], b != nullptr ? b[i] : V{}, m[i]};
    if (action == Action::correct) return {.x = static_cast<const V*>(out.data)[i]};
    return {.m = action == Action::descend ? m[i] : V{}};
  }

  template <bool IsSystem>
  CUSK_HOST_DEVICE V store(uint32_t i, V sum, Operands own) const {
    V value = own.x + sum;
    if (IsSystem) {
      value = own.b - (own.m * own.x + sum);
      if (action == Action::stage) own.x = base != nullptr ? base[i] : V{};
      if (action != Action::residual) value = own.x + weight * divided(value, own.m);
    } else if (action == Action::descend) {
      b[i] = sum;
      value = weight * divided(sum, own.m);
    }
    if (factor_at != nullptr) {
      out.set(i, *factor_at * convert<Wide<V>>(value));
    } else {
      static_cast<V*>(out.data)[i] = value;
    }
    return value;
  }
};

/// P and R are real in a complex cycle too.
template <class V, class Entry = V>
struct PlainView {
  CsrGraph pattern;
  const Entry* values;

  CUSK_HOST_DEVICE V row_times(uint32_t row, const Lanes& lanes, const V* x) const {
    struct Factors {
      Entry a;
      V x;
    };
    V sum{};
    pattern.each(
        row, lanes,
        [&](Position k, int32_t j) {
          return Factors{values[k], x[j]};
        },
        [&](Position, int32_t, Factors both) { sum = sum + both.a * both.x; });
    if constexpr (is_complex<V>) {
      return {lanes.sum(sum.re), lanes.sum(sum.im)};
    } else {
      return lanes.sum(sum);
    }
  }
};

/// A lane takes one row of each of its blocks. A width of zero is known only at run time.
template <class V, int Width>
struct BlockView {
  BlockGraph pattern;
  const V* values;

  CUSK_HOST_DEVICE V row_times(uint32_t i, const Lanes& lanes, const V* x) const {
    const int width = Width > 0 ? Width : pattern.width;
    const BlockGraph::Row row = pattern.row(i / pattern.height);
    const V* first = values + row.at(row.first, static_cast<int>(i % pattern.height));
    V sum = 0;
    for (Position k = row.first + lanes.lane; k < row.last; k += lanes.count) {
      const V* factors = x + pattern.indices[k] * width;
      const V* entries = first + (k - row.first) * width;
      for (int c = 0; c < width; ++c) sum += entries[c] * factors[c];
    }
    return lanes.sum(sum);
  }
};

template <bool HoldsWeights>
struct NarrowView {
  const Position* indptr;
  const uint32_t* words;
  Band band;

  CUSK_HOST_DEVICE float value(uint32_t word) const {
    return HoldsWeights ? static_cast<float>(word >> 24) : bits_as<float>(word & ~band.mask);
  }

  CUSK_HOST_DEVICE float row_times(uint32_t row, const Lanes& lanes, const float* x) const {
    const Position first = indptr[row];
    const Position last = indptr[row + 1];
    const uint32_t origin = band.origin(row);
    float sum = 0;
#ifdef __CUDA_ARCH__
    // Aligned groups of four words, of which the first and last reach into the rows around.
    const auto* groups = reinterpret_cast<const uint4*>(words);
    Position k = (first & ~3U) + 4 * lanes.lane;
    uint4 next = k < last ? __ldg(groups + k / 4) : uint4{};
    while (k < last) {
      const uint32_t own[4] = {next.x, next.y, next.z, next.w};
      float factors[4];
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        factors[n] = k + n - first < last - first ? x[origin + (own[n] & band.mask)] : 0;
      }
      k += 4 * lanes.count;
      if (k < last) next = __ldg(groups + k / 4);
#pragma unroll
      for (int n = 0; n < 4; ++n) sum += value(own[n]) * factors[n];
    }
#else
    for (Position k = first; k < last; ++k) {
      sum += value(words[k]) * x[origin + (words[k] & band.mask)];
    }
#endif
    sum = lanes.sum(sum);
    return HoldsWeights ? sum * (1.0F / weight_steps) : sum;
  }
};

// Padding has a value of zero, and reads any element of x: that costs less than a test.
struct Halves {
  SlicedPatternView pattern;
  const std::uint16_t* halves;
  uint32_t last_column;

  template <int Count, class Row>
  CUSK_HOST_DEVICE float sum_of(const Row& row, int first, const float* x) const {
    const std::uint16_t* values = halves + row.value_position(first);
    uint32_t tops[Count];
    float factors[Count];
    CUSK_UNROLL
    for (int n = 0; n < Count; ++n) {
      // A wider offset would take registers that the kernel does not have.
      const int offset = n * slice_rows;
      tops[n] = load_once(values + offset);
      factors[n] = x[lesser(row.entry(first + n).column, last_column)];
    }
    float sum = 0;
    CUSK_UNROLL
    for (int n = 0; n < Count; ++n) sum += bits_as<float>(tops[n] << 16) * factors[n];
    return sum;
  }

  template <int Most, class Row>
  CUSK_HOST_DEVICE float sum_of_last(const Row& row, int first, const float* x) const {
    if constexpr (Most == 0) {
      return 0;
    } else {
      return row.width - first == Most ? sum_of<Most>(row, first, x)
                                       : sum_of_last<Most - 1>(row, first, x);
    }
  }
};

/// `Batch` is the count of scattered loads in flight.
template <int Batch>
struct HalvesView : Halves {
  CUSK_HOST_DEVICE float row_times(uint32_t i, const float* x) const {
    return pattern.visit_row(i, [&]<class Delta>(const SlicedRow<Delta>& row) {
      // As many as fit the registers.
      constexpr int batch = std::is_same_v<Delta, NoDelta> ? 7 : Batch;
      float sum = 0;
      int k = 0;
      CUSK_NO_UNROLL
      for (; k + batch <= row.width; k += batch) sum += sum_of<batch>(row, k, x);
      return sum + sum_of_last<batch - 1>(row, k, x);
    });
  }
};

template <class V>
struct DenseView {
  const double* values;
  int size;
  CUSK_HOST_DEVICE V row_times(int64_t row, const Lanes& lanes, const V* x) const {
    double sum = 0;
    for (int j = lanes.lane; j < size; j += lanes.count) sum += values[row * size + j] * x[j];
    return static_cast<V>(lanes.sum(sum));
  }
};

template <class V, class View, bool IsSystem>
struct ByTeams {
  View a;
  Outcome<V> outcome;

  CUSK_HOST_DEVICE bool begin() { return outcome.begin(); }
  CUSK_HOST_DEVICE void operator()(int64_t i, const Lanes& lanes) const {
    const auto row = static_cast<uint32_t>(i);
    const auto own =
        lanes.leads() ? outcome.template load<IsSystem>(row) : typename Outcome<V>::Operands{};
    V sum;
    if constexpr (requires { a.row_times(row, outcome.x); }) {
      sum = a.row_times(row, outcome.x);
    } else {
      sum = a.row_times(row, lanes, outcome.x);
    }
    if (lanes.leads()) outcome.template store<IsSystem>(row, sum, own);
  }
};

/// For reduce_ranges, which gives a long row more threads.
template <class V, class Entry, bool IsSystem>
struct ByLength {
  PlainView<V, Entry> a;
  Outcome<V> outcome;

  CUSK_HOST_DEVICE Span span(int64_t i) const {
    return {a.pattern.indptr[i], a.pattern.indptr[i + 1]};
  }
  CUSK_HOST_DEVICE Wide<V> term(int64_t /*i*/, int64_t k) const {
    return convert<Wide<V>>(a.values[k] * outcome.x[a.pattern.indices[k]]);
  }
  CUSK_HOST_DEVICE void store(int64_t i, Wide<V> sum) const {
    Outcome<V> own = outcome;
    own.begin();
    const auto row = static_cast<uint32_t>(i);
    own.template store<IsSystem>(row, convert<V>(sum), own.template load<IsSystem>(row));
  }
};

}  // namespace cusk::detail::amg
