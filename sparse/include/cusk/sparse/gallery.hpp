#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <cusk/sparse/csr.hpp>

/// Test systems, built on the device. n is the number of unknowns along a grid's edge; grids are
/// numbered with the last axis fastest and have Dirichlet walls. All of these wait.
namespace cusk::sparse::gallery {

/// The five-point Laplacian on an n^2 grid.
Csr<double> poisson5(std::int64_t n, Device device = Device::current());

/// The same with couplings of 0.001 along the last axis.
Csr<double> aniso5(std::int64_t n, Device device = Device::current());

/// The seven-point and the 27-point Laplacian on an n^3 grid.
Csr<double> poisson7(std::int64_t n, Device device = Device::current());
Csr<double> poisson27(std::int64_t n, Device device = Device::current());

/// Upwind convection and diffusion on an n^3 grid. Not symmetric.
Csr<double> convdiff7(std::int64_t n, Device device = Device::current());

/// Finite volumes on an n^3 grid, with a conductivity that jumps over four decades.
Csr<double> jumps7(std::int64_t n, Device device = Device::current());

/// Linear elements on a jittered tetrahedral mesh, its n^3 unknowns shuffled in runs of 4096.
Csr<double> fem15(std::int64_t n, Device device = Device::current());

/// Linear elasticity on hexahedra, with n^3 nodes of three unknowns, clamped on one face.
Csr<double> elasticity(std::int64_t n, Device device = Device::current());

/// A graph with n nodes and 16 n draws, a few rows very long. For products, not for solves.
Csr<double> powerlaw(std::int64_t n, Device device = Device::current());

/// One of the above by name. An unknown name throws ValueError, which lists the known ones.
Csr<double> make(std::string_view name, std::int64_t n, Device device = Device::current());
std::vector<std::string> names();

/// A right-hand side of fixed pseudo-random values in [0, 1), the same on every device.
Array<double> rhs(std::int64_t rows, Device device = Device::current());

}  // namespace cusk::sparse::gallery
