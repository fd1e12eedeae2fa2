// Each entry fixes the difference of two logarithms. Trees of rows hang themselves under the least
// tree that they touch, until each connected part is one, and then all entries are checked.

#include "multigrid/source/symmetrizer.hpp"

#include <cusk/internal/atomics.hpp>
#include <cusk/internal/segments.hpp>

#include "operator/graph.hpp"

namespace cusk::detail::amg {
namespace {

struct Place {
  int64_t parent;
  double height;  // The row's logarithm less its parent's.
};

struct Ratios {
  CsrEntries a;
  const double* transposed;
  CUSK_HOST_DEVICE bool links(Position k) const { return a.values[k] != 0 && transposed[k] != 0; }

  /// From the row's logarithm to the column's; NaN if the signs differ.
  CUSK_HOST_DEVICE double rise(Position k) const { return std::log(a.values[k] / transposed[k]); }
};

struct Plant {
  Place* places;
  CUSK_HOST_DEVICE void operator()(int64_t i) const { places[i] = {i, 0}; }
};

// An offer has the other root, counted down, and then the entry.
struct Offer : Ratios {
  const Place* places;
  int64_t* offers;

  CUSK_HOST_DEVICE int64_t operator()(int64_t i, const Lanes& lanes) const {
    const int64_t root = places[i].parent;
    int64_t best = 0;
    a.each(i, lanes, [&](Position k, int32_t j) {
      const int64_t other = places[j].parent;
      if (other < root && links(k)) best = greater(best, ((INT32_MAX - other) << 32) | k);
    });
    if (best > load_relaxed(offers[root])) raise_to(offers[root], best);
    return best != 0 ? 1 : 0;
  }
};

struct Hang : Ratios {
  int64_t rows;
  const Place* places;
  const int64_t* offers;
  Place* next;

  CUSK_HOST_DEVICE void operator()(int64_t root) const {
    next[root] = places[root];
    if (offers[root] == 0) return;
    const auto k = static_cast<Position>(offers[root]);
    const Place there = places[a.indices[k]];
    next[root] = {there.parent,
                  there.height - rise(k) - places[segment_of(a.indptr, rows, k)].height};
  }
};

struct Jump {
  const Place* places;
  Place* next;
  CUSK_HOST_DEVICE int64_t operator()(int64_t i) const {
    const Place own = places[i];
    const Place above = places[own.parent];
    next[i] = {above.parent, own.height + above.height};
    return above.parent != own.parent ? 1 : 0;
  }
};

struct CheckAndWrite : Ratios {
  const Place* places;
  double tolerance, power;
  double* factors;

  CUSK_HOST_DEVICE int64_t operator()(int64_t i, const Lanes& lanes) const {
    const double own = places[i].height;
    bool fits = std::fabs(own) <= 39;
    a.each(i, lanes, [&](Position k, int32_t j) {
      if (links(k)) fits = fits && std::fabs(places[j].height - own - rise(k)) <= tolerance;
    });
    if (lanes.leads()) factors[i] = std::exp(power * own);
    return fits ? 0 : 1;
  }
};

}  // namespace

bool find_symmetrizer(const csr::Matrix& a, const UntypedArray& transposed, double power,
                      const Array<double>& factors) {
  const Device device = a.device();
  const Ratios ratios{CsrEntries(a), csr::values_in<double>(transposed)};
  const Buffer both(2 * sizeof(Place) * a.rows(), device);
  const Buffer offers(sizeof(int64_t) * a.rows(), device);
  auto* places = pointer_to<Place>(both);
  Place* next = places + a.rows();
  for_each(device, a.rows(), Plant{places});
  for (clear(offers);
       sum_rows_on_host(teams_for(a), Offer{ratios, places, pointer_to<int64_t>(offers)}) > 0;
       clear(offers)) {
    for_each(device, a.rows(), Hang{ratios, a.rows(), places, pointer_to<int64_t>(offers), next});
    do {
      std::swap(places, next);
    } while (sum_on_host(device, a.rows(), Jump{places, next}) > 0);
  }
  // Rounding builds up along the paths, and a file may hold only six digits.
  constexpr double tolerance = 1e-3;
  return sum_rows_on_host(teams_for(a),
                          CheckAndWrite{ratios, places, tolerance, power, pointer(factors)}) == 0;
}

}  // namespace cusk::detail::amg
