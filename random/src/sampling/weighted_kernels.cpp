#include <bit>

#include <cusk/core/creation.hpp>
#include <cusk/internal/reduce.hpp>
#include <cusk/internal/scalar_math.hpp>
#include <cusk/internal/scan_sort.hpp>

#include "engine/variates.hpp"
#include "sampling/indices.hpp"

namespace cusk::detail::draws {
namespace {

struct Findings : WeightSurvey {
  friend CUSK_HOST_DEVICE Findings operator+(Findings a, Findings b) {
    return {{greater(a.largest, b.largest), a.above_zero + b.above_zero,
             lesser(a.first_invalid, b.first_invalid)}};
  }
};

struct Inspect {
  const double* weights;
  CUSK_HOST_DEVICE Findings operator()(int64_t i) const {
    const double weight = weights[i];
    if (weight < 0 || !is_finite(weight)) return {{0, 0, i}};
    return {{weight, weight > 0 ? 1 : 0, INT64_MAX}};
  }
};

struct InFixedPoint {
  const double* weights;
  int exponent;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    return static_cast<int64_t>(std::ldexp(weights[i], exponent));
  }
};

struct StoreShares {
  InFixedPoint share;
  int64_t* out;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { out[i] = share(i); }
};

struct FindOwners {
  const int64_t* offsets;
  int64_t items;
  int64_t* tickets;
  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    tickets[i] = lower_bound(offsets, 1, items, tickets[i] + 1) - 1;
  }
};

// Each item's time is exponential, with its weight as the rate (Efraimidis and Spirakis, "Weighted
// random sampling with a reservoir", 2006). Logarithms keep extreme weights apart.
struct ArrivalKeys {
  Philox philox;
  uint64_t start;
  const double* weights;
  uint64_t* keys;

  CUSK_HOST_DEVICE void operator()(int64_t i) const {
    if (weights[i] == 0) {
      keys[i] = UINT64_MAX;
      return;
    }
    const double time = -std::log(open_unit(philox.word(start + i)));
    const auto bits = bits_as<uint64_t>(std::log(time) - std::log(weights[i]));
    constexpr uint64_t sign = uint64_t{1} << 63;
    keys[i] = (bits & sign) != 0 ? ~bits : bits | sign;
  }
};

int bits_to_spare(int64_t count) {
  return 62 - static_cast<int>(std::bit_width(static_cast<uint64_t>(count)));
}

}  // namespace

WeightSurvey survey(const Array<const double>& weights) {
  return sum_on_host(weights.device(), weights.size(), Inspect{weights.data()});
}

// Integer shares sum alike in any order, so every device picks the same items. A first, coarse sum
// finds the scale at which the total nearly fills 62 bits.
Indices weighted_with_replacement(State& state, const Array<const double>& weights, double largest,
                                  int64_t count) {
  const Device device = weights.device();
  const int64_t items = weights.size();
  InFixedPoint share{weights.data(), bits_to_spare(items) - std::ilogb(largest) - 1};
  share.exponent += bits_to_spare(sum_on_host(device, items, share) + items);
  const Indices offsets = empty<int64_t>(items + 1, device);
  for_each(device, items, StoreShares{share, offsets.data()});

  Indices tickets = empty<int64_t>(count, device);
  draw(state, tickets.untyped(), random::IntegersOptions{.high = counts_to_offsets(offsets)});
  for_each(device, count, FindOwners{offsets.data(), items, tickets.data()});
  return tickets;
}

Indices weighted_order(State& state, const Array<const double>& weights) {
  const uint64_t start = std::exchange(state.position, position_after(state, weights.size()));
  auto keys = empty<uint64_t>(weights.shape(), weights.device());
  for_each(keys.device(), keys.size(),
           ArrivalKeys{Philox(state), start, weights.data(), keys.data()});
  return sorting_order(keys);
}

}  // namespace cusk::detail::draws
