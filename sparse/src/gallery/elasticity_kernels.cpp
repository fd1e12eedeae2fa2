#include "gallery/builders.hpp"
#include "gallery/by_rows.hpp"

namespace cusk::detail {
namespace {

struct ElasticityRows {
  Box nodes;
  const double* element;

  // Elements are named by their lowest corner. The first layer of them hangs on the clamped face.
  CUSK_HOST_DEVICE bool is_element(GridPoint p) const {
    return Box{nodes.layers, nodes.n - 1}.contains({p.i + 1, p.j, p.k});
  }

  template <class Emit>
  CUSK_HOST_DEVICE void operator()(int64_t row, Emit& emit) const {
    constexpr Box corners{2, 2};
    const GridPoint here = nodes.point(row / 3);
    for (int s = 0; s < neighbourhood; ++s) {
      const GridPoint there = here + neighbour_offset(s);
      if (!nodes.contains(there)) continue;
      double block_row[3] = {};
      bool coupled = false;
      for (int64_t corner = 0; corner < corners.size(); ++corner) {
        const GridPoint origin = here - corners.point(corner);
        if (!is_element(origin) || !corners.contains(there - origin)) continue;
        coupled = true;
        const double* entries =
            element + (3 * corner + row % 3) * 24 + 3 * corners.number(there - origin);
        for (int c = 0; c < 3; ++c) block_row[c] += entries[c];
      }
      for (int c = 0; coupled && c < 3; ++c) emit(3 * nodes.number(there) + c, block_row[c]);
    }
  }
};

}  // namespace

csr::Matrix build_elasticity(int64_t n, const Array<double>& element, const GalleryShare& share) {
  return build_by_rows(3 * n * n * n, ElasticityRows{{n, n}, pointer(element)}, share);
}

}  // namespace cusk::detail
