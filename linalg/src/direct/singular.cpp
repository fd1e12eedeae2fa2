#include "direct/singular.hpp"

#include <cusk/core/creation.hpp>
#include <cusk/internal/csr_values.hpp>
#include <cusk/internal/products.hpp>

#include "base/vector_kernels.hpp"
#include "direct/lu.hpp"

namespace cusk::detail::direct {

namespace {

// With F the factors of A + shift I, E = I - F^-1 A keeps the modes far below the shift, and
// removes those far above it. So it is the projection on the null space if, and only if, none is
// near.
template <class W>
std::optional<double> distance_in(const csr::Matrix& a, const UntypedArray& x,
                                  const UntypedArray& r, std::size_t memory_limit) {
  const Device device = a.device();
  const Balanced<W> balanced(a, device);
  Lu<W> shifted(Pivots::lenient, {memory_limit, solver_limit_option});
  shifted.factor(with_shifted_diagonal(balanced.matrix).untyped());
  const VectorScratch scratch(device, a.rows());
  const auto norm = [&](const Array<W>& v) { return norm_of(scratch, v); };
  const auto part_beside_null_space = [&](const Array<W>& v) {
    auto part = empty<W>(v.size(), device);
    multiply<W>(balanced.matrix, v, part);
    shifted.solve(part, linalg::Trans::none, false);
    return part;
  };

  const auto null_part = empty<W>(a.rows(), device);
  fill_at_random(null_part);
  // The first step leaves the rounding of the modes that it removes.
  for (int step = 0; step < 2; ++step) {
    add_scaled(null_part, -1, part_beside_null_space(null_part), null_part);
  }
  constexpr double most_beside_null_space = 1e-4;
  if (!(norm(part_beside_null_space(null_part)) <= most_beside_null_space * norm(null_part))) {
    return std::nullopt;
  }

  const Array<W> step(csr::converted_values(r, dtype_of<W>()));
  rescale(step, balanced.row_scales, false);
  shifted.solve(step, linalg::Trans::none, false);
  // b's part outside the range has made a step along the null space that dwarfs the error.
  const Array<W> error = part_beside_null_space(part_beside_null_space(step));
  rescale(error, balanced.column_scales, false);
  return norm(error) / norm(Array<W>(csr::converted_values(x, dtype_of<W>())));
}

}  // namespace

std::optional<double> distance_to_solutions(const csr::Matrix& a, const UntypedArray& x,
                                            const UntypedArray& r, std::size_t memory_limit) {
  return is_complex_type(x.dtype) ? distance_in<std::complex<double>>(a, x, r, memory_limit)
                                  : distance_in<double>(a, x, r, memory_limit);
}

}  // namespace cusk::detail::direct
