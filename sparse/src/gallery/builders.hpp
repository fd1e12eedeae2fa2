#pragma once

// The gallery's kernels. Sizes have been checked.

#include <array>
#include <cstdint>

#include <cusk/sparse/csr.hpp>

namespace cusk::detail {

/// The weights of a 3 x 3 x 3 neighbourhood, last axis fastest. Zeros are not stored.
using StencilWeights = std::array<double, 27>;

/// On a grid of layers x n x n points.
sparse::Csr<double> build_stencil(std::int64_t layers, std::int64_t n,
                                  const StencilWeights& weights, Device device);

sparse::Csr<double> build_jumps(std::int64_t n, Device device);
sparse::Csr<double> build_tetrahedra(std::int64_t n, Device device);
sparse::Csr<double> build_powerlaw(std::int64_t n, Device device);
Array<double> build_hashed_vector(std::int64_t rows, Device device);

/// `element` is the 24 x 24 stiffness matrix of one hexahedron.
sparse::Csr<double> build_elasticity(std::int64_t n, const Array<double>& element);

}  // namespace cusk::detail
