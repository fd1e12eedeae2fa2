#include <algorithm>

#include "gallery/builders.hpp"
#include "gallery/by_rows.hpp"

namespace cusk::detail {
namespace {

struct StencilRows {
  Box box;
  double weights[neighbourhood];

  template <class Emit>
  CUSK_HOST_DEVICE void operator()(int64_t row, Emit& emit) const {
    const GridPoint here = box.point(row);
    CUSK_UNROLL
    for (int s = 0; s < neighbourhood; ++s) {
      const GridPoint there = here + neighbour_offset(s);
      if (weights[s] != 0 && box.contains(there)) emit(box.number(there), weights[s]);
    }
  }
};

struct JumpRows {
  Box box;

  CUSK_HOST_DEVICE double conductivity(GridPoint p) const {
    const int64_t block = (p.i / 10 * 1000 + p.j / 10) * 1000 + p.k / 10;
    return std::pow(10.0, 4 * unit_hash(block) - 2) * (1 + 0.5 * unit_hash(box.number(p)));
  }

  template <class Emit>
  CUSK_HOST_DEVICE void operator()(int64_t row, Emit& emit) const {
    constexpr int faces = 6;
    constexpr int face_neighbours[faces] = {4, 10, 12, 14, 16, 22};
    const GridPoint here = box.point(row);
    const double own = conductivity(here);
    double fluxes[faces];
    double diagonal = 0;
    for (int face = 0; face < faces; ++face) {
      const GridPoint there = here + neighbour_offset(face_neighbours[face]);
      fluxes[face] = 2 * own;
      if (box.contains(there)) {
        const double other = conductivity(there);
        fluxes[face] = 2 * own * other / (own + other);
      }
      diagonal += fluxes[face];
    }
    for (int face = 0; face < faces; ++face) {
      if (face == faces / 2) emit(row, diagonal);
      const GridPoint there = here + neighbour_offset(face_neighbours[face]);
      if (box.contains(there)) emit(box.number(there), -fluxes[face]);
    }
  }
};

}  // namespace

csr::Matrix build_stencil(int64_t layers, int64_t n, const StencilWeights& weights,
                          const GalleryShare& share) {
  StencilRows rows{{layers, n}, {}};
  std::copy(weights.begin(), weights.end(), rows.weights);
  return build_by_rows(rows.box.size(), rows, share);
}

csr::Matrix build_jumps(int64_t n, const GalleryShare& share) {
  return build_by_rows(n * n * n, JumpRows{{n, n}}, share);
}

}  // namespace cusk::detail
