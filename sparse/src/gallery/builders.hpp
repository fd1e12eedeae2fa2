#pragma once

// The gallery's kernels. Sizes have been checked.

#include <array>
#include <cstdint>

#include <cusk/internal/gallery_share.hpp>

namespace cusk::detail {

/// The weights of a 3 x 3 x 3 neighbourhood, last axis fastest. Zeros are not stored.
using StencilWeights = std::array<double, 27>;

/// On a grid of layers x n x n points.
csr::Matrix build_stencil(std::int64_t layers, std::int64_t n, const StencilWeights& weights,
                          const GalleryShare& share);

csr::Matrix build_jumps(std::int64_t n, const GalleryShare& share);
csr::Matrix build_tetrahedra(std::int64_t n, const GalleryShare& share);
csr::Matrix build_powerlaw(std::int64_t n, const GalleryShare& share);

/// `element` is the 24 x 24 stiffness matrix of one hexahedron.
csr::Matrix build_elasticity(std::int64_t n, const Array<double>& element,
                             const GalleryShare& share);

}  // namespace cusk::detail
